#include "base/clock.h"

#include "support/fakes.h"

namespace env_vault {
namespace {

TEST(Deadline, NeverSleepsPastItsEnd) {
  FakeClock clock;
  const Deadline deadline(clock, 2s);
  deadline.Sleep(1500ms);
  EXPECT_EQ(FormatDuration(deadline.Remaining()), "500 ms");
  EXPECT_EQ(FormatDuration(clock.now), "1.5 s");
  deadline.Sleep(1h);
  EXPECT_TRUE(deadline.Passed());
  EXPECT_EQ(FormatDuration(clock.now), "2 s");
}

}  // namespace
}  // namespace env_vault
