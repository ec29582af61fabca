// The plugin's symbols, and the state that lasts between their calls.

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>

#include "base/signals.h"
#include "compare/comparison.h"
#include "job/env_plugin.h"
#include "job/record/compose.h"
#include "nccl/env_v1.h"
#include "nccl/env_v2.h"
#include "plugin/delivery.h"
#include "plugin/life_cycle_turn.h"
#include "plugin/table.h"
#include "settings/guard.h"

namespace env_vault {
namespace {

// A look-up touches only these three. The first two are null before the first init, after their own
// failure and after the last finalize.
constinit std::atomic<const Table*> published = nullptr;
constinit std::atomic<decltype(NextPlugin::get_env)> ask_next = nullptr;
constinit std::array<std::atomic<bool>, Table::kPositions> asked_for = {};

// The copies of NCCL whose init has returned. Changes only under the LifeCycleTurn.
constinit std::atomic<int> users = 0;

// What the LifeCycleTurn protects.
struct State {
  std::optional<Delivery> delivery;
  pid_t loader = 0;  // The process that did the load, as opposed to a child forked since.
};

// State that is never destroyed, since NCCL calls finalize from atexit, in no fixed order with our
// destructors.
union Immortal {
  constexpr Immortal() : value() {}
  ~Immortal() {}
  State value;
};
constinit Immortal state;

const char* WithoutGuard(const char* name, const char* value) {
  return value != nullptr && value[0] == kGuardValue[0] && IsGuard(name, value) ? nullptr : value;
}

// `key` is `name`, whose length is known by now. The comparison's own look-ups are not counted.
[[gnu::always_inline]] inline const char* LookUp(const char* name, std::string_view key,
                                                 bool is_counted) {
  const Table* table = published.load(std::memory_order_acquire);
  if (table == nullptr) NoteLookUp(name);
  const Table::Found found = table == nullptr ? Table::Found() : table->Find(key);
  if (!found.is_there) {
    const auto next = ask_next.load(std::memory_order_acquire);
    const bool asks_next = next != nullptr && (table == nullptr || !table->IsLocked(key));
    return WithoutGuard(name, asks_next ? next(name) : getenv(name));
  }

  // Writing only once keeps threads from fighting over the cache line.
  std::atomic<bool>& asked = asked_for[found.position];
  if (is_counted && !asked.load(std::memory_order_relaxed))
    asked.store(true, std::memory_order_relaxed);
  const char* live = found.follows_program ? WithoutGuard(name, getenv(name)) : nullptr;
  const bool is_hidden =
      live != nullptr && found.hidden != nullptr && strcmp(live, found.hidden) == 0;
  return live == nullptr || is_hidden ? found.value : live;
}

const char* GetEnv(const char* name) {
  if (name == nullptr) return nullptr;
  const std::string_view key = name;
  const char* value = LookUp(name, key, true);
  // ncclEnvVaultGet comes here too, and only the caller's address tells it from NCCL.
  return ComparisonMayAnswer(key) ? AnswerOfComparison(key, value, __builtin_return_address(0))
                                  : value;
}

// Runs `task` unless the last finalize has come first.
template <typename Task>
void WithDelivery(const Task& task) {
  if (LifeCycleTurn::IsHeldHere()) return;
  const LifeCycleTurn turn;
  if (std::optional<Delivery>& delivery = state.value.delivery) task(*delivery);
}

void Report(const NewCommunicator& communicator, const Judgement& judgement) {
  WithDelivery([&](Delivery& delivery) { ReportCommunicator(communicator, judgement, delivery); });
}

void Inform(const char* line) {
  WithDelivery([&](const Delivery& delivery) { delivery.log.Inform(line); });
}

// Each copy of NCCL has its own release, and asks for its own tag.
void OfferComparison(const Caller& caller, const Delivery& delivery) noexcept try {
  const SignalsHeld while_allocating;
  JoinComparison({caller.code, caller.AsJobLibrary(), delivery.compare, delivery.from_secret,
                  delivery.records.has_value(),
                  [](const char* name) { return LookUp(name, name, false); }, Report, Inform});
} catch (const std::bad_alloc&) {  // The job runs unchecked.
}

void LogUnasked(const Table* table, const Delivery& delivery) noexcept try {
  const SignalsHeld while_allocating;
  std::vector<std::string_view> names;
  for (const std::string& name : delivery.watched_names) {
    if (table != nullptr && !asked_for[table->Find(name).position]) names.emplace_back(name);
  }
  delivery.log.InformOfNames("was never asked for", names);
  if (const std::optional<RecordSink>& sink = delivery.records)
    sink->Append(FinalizeRecord(sink->scheduling(), names), delivery.log);
} catch (const std::bad_alloc&) {  // The log line is a courtesy.
}

ncclResult_t Init(const Caller& caller) {
  // Only the next plugin can get here, if it chains to us in turn.
  if (LifeCycleTurn::IsHeldHere()) return ncclInvalidUsage;
  const LifeCycleTurn turn;
  auto& [delivery, loader] = state.value;
  if (users == 0) {
    delivery.emplace(Deliver(caller));
    loader = getpid();
    for (std::atomic<bool>& asked : asked_for) asked.store(false, std::memory_order_relaxed);
    if (delivery->table) published.store(Table::In(*delivery->table), std::memory_order_release);
    ask_next.store(delivery->next.get_env, std::memory_order_release);
  } else if (delivery->table) {
    DropFallbackAgain(caller);
  }
  ++users;
  delivery->log.KeepLoggerOnlyIfSame(caller.logger);
  OfferComparison(caller, *delivery);
  return delivery->result;
}

ncclResult_t InitV2(uint8_t major, uint8_t minor, uint8_t patch, const char* suffix,
                    ncclDebugLogger_t logger) {
  const void* nccl = reinterpret_cast<void*>(logger);
  return Init({nccl, LibraryAt(nccl), major, minor, patch, suffix, logger});
}

ncclResult_t InitV1(uint8_t major, uint8_t minor, uint8_t patch, const char* suffix) {
  const void* nccl = __builtin_return_address(0);
  return Init({nccl, LibraryAt(nccl), major, minor, patch, suffix, nullptr});
}

ncclResult_t Finalize() {
  // An exit handler may get here during a load, and must not wait for it.
  if (users == 0 || LifeCycleTurn::IsHeldHere()) return ncclSuccess;
  const LifeCycleTurn turn;
  auto& [delivery, loader] = state.value;
  if (users > 0 && --users == 0) {
    const Table* table = published.exchange(nullptr);
    ask_next = nullptr;
    if (delivery->next.finalize != nullptr) delivery->next.finalize();
    if (loader == getpid()) LogUnasked(table, *delivery);
    delivery.reset();
  }
  return ncclSuccess;
}

}  // namespace
}  // namespace env_vault

extern "C" __attribute__((visibility("default"))) const ncclEnv_v2_t ncclEnvPlugin_v2 = {
    env_vault::kOurPluginName, env_vault::InitV2, env_vault::Finalize, env_vault::GetEnv};

extern "C" __attribute__((visibility("default"))) const ncclEnv_v1_t ncclEnvPlugin_v1 = {
    env_vault::kOurPluginName, env_vault::InitV1, env_vault::Finalize, env_vault::GetEnv};

// NCCL takes the newest of these that dlsym finds, and a user's profiler behind ours must get the
// events of its own ABI. As indirect functions they get their values at each dlsym, and may be
// null.
#define ENV_VAULT_PROFILER(abi)                                                            \
  extern "C" void (*ResolveProfilerV##abi())() {                                           \
    return reinterpret_cast<void (*)()>(const_cast<void*>(env_vault::ProfilerOfAbi(abi))); \
  }                                                                                        \
  extern "C" __attribute__((visibility("default"),                                         \
                            ifunc("ResolveProfilerV" #abi))) void ncclProfiler_v##abi()

ENV_VAULT_PROFILER(5);
ENV_VAULT_PROFILER(6);
ENV_VAULT_PROFILER(7);
