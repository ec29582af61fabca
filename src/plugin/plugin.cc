// The plugin's two exports, and all of its process-wide state.

#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <mutex>

#include "nccl/env_v1.h"
#include "nccl/env_v2.h"
#include "plugin/start.h"
#include "table/table.h"

namespace env_vault {
namespace {

// All that getEnv reads. Null before the first init, after a failure and after the last finalize.
constinit std::atomic<const Table*> published = nullptr;

// Guards `state`. getEnv never takes it.
constinit std::mutex life_cycle;

struct State {
  int users = 0;  // Each copy of NCCL in the process is one.
  std::optional<Started> started;
};

// Never destroyed: NCCL calls finalize from atexit, in no fixed order with our destructors.
union Immortal {
  constexpr Immortal() : value() {}
  ~Immortal() {}
  State value;
};
constinit Immortal state;

// A fork during init waits for it. The child then gets a whole table, and inherits neither a
// connection nor a lock that OpenSSL or this file holds.
__attribute__((constructor)) void GuardAgainstFork() {
  const auto unlock = [] { life_cycle.unlock(); };
  pthread_atfork([] { life_cycle.lock(); }, unlock, unlock);
}

// Cancellation unwinds the stack, and would abort the host at the first noexcept frame.
class Uncancellable {
 public:
  Uncancellable() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &previous_); }
  ~Uncancellable() { pthread_setcancelstate(previous_, nullptr); }

 private:
  int previous_ = 0;
};

ncclResult_t InitV2(uint8_t /*major*/, uint8_t /*minor*/, uint8_t /*patch*/, const char* /*suffix*/,
                    ncclDebugLogger_t logger) {
  const Uncancellable uncancellable;
  const std::lock_guard lock(life_cycle);
  auto& [users, started] = state.value;
  if (users++ == 0) {
    started.emplace(Start(Log(logger)));
    if (started->table) published.store(Table::In(*started->table), std::memory_order_release);
  }
  return started->result;
}

ncclResult_t InitV1(uint8_t major, uint8_t minor, uint8_t patch, const char* suffix) {
  return InitV2(major, minor, patch, suffix, nullptr);
}

ncclResult_t Finalize() {
  const Uncancellable uncancellable;
  const std::lock_guard lock(life_cycle);
  auto& [users, started] = state.value;
  if (users > 0 && --users == 0) {
    published.store(nullptr, std::memory_order_release);
    started.reset();
  }
  return ncclSuccess;
}

const char* GetEnv(const char* name) {
  if (name == nullptr) return nullptr;
  const Table* table = published.load(std::memory_order_acquire);
  const char* value = table == nullptr ? nullptr : table->Find(name);
  return value != nullptr ? value : getenv(name);
}

constexpr char kName[] = "ncclEnvVault";

}  // namespace
}  // namespace env_vault

extern "C" __attribute__((visibility("default"))) const ncclEnv_v2_t ncclEnvPlugin_v2 = {
    env_vault::kName, env_vault::InitV2, env_vault::Finalize, env_vault::GetEnv};

extern "C" __attribute__((visibility("default"))) const ncclEnv_v1_t ncclEnvPlugin_v1 = {
    env_vault::kName, env_vault::InitV1, env_vault::Finalize, env_vault::GetEnv};
