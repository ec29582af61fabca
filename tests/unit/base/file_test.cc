#include "base/file.h"

#include <sys/stat.h>

#include <thread>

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

TEST(File, WaitsOnAPipeThatIsNonBlocking) {
  int ends[2];
  ASSERT_EQ(pipe2(ends, O_NONBLOCK), 0);
  const FileDescriptor out(ends[0]);
  const std::string bytes(1 << 20, 'x');
  std::jthread writer([&] {
    std::this_thread::sleep_for(50ms);
    EXPECT_THAT(WriteAll(FileDescriptor(ends[1]).get(), bytes), Succeeds());
  });
  const Result<WipedText> read = ReadToEnd(out.get(), bytes.size());
  ASSERT_THAT(read, Succeeds());
  EXPECT_EQ(read->size(), bytes.size());
}

}  // namespace
}  // namespace env_vault
