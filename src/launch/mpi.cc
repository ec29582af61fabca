#include "launch/mpi.h"

#include "base/text.h"

namespace env_vault {
namespace {

// Linux starts no program with a variable of 128 KiB, and packing may triple the size.
constexpr size_t kMaxCarriedBytes = 32 << 10;

}  // namespace

bool IsOpenMpiRank(const Environment& process) { return process.contains("OMPI_COMM_WORLD_RANK"); }

void AddCarrier(LaunchPlan& plan) {
  Environment carried;
  for (const char* name : {kNoteName, kPinnedName, kFileName}) {
    if (plan.environment.contains(name)) carried[name] = plan.environment.at(name);
  }
  size_t bytes = 0;
  for (const auto& [name, value] : Withdrawn(plan.environment)) {
    const Setting* setting = FindSetting(name);
    const bool has_password =
        setting != nullptr && setting->kind == Setting::kAddress && Contains(value, "@");
    const size_t size = name.size() + value.size();
    if (!IsForOtherNodes(name, plan) || has_password || bytes + size > kMaxCarriedBytes) continue;
    bytes += size;
    carried.emplace(name, value);
  }
  plan.environment[kCarrierName] = Pack(carried);
}

void UnpackCarrier(Environment& process) {
  if (process.contains(kNoteName) || process.contains(kNodeNoteName)) return;
  for (const auto& [name, value] : Unpack(TextOf(process, kCarrierName))) {
    if (IsVariableName(name)) process.emplace(name, value);
  }
}

}  // namespace env_vault
