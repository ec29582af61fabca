#include "compare/profiler.h"

#include <array>
#include <atomic>
#include <memory>

#include "compare/users_profiler.h"
#include "job/env_plugin.h"
#include "nccl/profiler.h"

namespace env_vault {
namespace {

// Every tested release takes this ABI. The older ones have another init.
constexpr int kOldestAbi = 5;

template <typename... Arguments>
ncclResult_t DoNothing(Arguments... /*unused*/) {
  return ncclSuccess;
}

// What stands behind ours if the user has no profiler.
constexpr ncclProfiler_t kIdle = {kOurPluginName, DoNothing, DoNothing,
                                  DoNothing,      DoNothing, DoNothing};

struct Chain {
  void* library;
  void (*listener)(const NewCommunicator&) noexcept;
  // By ABI. Ours is a copy of the user's, with another init.
  std::array<const ncclProfiler_t*, kNewestProfilerAbi + 1> users{};
  std::array<ncclProfiler_t, kNewestProfilerAbi + 1> ours{};
};

// Set once, and never freed, since NCCL uses its tables until the process ends.
constinit std::atomic<const Chain*> the_chain = nullptr;

template <int Abi>
ncclResult_t InitProfiler(void** context, uint64_t id, int* event_mask, const char* name, int nodes,
                          int ranks, int rank, ncclDebugLogger_t logger) {
  const Chain& chain = *the_chain;
  chain.listener({reinterpret_cast<void*>(logger), context, id, rank, ranks});
  return chain.users[Abi]->init(context, id, event_mask, name, nodes, ranks, rank, logger);
}

template <int Abi>
void Link(Chain& chain) {
  const ncclProfiler_t*& users = chain.users[Abi];
  if (chain.library != nullptr) {
    users = static_cast<const ncclProfiler_t*>(FindProfilerAbi(chain.library, Abi));
  } else if (Abi == kOldestAbi) {
    users = &kIdle;
  }
  if (users != nullptr) {
    chain.ours[Abi] = *users;
    chain.ours[Abi].init = InitProfiler<Abi>;
  }
  if constexpr (Abi < kNewestProfilerAbi) Link<Abi + 1>(chain);
}

}  // namespace

bool StandBeforeProfiler(void* users, void (*listener)(const NewCommunicator&) noexcept) {
  auto chain = std::make_unique<Chain>(Chain{users, listener});
  Link<kOldestAbi>(*chain);
  // NCCL might then take one of the older ABIs.
  if (chain->users[kOldestAbi] == nullptr && HasProfiler(users, kOldestAbi - 1)) return false;
  const Chain* earlier = nullptr;
  if (the_chain.compare_exchange_strong(earlier, chain.get())) earlier = chain.release();
  return earlier->library == users;
}

const void* ProfilerOfAbi(int abi) {
  const Chain* chain = the_chain;
  return chain != nullptr && chain->users[abi] != nullptr ? &chain->ours[abi] : nullptr;
}

}  // namespace env_vault
