#include "plugin/log.h"

#include <cstdlib>

#include "support/fakes.h"

namespace env_vault {
namespace {

int logger_calls = 0;

void CountCall(ncclDebugLogLevel /*level*/, unsigned long /*flags*/, const char* /*file*/,
               int /*line*/, const char* /*format*/, ...) {
  ++logger_calls;
}

// Where one warning goes at NCCL_DEBUG=WARN.
std::string RouteOfWarning(const char* subsystems, const std::string& message = "text") {
  setenv("NCCL_DEBUG", "WARN", 1);
  setenv("NCCL_DEBUG_SUBSYS", subsystems, 1);
  logger_calls = 0;
  testing::internal::CaptureStderr();
  Log(CountCall, Library::kNccl).Warn(message.c_str());
  const std::string printed = testing::internal::GetCapturedStderr();
  unsetenv("NCCL_DEBUG");
  unsetenv("NCCL_DEBUG_SUBSYS");
  if (logger_calls == 1 && printed.empty()) return "logger";
  const bool whole = printed == "NCCL WARN ENV/Plugin: ncclEnvVault " + message + "\n";
  return logger_calls == 0 && whole ? "stderr" : "both or neither";
}

TEST(LogTest, AWarningBypassesALoggerThatSelectsNoSubsystem) {
  for (const char* list : {"ALL", "net", "typo,,COLL", "^INIT,ENV", "^typo", "^"}) {
    EXPECT_EQ(RouteOfWarning(list), "logger") << list;
  }
  for (const char* list : {"", "typo", "NETS,", " NET", "^ALL", "^NET,all"}) {
    EXPECT_EQ(RouteOfWarning(list), "stderr") << list;
  }
}

TEST(LogTest, AWarningBypassesALoggerThatWouldCutIt) {
  EXPECT_EQ(RouteOfWarning("ALL", std::string(850, 'x')), "logger");
  EXPECT_EQ(RouteOfWarning("ALL", std::string(851, 'x')), "stderr");
}

}  // namespace
}  // namespace env_vault
