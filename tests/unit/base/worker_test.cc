#include "base/worker.h"

#include <unistd.h>

#include "support/fakes.h"

namespace env_vault {
namespace {

TEST(Worker, IsAbandonedWhenStuckPastItsDeadline) {
  // With every signal blocked, pause never returns.
  EXPECT_THAT(RunOnWorker([] { pause(); }, 1ms),
              FailsWith(ErrorKind::kUnavailable, "still blocked"));
}

}  // namespace
}  // namespace env_vault
