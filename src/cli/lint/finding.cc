#include "cli/lint/finding.h"

#include <algorithm>

#include "base/printable.h"
#include "base/text.h"
#include "snapshot/condition.h"

namespace env_vault {

std::string Describe(const Finding& finding) {
  return Concat(Printable(finding.name), " ", finding.message, " [", finding.code, "]");
}

void DropIgnored(const std::vector<std::string>& ignored, std::vector<Finding>& findings) {
  std::erase_if(findings, [&](const Finding& finding) {
    const std::string covering[] = {Concat(finding.code), Concat(finding.code, ":", finding.name),
                                    Concat(finding.code, ":", SplitEntryName(finding.name).plain)};
    return std::ranges::find_first_of(ignored, covering) != ignored.end();
  });
}

}  // namespace env_vault
