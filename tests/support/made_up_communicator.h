#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <random>
#include <vector>

namespace test_support {

// Where a release of NCCL keeps what the comparison reads, in bytes on x86-64. The figures are from
// its debug information or its headers.
struct Layout {
  int32_t version;
  size_t entry_size;  // Of ncclPeerInfo.
  size_t comm_at;
  size_t tag_at;
  size_t peers_at;  // In ncclComm.
  size_t context_at;
};

inline constexpr Layout kLayouts[] = {
    {22809, 120, 48, 108, 26272, 1075720}, {22902, 120, 48, 108, 26784, 1076848},
    {22903, 120, 48, 108, 26784, 1076848}, {22907, 128, 48, 108, 26784, 1191536},
    {23004, 128, 48, 108, 26784, 1191552}, {23007, 144, 64, 124, 26784, 1191568},
    {23203, 168, 64, 128, 26784, 1193792}};

// A release that is not listed gets the last layout.
inline Layout LayoutOf(int32_t version) {
  Layout layout = *std::find_if(kLayouts, std::end(kLayouts) - 1,
                                [&](const Layout& one) { return one.version == version; });
  layout.version = version;
  return layout;
}

// The memory of a communicator after its first all-gather. Other members are noise, and addresses
// that lead to other data or nowhere.
class MadeUpCommunicator {
 public:
  using Bytes = std::vector<unsigned char>;

  MadeUpCommunicator(const Layout& layout, const std::vector<int32_t>& tags, int rank,
                     uint64_t seed = 0)
      : comm(layout.context_at + 4096),
        peers(layout.entry_size * (tags.size() + 1)),
        context_at_(layout.context_at) {
    std::mt19937_64 random(seed);
    for (size_t at = 0; at < layout.entry_size * tags.size(); at += 8) Put(peers, at, random());
    for (int32_t peer = 0; peer < std::ssize(tags); ++peer) {
      const size_t entry = layout.entry_size * peer;
      Put(peers, entry, peer);
      if (peer == rank) Put(peers, entry + layout.comm_at, comm.data());
      Put(peers, entry + layout.tag_at, tags[peer]);
      Put(peers, entry + layout.tag_at + sizeof(int32_t), layout.version);
    }
    for (size_t at = 8; at < layout.peers_at; at += 400) {
      Put(comm, at, other_.data());
      Put(comm, at + 8, random() >> 17 << 3);
    }
    Put(comm, 0, uint64_t{0x0280028002800280});
    Put(comm, layout.peers_at, peers.data());
  }

  template <typename Value>
  static void Put(Bytes& bytes, size_t at, Value value) {
    memcpy(&bytes[at], &value, sizeof(Value));  // NOLINT(bugprone-sizeof-expression)
  }

  void** context() { return reinterpret_cast<void**>(&comm[context_at_]); }

  Bytes comm;
  Bytes peers;

 private:
  size_t context_at_;
  Bytes other_ = Bytes(64);
};

}  // namespace test_support
