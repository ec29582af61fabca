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

void NameFilter::Add(std::string_view pattern) {
  const std::string stem(pattern.substr(0, pattern.find('*')));
  (stem == pattern ? names_ : prefixes_[stem.size()])[stem] = patterns_.size();
  patterns_.emplace_back(pattern);
}

std::optional<size_t> NameFilter::LastMatch(std::string_view name) const {
  std::optional<size_t> last;
  const auto look_up = [&last](const Indexes& indexes, std::string_view stem) {
    if (const auto found = indexes.find(stem); found != indexes.end())
      last = std::max(last.value_or(0), found->second);
  };
  look_up(names_, name);
  for (const auto& [length, indexes] : prefixes_) {
    if (length > name.size()) break;
    look_up(indexes, name.substr(0, length));
  }
  return last;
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
    filter.Add(pattern);
  }
  return filter;
}

Result<ExportList> ParseExportList(std::string_view text) {
  Result<NameFilter> names = ParseNameFilter(text);
  RETURN_IF_ERROR(names);
  ExportList list{.has_known_names = std::ranges::none_of(names->patterns(), IsNone),
                  .has_nccl_names = names->ListsInFull("auto")};
  for (const std::string& pattern : names->patterns()) {
    if (!IsNone(pattern) && pattern != "auto") list.names.Add(pattern);
  }
  return list;
}

}  // namespace env_vault
