#include "base/file.h"

#include <sys/stat.h>

#include "support/fakes.h"

namespace env_vault {
namespace {

TEST(File, ReadsUpToTheLimitAndNoFurther) {
  const TempDir folder;
  const std::string path = folder.Write("file", std::string(10000, 'x'));
  EXPECT_EQ(ReadFile(path, 10000)->size(), 10000U);
  EXPECT_THAT(ReadFile(path, 9999), FailsWith(ErrorKind::kSystem, "larger than 9999"));
}

TEST(File, RejectsWhatIsNotARegularFileWithoutBlocking) {
  const TempDir folder;
  ASSERT_EQ(mkfifo(folder.Path("fifo").c_str(), 0600), 0);
  EXPECT_THAT(ReadFile(folder.Path("fifo"), 1), FailsWith(ErrorKind::kSystem, "FIFO"));
  EXPECT_THAT(ReadFile(folder.path(), 1), FailsWith(ErrorKind::kSystem, "folder"));
  EXPECT_THAT(ReadFile(folder.Path("none"), 1), FailsWith(ErrorKind::kSystem, "No such file"));
}

}  // namespace
}  // namespace env_vault
