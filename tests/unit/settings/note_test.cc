#include "settings/note.h"

#include <gtest/gtest.h>

namespace env_vault {
namespace {

TEST(Note, NamesNoFolderOutsideItsRoot) {
  EXPECT_TRUE(ParseNote("format=1,folder=nccl-vault-1-a.handover").ok());
  EXPECT_TRUE(ParseNote("format=1,failure=sealed").ok());
  EXPECT_FALSE(ParseNote("format=1,folder=../other").ok());
  EXPECT_FALSE(ParseNote("format=1,folder=../other,failure=sealed").ok());
}

TEST(Note, GivesBackOnlyWhatAVariableCanHold) {
  const Result<Note> note =
      ParseNote("format=1,failure=sealed,own.A=a%2Cb,own.B=a%00b,own.C%0AD=c,unknown.E=e");
  ASSERT_TRUE(note.ok());
  EXPECT_EQ(note->displaced, (Environment{{"A", "a,b"}}));
}

}  // namespace
}  // namespace env_vault
