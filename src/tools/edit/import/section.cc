#include "tools/edit/import/section.h"

#include <algorithm>

#include "secret/condition.h"
#include "secret/payload.h"

namespace env_vault {
namespace {

// A pattern may have brackets of its own, so this finds the first that only a comment follows.
size_t FindClosingBracket(std::string_view line) {
  for (size_t at = 0; (at = line.find(']', at + 1)) != std::string_view::npos;) {
    const size_t next = line.find_first_not_of(kBlanks, at + 1);
    if (next == std::string_view::npos || line[next] == '#' || line[next] == ';') return at;
  }
  return std::string_view::npos;
}

}  // namespace

FileResult<std::string> TakeSection(Scanner& scanner) {
  const std::string_view line = scanner.TakeToLineEnd();
  const size_t end = FindClosingBracket(line);
  const std::string_view inside =
      end == std::string_view::npos ? "" : Trim(line.substr(1, end - 1));
  if (ToLower(inside) == "all") return std::string();

  std::string suffix;
  for (const std::string_view part : Split(inside, '@')) {
    const size_t colon = std::min(part.find(':'), part.size());
    const std::string_view pattern = Trim(part.substr(std::min(colon + 1, part.size())));
    // Such characters would make a pattern that silently matches no node.
    if (pattern.find_first_of(",:\"'") != std::string_view::npos || Contains(pattern, "\u00a0")) {
      return scanner.Reject(
          "has a comma, a colon, a quote or a no-break space in a pattern; join conditions with @, "
          "and write ? for such a character");
    }
    suffix += Concat("@", ToLower(Trim(part.substr(0, colon))), ":", pattern);
  }
  if (suffix.size() >= kMaxNameBytes)
    return scanner.Reject(
        Concat("is a section that leaves no room for a name within ", kMaxNameBytes, " bytes"));
  const std::string example = "NAME" + suffix;
  if (!SplitEntryName(example).conditions.empty()) return suffix;
  return scanner.Reject(
      Concat("is not NAME=value, nor a section such as [gpu:*H100*] or [all]; the facts are ",
             Join(kFactNames, ", ")));
}

}  // namespace env_vault
