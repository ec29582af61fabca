// The plugin's two exports, and the state that lasts between their calls.

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>

#include "nccl/env_v1.h"
#include "nccl/env_v2.h"
#include "plugin/effects.h"
#include "plugin/life_cycle_lock.h"
#include "plugin/start.h"
#include "table/table.h"

namespace env_vault {
namespace {

// All that getEnv touches. `published` is null before the first init, after a failure and after
// the last finalize; the other two are set before it.
constinit std::atomic<const Table*> published = nullptr;
constinit std::atomic<bool> environment_wins = false;
constinit std::array<std::atomic<bool>, kMaxLayers* kMaxEntries> asked_for = {};

// Guarded by LifeCycleLock.
struct State {
  int users = 0;  // Each copy of NCCL in the process is one.
  std::optional<Started> started;
  pid_t loader = 0;  // Not a forked child.
};

// Never destroyed: NCCL calls finalize from atexit, in no fixed order with our destructors.
union Immortal {
  constexpr Immortal() : value() {}
  ~Immortal() {}
  State value;
};
constinit Immortal state;

void Publish(const Started& started) {
  for (std::atomic<bool>& asked : asked_for) asked.store(false, std::memory_order_relaxed);
  // Who reads an exported entry through getenv, we cannot see.
  for (const Table::Item& entry : started.exported) asked_for[entry.position] = true;
  environment_wins = started.precedence == Precedence::kEnvironment;
  published.store(Table::In(*started.table), std::memory_order_release);
}

void ReportUnasked(const Table& table, const Log& log) noexcept {
  try {
    std::vector<std::string_view> names;
    for (const Table::Item& entry : table.Items()) {
      if (!asked_for[entry.position]) names.push_back(entry.name);
    }
    for (const std::string& line : ListNames("was never asked for", names))
      log.Inform(line.c_str());
  } catch (const std::exception&) {  // The report is a courtesy.
  }
}

ncclResult_t InitV2(uint8_t /*major*/, uint8_t /*minor*/, uint8_t /*patch*/, const char* /*suffix*/,
                    ncclDebugLogger_t logger) {
  const LifeCycleLock lock;
  auto& [users, started, loader] = state.value;
  if (users++ == 0) {
    started.emplace(Start(logger));
    loader = getpid();
    if (started->table) Publish(*started);
  }
  started->log.KeepLoggerOnlyIfSame(logger);
  return started->result;
}

ncclResult_t InitV1(uint8_t major, uint8_t minor, uint8_t patch, const char* suffix) {
  return InitV2(major, minor, patch, suffix, nullptr);
}

ncclResult_t Finalize() {
  const LifeCycleLock lock;
  auto& [users, started, loader] = state.value;
  if (users > 0 && --users == 0) {
    const Table* table = published.exchange(nullptr);
    if (table != nullptr && loader == getpid()) ReportUnasked(*table, started->log);
    started.reset();
  }
  return ncclSuccess;
}

const char* GetEnv(const char* name) {
  if (name == nullptr) return nullptr;
  const Table* table = published.load(std::memory_order_acquire);
  const auto [value, position] = table == nullptr ? Table::Found() : table->Find(name);
  if (value == nullptr) return getenv(name);

  // Written once only, so that threads do not fight over the cache line.
  std::atomic<bool>& asked = asked_for[position];
  if (!asked.load(std::memory_order_relaxed)) asked.store(true, std::memory_order_relaxed);
  const char* own = environment_wins.load(std::memory_order_relaxed) ? getenv(name) : nullptr;
  return own != nullptr ? own : value;
}

constexpr char kName[] = "ncclEnvVault";

}  // namespace
}  // namespace env_vault

extern "C" __attribute__((visibility("default"))) const ncclEnv_v2_t ncclEnvPlugin_v2 = {
    env_vault::kName, env_vault::InitV2, env_vault::Finalize, env_vault::GetEnv};

extern "C" __attribute__((visibility("default"))) const ncclEnv_v1_t ncclEnvPlugin_v1 = {
    env_vault::kName, env_vault::InitV1, env_vault::Finalize, env_vault::GetEnv};
