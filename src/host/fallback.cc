#include "host/fallback.h"

#include <algorithm>

#include "base/text.h"
#include "settings/settings.h"

namespace env_vault {
namespace {

// Files that earlier releases wrote are known by these.
constexpr std::string_view kFirstComment =
    "# nccl-vault refresh writes the lines below. Put your own above them.";
constexpr std::string_view kLastComment = "# End of the lines of nccl-vault refresh.";

}  // namespace

ConfParts SplitOffFallback(std::string_view text) {
  ConfParts parts;
  const std::string first_line = Concat(kFallbackName, "=");
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    if (line.starts_with(first_line)) parts.lacks_end = true;
    if (Trim(line) == kLastComment) {
      parts.lacks_end = false;
    } else if (Trim(line) != kFirstComment) {
      (parts.lacks_end ? parts.fallback : parts.own) += line;
    }
  }
  return parts;
}

std::string WithFallback(std::string own, std::string_view versions, std::string_view lines) {
  if (!own.empty() && !own.ends_with('\n')) own += '\n';
  return Concat(own, kFirstComment, "\n", kFallbackName, "=", versions, "\n", lines, kLastComment,
                "\n");
}

}  // namespace env_vault
