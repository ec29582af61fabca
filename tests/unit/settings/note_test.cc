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

}  // namespace
}  // namespace env_vault
