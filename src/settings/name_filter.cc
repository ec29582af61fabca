#include "settings/name_filter.h"

#include <algorithm>

#include "base/text.h"
#include "settings/parsers.h"

namespace env_vault {

bool IsVariableName(std::string_view name) {
  return !name.empty() && name.find_first_of(kDigits) != 0 &&
         ToLower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") ==
             std::string::npos;
}

bool MatchesPattern(std::string_view pattern, std::string_view name) {
  return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                                : name == pattern;
}

bool NameFilter::Matches(std::string_view name) const {
  return std::ranges::any_of(patterns, [name](auto& one) { return MatchesPattern(one, name); });
}

Result<NameFilter> ParseNameFilter(std::string_view text) {
  NameFilter filter;
  for (const std::string_view item : Split(text, ',')) {
    const std::string_view pattern = Trim(item);
    if (pattern == "*") {
      return BadSetting(
          "has a bare *, which would cover LD_PRELOAD and all else; list names or prefixes, as in "
          "FI_*,NCCL_IB_*");
    }
    if (!IsVariableName(pattern.substr(0, pattern.size() - (pattern.ends_with('*') ? 1 : 0)))) {
      return BadSetting("is not a list of variable names and prefixes, as in FI_*,NCCL_NET");
    }
    filter.patterns.emplace_back(pattern);
  }
  return filter;
}

Result<ExportList> ParseExportList(std::string_view text) {
  Result<NameFilter> names = ParseNameFilter(text);
  if (!names.ok()) return names.error();
  const bool has_none = std::erase_if(names->patterns, IsNone) > 0;
  const bool has_auto = std::erase(names->patterns, "auto") > 0;
  return ExportList{std::move(*names), !has_none, has_auto};
}

}  // namespace env_vault
