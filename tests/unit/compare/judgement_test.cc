#include "compare/judgement.h"

#include <gmock/gmock.h>

#include "compare/tag.h"

namespace env_vault {
namespace {

const int32_t usual_tag = Tag{1, 7}.Encode();
const int32_t odd_tag = Tag{2, 8}.Encode();

TEST(Judgement, EveryRankNamesTheSameOddRankEvenIfThatIsTheFirst) {
  const std::vector<int32_t> tags = {odd_tag, 1, usual_tag, usual_tag};
  for (const int rank : {0, 2, 3}) {
    const Judgement judgement = Judge(tags, rank, {});
    EXPECT_EQ(judgement.verdict, kDiffer);
    EXPECT_THAT(judgement.message, testing::StartsWith("found that rank 0 differs from rank 2 "));
    EXPECT_THAT(judgement.message,
                testing::HasSubstr(rank == 0 ? "rank 2 has version 7" : "rank 0 has version 8"));
  }
}

TEST(Judgement, OnlyAFewRanksOfALargeJobLogADifference) {
  std::vector<int32_t> tags(16384, usual_tag);
  std::fill(tags.begin() + 800, tags.begin() + 1000, odd_tag);
  std::vector<int> logging;
  for (const int rank : {0, 7, 8, 799, 800, 807, 808, 16383}) {
    const Judgement judgement = Judge(tags, rank, {});
    EXPECT_THAT(judgement.message,
                testing::StartsWith("found that rank 800 and 199 more differ from rank 0 "));
    if (judgement.is_logged) logging.push_back(rank);
  }
  EXPECT_THAT(logging, testing::ElementsAre(0, 7, 800, 807));
}

}  // namespace
}  // namespace env_vault
