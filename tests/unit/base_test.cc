#include <sys/stat.h>

#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/worker.h"
#include "support/fakes.h"

namespace env_vault {
namespace {

TEST(Text, ParsesOnlyPlainDecimals) {
  EXPECT_EQ(ParseDecimal("010"), 10);
  for (const char* text : {"", "-1", "+1", "1 ", "0x10", "1.0", "9223372036854775808"}) {
    EXPECT_EQ(ParseDecimal(text), std::nullopt) << text;
  }
}

TEST(Text, FindsTheNearestNameInAnyCase) {
  EXPECT_EQ(NearestName("nccl_algoo", {"NCCL_PROTO", "NCCL_ALGO", "NCCL_NET"}), "NCCL_ALGO");
}

TEST(Unicode, AcceptsOnlyWellFormedUtf8) {
  EXPECT_TRUE(IsValidUtf8("a\u00e9\u4e2d\U0001f600\U0010ffff"));
  for (const char* text : {"\x80", "\xc0\xaf", "\xe0\x80\xaf", "\xed\xb0\x80", "\xf4\x90\x80\x80",
                           "\xf8\x88\x80\x80", "\xe4\xb8", "\xc3("}) {
    EXPECT_FALSE(IsValidUtf8(text)) << Printable(text);
  }
}

TEST(Unicode, DecodesFilesAsEditorsSaveThem) {
  EXPECT_EQ(DecodeText("\xef\xbb\xbfhvs").view(), "hvs");
  EXPECT_EQ(DecodeText("\xff\xfeh\0\xe9\0\x2d\x4e\x3d\xd8\0\xde"s).view(),
            "h\u00e9\u4e2d\U0001f600");
  EXPECT_EQ(DecodeText("\xfe\xff\0h\0i"s).view(), "hi");
  for (const std::string& broken :
       {"\xff\xfeh"s, "\xff\xfe\x3d\xd8h\0"s, "\xff\xfe\0\xde\0\xde"s}) {
    EXPECT_EQ(DecodeText(broken).view(), broken);
  }
}

TEST(Printable, EscapesWhatCouldForgeALineOrSteerATerminal) {
  EXPECT_EQ(Printable("a\r\n\t\x1b[2J\xff\u009b\u00e9"), "a\\r\\n\\t\\x1b[2J\\xff\\xc2\\x9b\u00e9");
  EXPECT_EQ(Printable("abcdef", 4), "abcd...");
  EXPECT_EQ(Printable("abcd", 4), "abcd");
}

TEST(Redact, HidesTheSecretAndItsPieces) {
  EXPECT_EQ(Redact("bad 0123456789abcdef!", "0123456789abcdef"), "bad [redacted]!");
  EXPECT_EQ(Redact("bad 23456789...", "0123456789abcdef"), "bad [redacted]...");
  EXPECT_EQ(Redact("bad root", "root"), "bad [redacted]");
  EXPECT_EQ(Redact("denied", ""), "denied");
}

TEST(Secret, StaysTerminatedAsItChanges) {
  Secret secret;
  EXPECT_STREQ(secret.c_str(), "");
  secret.Append("abc").Append('d');
  EXPECT_STREQ(secret.c_str(), "abcd");
  secret.Resize(2);
  EXPECT_STREQ(secret.c_str(), "ab");
}

TEST(File, ReadsUpToTheLimitAndNoFurther) {
  const TempDir folder;
  const std::string path = folder.Write("file", std::string(10000, 'x'));
  EXPECT_EQ(ReadFile(path, 10000)->size(), 10000U);
  EXPECT_THAT(ReadFile(path, 9999), FailsWith(ErrorKind::kSystem, "larger than 9999"));
}

TEST(File, RefusesWhatIsNotARegularFileWithoutBlocking) {
  const TempDir folder;
  ASSERT_EQ(mkfifo(folder.Path("fifo").c_str(), 0600), 0);
  EXPECT_THAT(ReadFile(folder.Path("fifo"), 1), FailsWith(ErrorKind::kSystem, "FIFO"));
  EXPECT_THAT(ReadFile(folder.path(), 1), FailsWith(ErrorKind::kSystem, "folder"));
  EXPECT_THAT(ReadFile(folder.Path("none"), 1), FailsWith(ErrorKind::kSystem, "No such file"));
}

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

TEST(Worker, IsAbandonedWhenStuckPastItsDeadline) {
  // With every signal blocked, pause never returns.
  EXPECT_THAT(RunOnWorker([] { pause(); }, 1ms),
              FailsWith(ErrorKind::kUnavailable, "still blocked"));
}

}  // namespace
}  // namespace env_vault
