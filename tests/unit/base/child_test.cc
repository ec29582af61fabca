#include "base/child.h"

#include <unistd.h>

#include "support/fakes.h"

namespace env_vault {
namespace {

TEST(Child, ThatHangsOrExitsIsNamed) {
  EXPECT_THAT(RunInChild([] { pause(); }, 10ms), FailsWith(ErrorKind::kSystem, "hung for"));
  EXPECT_THAT(RunInChild([] { _exit(3); }, 60s), FailsWith(ErrorKind::kSystem, "with status 3"));
}

}  // namespace
}  // namespace env_vault
