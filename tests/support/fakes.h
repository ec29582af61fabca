// For tests that call src/ directly.
#pragma once

#include <gmock/gmock.h>

#include <ostream>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/reporter.h"
#include "base/result.h"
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

struct RecordingReporter final : Reporter {
  void Warn(const std::string& message) override { warnings.push_back(message); }
  void Inform(const std::string& message) override { details.push_back(message); }

  std::vector<std::string> warnings;
  std::vector<std::string> details;
};

class FakeEnvironment {
 public:
  explicit FakeEnvironment(const Env& env) {
    for (const auto& [name, value] : env) {
      assignments_.push_back(std::string(name).append("=").append(value));
    }
    for (const std::string& assignment : assignments_) pointers_.push_back(assignment.c_str());
    pointers_.push_back(nullptr);
  }

  Environment view() const { return Environment(pointers_.data()); }

 private:
  std::vector<std::string> assignments_;
  std::vector<const char*> pointers_;
};

// Adds an address, which every load needs, unless `env` has one.
inline Result<Settings> SettingsFrom(const Env& env) {
  RecordingReporter reporter;
  const FakeEnvironment environment(With({{"VAULT_ADDR", "https://127.0.0.1:1"}}, env));
  return ParseSettings(environment.view(), reporter);
}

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
