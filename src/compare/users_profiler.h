#pragma once

#include <optional>

// NCCL loads one profiler, and the comparison takes that place. So it must find the one that NCCL
// would have loaded.
namespace env_vault {

// Opens that library for good, which runs its constructors. Gives null if NCCL would have had no
// profiler, and nothing if that cannot be told.
//
// `nccl` is an address in NCCL. The others are the values of NCCL_PROFILER_PLUGIN and
// NCCL_NET_PLUGIN, or null.
std::optional<void*> OpenUsersProfiler(const void* nccl, const char* profiler, const char* net);

// Gives the table of that ABI in `library`, or null.
const void* FindProfilerAbi(void* library, int abi);

inline constexpr int kNewestProfilerAbi = 7;

// Says whether `library` has a profiler of ABI v1 to `newest`.
bool HasProfiler(void* library, int newest = kNewestProfilerAbi);

}  // namespace env_vault
