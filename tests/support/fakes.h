// For tests that call src/ directly.
#pragma once

#include <gmock/gmock.h>

#include <ostream>
#include <random>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/progress.h"
#include "base/result.h"
#include "job/hand_over.h"
#include "secret/snapshot.h"
#include "settings/environment.h"
#include "settings/settings.h"
#include "support/process.h"

namespace env_vault {

using namespace std::literals;  // NOLINT(google-build-using-namespace)
using ::test_support::Env;
using ::test_support::TempDir;
using ::test_support::With;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

// Time passes only in Sleep.
class FakeClock final : public Clock {
 public:
  Duration Monotonic() const override { return now; }
  WallTime Now() const override { return std::chrono::system_clock::now() + now; }
  void Sleep(Duration duration) override {
    now += duration;
    if (on_sleep) on_sleep();
  }

  Duration now{};
  std::function<void()> on_sleep;
};

// A test whose random numbers are the same in every run.
class SeededTest : public testing::Test {
 protected:
  size_t Below(size_t limit) { return random_() % limit; }
  bool OneIn(size_t count) { return Below(count) == 0; }

 private:
  std::mt19937 random_{1};
};

// Adds an address, which every load needs, unless `env` has one.
inline Result<Settings> SettingsFrom(const Env& env) {
  Tracker tracker;
  ParsedSettings parsed =
      ParseSettings(With({{"VAULT_ADDR", "https://127.0.0.1:1"}}, env), tracker);
  if (!parsed.status.ok()) return parsed.status.error();
  return std::move(parsed.settings);
}

// The layers are secret/0@1, secret/1@1 and so on.
inline Snapshot SnapshotOf(const std::vector<Env>& layers) {
  Snapshot snapshot;
  for (const Env& entries : layers) {
    Layer layer{{"secret/" + std::to_string(snapshot.layers.size()), 1}};
    for (const auto& [name, value] : entries) EXPECT_TRUE(layer.payload.Add(name, value).ok());
    snapshot.layers.push_back(std::move(layer));
  }
  return snapshot;
}

// A resolution, with all that it points into.
struct Resolved {
  explicit Resolved(Snapshot layers, const Env& env = {}, const Node& node = {},
                    Deliverer deliverer = Deliverer::kPlugin)
      : snapshot(std::move(layers)),
        settings(*SettingsFrom(env)),
        variables(VariablesOf({env, {}, env}, settings.hand_over, snapshot)),
        result(Resolve(snapshot, settings, variables, node, deliverer)) {}

  const Resolution* operator->() const { return &*result; }

  Snapshot snapshot;
  Settings settings;
  Variables variables;
  Result<Resolution> result;
};

template <typename T>
void PrintTo(const Result<T>& result, std::ostream* out) {
  if (result.ok()) {
    *out << "a success";
  } else {
    *out << "error " << static_cast<int>(result.error().kind) << ": " << result.error().message;
  }
}

MATCHER(Succeeds, "") { return arg.ok(); }

// Every error must also fit on one line.
MATCHER_P2(FailsWith, kind, text, "") {
  return !arg.ok() && arg.error().kind == kind &&
         arg.error().message.find(text) != std::string::npos &&
         arg.error().message.find_first_of("\r\n") == std::string::npos;
}

}  // namespace env_vault
