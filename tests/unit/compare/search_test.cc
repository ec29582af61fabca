#include "compare/search.h"

#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include "compare/judgement.h"
#include "compare/releases.h"
#include "compare/tag.h"
#include "support/made_up_communicator.h"

namespace env_vault {
namespace {

using test_support::kLayouts;
using test_support::Layout;
using test_support::MadeUpCommunicator;
using Tags = std::vector<int32_t>;

constexpr int32_t kTag = 0x40712345;

Tags Search(MadeUpCommunicator& made, const Layout& layout, int rank, size_t ranks) {
  return FindTags({made.context(), rank, static_cast<int>(ranks), layout.version, kTag});
}

TEST(TagSearch, EachTestedReleaseHasAMadeUpLayout) {
  for (int32_t version = 22000; version < 25000; ++version) {
    EXPECT_EQ(WhyLeftAlone({Library::kNccl, version}, CompareMode::kStop).empty(),
              std::ranges::count(kLayouts, version, &Layout::version) == 1)
        << version;
    EXPECT_NE(WhyLeftAlone({Library::kRccl, version}, CompareMode::kStop), "");
  }
}

TEST(TagSearch, FindsEachRanksTagInEachLayout) {
  for (const Layout& layout : kLayouts) {
    for (const auto& [rank, ranks] : {std::pair(0, 2), {1, 2}, {5, 8}, {16383, 16384}}) {
      Tags tags(ranks);
      for (int at = 0; at < ranks; ++at) tags[at] = kTag + at - rank;
      MadeUpCommunicator made(layout, tags, rank);
      EXPECT_EQ(Search(made, layout, rank, ranks), tags) << layout.version;
    }
  }
}

TEST(TagSearch, TakesNoArrayThatContradictsAKnownFact) {
  for (const Layout& layout : kLayouts) {
    const size_t own = layout.entry_size;
    const size_t last = 3 * layout.entry_size;
    for (const size_t at :
         {size_t{0}, last, last + layout.tag_at + 4, own + layout.comm_at, own + layout.tag_at}) {
      MadeUpCommunicator made(layout, Tags(4, kTag), 1);
      made.peers[at] ^= 8;
      EXPECT_EQ(Search(made, layout, 1, 4), Tags()) << layout.version << " " << at;
    }
    MadeUpCommunicator made(layout, Tags(4, kTag), 1);
    EXPECT_EQ(Search(made, layout, 1, 5), Tags());
    made.comm[0] = 0;
    EXPECT_EQ(Search(made, layout, 1, 4), Tags());
  }
}

TEST(TagSearch, PassesOverTheMagicThatAnIdFromTheEnvironmentLeaves) {
  const Layout& layout = kLayouts[0];
  MadeUpCommunicator made(layout, Tags(2, kTag), 0);
  MadeUpCommunicator::Put(made.comm, layout.peers_at + 200, uint64_t{0x0280028002800280});
  EXPECT_EQ(Search(made, layout, 0, 2), Tags(2, kTag));
}

TEST(TagSearch, PassesOverTheArrayOfAParent) {
  const Layout& layout = kLayouts[0];
  MadeUpCommunicator parent(layout, {kTag, kTag + 1, kTag + 1}, 0);
  MadeUpCommunicator child(layout, {kTag, kTag}, 0);
  MadeUpCommunicator::Put(child.comm, 8, parent.peers.data());
  EXPECT_EQ(Search(child, layout, 0, 2), Tags(2, kTag));
}

TEST(TagSearch, ReadsUpToMemoryThatWouldFault) {
  const Layout& layout = kLayouts[0];
  MadeUpCommunicator made(layout, Tags(2, kTag), 0);
  const size_t page = sysconf(_SC_PAGESIZE);
  auto* pages =
      static_cast<char*>(mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(pages + page, page, PROT_READ | PROT_WRITE), 0);
  for (const size_t kept : {2 * layout.entry_size, 2 * layout.entry_size - 8, size_t{8}}) {
    char* array = pages + 2 * page - kept;
    memcpy(array, made.peers.data(), kept);
    MadeUpCommunicator::Put(made.comm, layout.peers_at, array);
    EXPECT_EQ(Search(made, layout, 0, 2).size(), kept == 2 * layout.entry_size ? 2U : 0U);
  }
  for (const void* context : {pages + 2 * page, pages + 3 * page, static_cast<char*>(nullptr)})
    EXPECT_EQ(FindTags({context, 0, 2, layout.version, kTag}), Tags());
  munmap(pages, 3 * page);
}

// Damage that turns one tag into another is what a rank that differs sends, so it is undone.
TEST(TagSearch, SeededDamageNeverMakesEqualRanksDiffer) {
  std::map<std::string_view, int> verdicts;
  for (uint64_t seed = 0; seed < 2100; ++seed) {
    std::mt19937_64 random(seed);
    const Layout& layout = kLayouts[seed % std::size(kLayouts)];
    const size_t ranks = 2 + random() % 15;
    const auto rank = static_cast<int>(random() % ranks);
    MadeUpCommunicator made(layout, Tags(ranks, kTag), rank, seed);
    const auto array = reinterpret_cast<uint64_t>(made.peers.data());
    for (uint64_t blows = 1 + random() % 12; blows > 0; --blows) {
      const uint64_t words[] = {random(),
                                0,
                                static_cast<uint64_t>(layout.version),
                                static_cast<uint64_t>(layout.version) << 32 | (kTag + 1),
                                0x0280028002800280,
                                array + random() % ranks * layout.entry_size,
                                array + random() % 64 * 8,
                                reinterpret_cast<uint64_t>(made.comm.data())};
      const uint64_t word = words[random() % std::size(words)];
      const size_t in_comm[] = {layout.peers_at, random() % layout.peers_at / 8 * 8,
                                random() % layout.context_at / 8 * 8};
      if (random() % 3 == 0) {
        MadeUpCommunicator::Put(made.comm, in_comm[random() % std::size(in_comm)], word);
      } else {
        MadeUpCommunicator::Put(made.peers, random() % (made.peers.size() - 8) / 4 * 4, word);
      }
    }
    for (size_t at = layout.tag_at; at < made.peers.size(); at += layout.entry_size) {
      int32_t tag = 0;
      memcpy(&tag, &made.peers[at], sizeof(tag));
      if (Tag::Decode(tag)) MadeUpCommunicator::Put(made.peers, at, kTag);
    }
    const MadeUpCommunicator::Bytes before = made.peers;
    const Tags tags = Search(made, layout, rank, ranks);
    ++verdicts[tags.empty() ? kUnchecked : Judge(tags, rank, {}).verdict];
    ASSERT_EQ(verdicts[kDiffer], 0) << seed;
    ASSERT_EQ(made.peers, before);
  }
  EXPECT_GT(verdicts[kAgree], 200);
  EXPECT_GT(verdicts[kUnchecked], 200);
}

}  // namespace
}  // namespace env_vault
