#pragma once

#include <cstdint>

// The plugin as NCCL's profiler. It asks for no event, so a collective never calls it. A user's
// profiler stands behind it, and gets its events straight from NCCL.
namespace env_vault {

// What NCCL tells a profiler about a communicator that it is making.
struct NewCommunicator {
  const void* nccl;     // An address in the NCCL that makes it.
  const void* context;  // An address in the communicator.
  uint64_t id;
  int rank;
  int ranks;
};

// Has `listener` hear of each communicator, once NCCL loads this library as its profiler. `users`
// is the library of the user's profiler, or null. Gives false if that one would not work behind
// ours, and NCCL must load it by itself.
bool StandBeforeProfiler(void* users, void (*listener)(const NewCommunicator&) noexcept);

// Gives the value of the symbol ncclProfiler_vABI, which is null if the user's profiler lacks it.
const void* ProfilerOfAbi(int abi);

}  // namespace env_vault
