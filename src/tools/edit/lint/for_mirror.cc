#include "tools/edit/lint/for_mirror.h"

#include "base/printable.h"
#include "launch/print.h"
#include "secret/condition.h"
#include "secret/parameters.h"

namespace env_vault {

// Every user can read the mirror, and may get its entries through a TaskProlog.
std::vector<Finding> FindUnfitForMirror(const Payload& payload, const ExportList& exports) {
  std::vector<Finding> findings;
  for (const Entry& entry : payload.entries()) {
    const std::string_view name = SplitEntryName(entry.name).plain;
    const std::string_view value = entry.value.view();
    const auto add = [&](std::string_view problem, std::string_view advice) {
      findings.push_back({"not-for-mirror", entry.name,
                          Concat(problem, ", so the mirror cannot have it; ", advice)});
    };
    if (name == kLockListName) continue;
    if (!IsKnownTuning(name) && !IsTuning(name, exports)) {
      add("is private", "move it to another secret, or list it in NCCL_ENV_VAULT_EXPORT");
    } else if (HoldsCredential(value)) {
      add("holds a token or a key", "remove it");
    } else if (!ForTaskProlog({{std::string(name), std::string(value)}}).ok()) {
      add("holds a line break, or is too long for a TaskProlog", "shorten it");
    }
  }
  return findings;
}

}  // namespace env_vault
