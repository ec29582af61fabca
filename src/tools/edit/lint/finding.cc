#include "tools/edit/lint/finding.h"

#include <algorithm>

#include "base/printable.h"
#include "base/text.h"
#include "base/time_text.h"
#include "secret/condition.h"

namespace env_vault {

Finding WillExpire(const std::string& secret, WallTime time) {
  const std::string text = FormatRfc3339(time);
  return {"will-expire", secret,
          Concat("will be deleted by Vault at ", text.substr(0, text.find('.')),
                 "Z, and jobs then fail; ",
                 "turn off delete_version_after on the secret and its mount, and run apply again")};
}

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
