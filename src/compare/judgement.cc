#include "compare/judgement.h"

#include <algorithm>
#include <map>

#include "base/printable.h"
#include "base/text.h"
#include "compare/tag.h"

namespace env_vault {
namespace {

// On each side of a difference. Every rank's error has the message all the same.
constexpr int64_t kRanksThatLog = 8;
// NCCL keeps 1,024 bytes of an error, and the advice at the end must not be cut off.
constexpr size_t kLongestHost = 64;
constexpr size_t kLongestLayers = 100;
constexpr size_t kLongestValues = 350;

struct Peer {
  int rank;
  Tag tag;
};

using Peers = std::vector<Peer>;

// Gives the first rank of the largest group, and of two such groups the earlier.
const Peer& FirstUsual(const Peers& peers) {
  std::map<uint32_t, int64_t> counts;
  for (const Peer& peer : peers) ++counts[peer.tag.digest];
  return *std::ranges::max_element(peers, {},
                                   [&](const Peer& peer) { return counts[peer.tag.digest]; });
}

std::string HasRead(const Introduction& self) {
  return self.layers.empty() ? "has not read the secret"
                             : "has " + Printable(self.layers, kLongestLayers);
}

void DescribeDifference(const Peers& peers, const Peer& own, size_t ranks, const Introduction& self,
                        Judgement& judgement) {
  const Peer& usual = FirstUsual(peers);
  const auto is_odd = [&](const Peer& peer) { return peer.tag.digest != usual.tag.digest; };
  const Peer& odd = *std::ranges::find_if(peers, is_odd);
  const int64_t more = std::ranges::count_if(peers, is_odd) - 1;
  const Peer& other = is_odd(own) ? usual : odd;
  judgement.is_logged = std::ranges::count_if(peers, [&](const Peer& peer) {
                          return peer.rank < own.rank && is_odd(peer) == is_odd(own);
                        }) < kRanksThatLog;
  judgement.message = Concat(
      "found that rank ", odd.rank, more > 0 ? Concat(" and ", more, " more differ") : " differs",
      " from rank ", usual.rank, " in a setting that can hang a job, in a communicator of ", ranks,
      " ranks. This is rank ", own.rank, " on ", Printable(self.host, kLongestHost), ", with ",
      self.values.empty() ? "all such settings unset" : Printable(self.values, kLongestValues),
      ". It ", HasRead(self),
      other.tag.version == own.tag.version
          ? ""
          : Concat(", and rank ", other.rank, " has ", other.tag.DescribeVersion()),
      ". To see all ranks' settings, ",
      self.has_records ? "" : "start the job with NCCL_ENV_VAULT_REPORT=FOLDER and ",
      "run `nccl-vault explain --last`. NCCL_ENV_VAULT_COMPARE=warn lets such a job run");
}

}  // namespace

Judgement Judge(const std::vector<int32_t>& numbers, int rank, const Introduction& self) {
  Peers peers;
  for (int at = 0; at < std::ssize(numbers); ++at) {
    if (const std::optional<Tag> tag = Tag::Decode(numbers[at])) peers.push_back({at, *tag});
  }
  if (peers.size() < 2) return {kUnchecked, "no other rank can compare"};
  const Peer& own = *std::ranges::find(peers, rank, &Peer::rank);

  Judgement judgement{kAgree};
  if (peers.size() < numbers.size())
    judgement.reason = Concat(numbers.size() - peers.size(), " of the ranks cannot compare");
  const auto has_other_values = [&](const Peer& one) { return one.tag.digest != own.tag.digest; };
  const auto has_other_version = [&](const Peer& one) {
    return one.tag.version != own.tag.version;
  };
  if (std::ranges::any_of(peers, has_other_values)) {
    judgement.verdict = kDiffer;
    DescribeDifference(peers, own, numbers.size(), self, judgement);
  } else if (const auto other = std::ranges::find_if(peers, has_other_version);
             other != peers.end()) {
    judgement.message = Concat("found that rank ", other->rank, " has ",
                               other->tag.DescribeVersion(), ", while this rank ", HasRead(self),
                               "; they agree on the settings that can hang a job, so it runs on");
  }
  return judgement;
}

}  // namespace env_vault
