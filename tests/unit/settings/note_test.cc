#include "settings/note.h"

#include <gtest/gtest.h>

#include "settings/environment.h"

namespace env_vault {
namespace {

TEST(Note, SurvivesItsTextWithAnyBytesInAFolder) {
  NodeNote note{.id = "1", .folder = "/a,b=c %41\n", .key = "k", .is_unsettled = true};
  note.marks.Add(Marks::kSource, "A", "1");
  const NodeNote copy = *ParseNodeNote(FormatNote(note));
  EXPECT_EQ(copy.folder, note.folder);
  EXPECT_TRUE(copy.is_unsettled && !copy.is_shell);
  EXPECT_TRUE(copy.marks.Has(Marks::kSource, "A", "1"));
  EXPECT_FALSE(copy.marks.Has(Marks::kSource, "A", "2") || copy.marks.HasName(Marks::kHanded, "A"));
}

TEST(Note, UnpacksOnlyWhatAVariableCanHold) {
  EXPECT_EQ(Unpack("A=a%2Cb,B=a%00b,C"), (Environment{{"A", "a,b"}}));
}

}  // namespace
}  // namespace env_vault
