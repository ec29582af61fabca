#include "compare/releases.h"

#include <algorithm>

#include "compare/cumem.h"

namespace env_vault {
namespace {

// The releases of NCCL on which scripts/test-gpu has passed. Patch releases have changed the
// structure that is read, so each has its own row. docs/contributing.md says how to add one.
constexpr int64_t kTestedReleases[] = {
    22809,  // 2.28.9
    22902,  // 2.29.2
    22903,  // 2.29.3
    22907,  // 2.29.7
    23004,  // 2.30.4
    23007,  // 2.30.7
    23203,  // 2.32.3
};

}  // namespace

std::string WhyLeftAlone(const JobLibrary& library, CompareMode mode) {
  if (mode == CompareMode::kOff) return "NCCL_ENV_VAULT_COMPARE is off";
  if (library.kind != Library::kNccl || std::ranges::count(kTestedReleases, library.version) == 0)
    return "the comparison is not tested on " + library.Describe();
  return "";
}

std::string WhyCannotCompare(const JobLibrary& library, CompareMode mode, const char* cumem) {
  const std::string why = WhyLeftAlone(library, mode);
  return why.empty() && TurnsCuMemOff(cumem) ? kCuMemIsOff : why;
}

}  // namespace env_vault
