#include "job/fallback.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "settings/settings.h"

namespace env_vault {
namespace {

// Files on nodes are read by these, so they must never change.
constexpr std::string_view kFirstComment =
    "# nccl-vault refresh writes the lines below. Put your own above them.";
constexpr std::string_view kLastComment = "# End of the lines of nccl-vault refresh.";

}  // namespace

ConfParts SplitOffFallback(std::string_view text) {
  ConfParts parts;
  const std::string first_line = Concat(kFallbackName, "=");
  bool is_inside = false;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    if (line.starts_with(first_line)) is_inside = true;
    if (Trim(line) == kLastComment) {
      parts.is_torn |= !std::exchange(is_inside, false);
    } else if (Trim(line) != kFirstComment) {
      (is_inside ? parts.fallback : parts.own) += line;
    }
  }
  parts.is_torn |= is_inside;
  return parts;
}

std::string WithFallback(std::string own, std::string_view versions, std::string_view lines) {
  if (!own.empty() && !own.ends_with('\n')) own += '\n';
  return Concat(own, kFirstComment, "\n", kFallbackName, "=", versions, "\n", lines, kLastComment,
                "\n");
}

}  // namespace env_vault
