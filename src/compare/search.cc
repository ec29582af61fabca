#include "compare/search.h"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

namespace env_vault {
namespace {

constexpr uint64_t kCommMagic = 0x0280028002800280;
constexpr size_t kPageBytes = 4096;  // A larger page is a whole number of these.
constexpr size_t kLargestComm = 4 << 20;
constexpr size_t kLargestEntry = 1024;

// Copies from this process's memory, up to the first page that cannot be read. Gives how many bytes
// that were.
size_t Peek(uintptr_t from, std::span<std::byte> to) {
  const pid_t self = getpid();
  size_t done = 0;
  while (done < to.size()) {
    const size_t size = std::min(to.size() - done, kPageBytes - (from + done) % kPageBytes);
    const iovec local{&to[done], size};
    const iovec remote{reinterpret_cast<void*>(from + done), size};  // NOLINT(*-no-int-to-ptr)
    if (process_vm_readv(self, &local, 1, &remote, 1, 0) != static_cast<ssize_t>(size)) break;
    done += size;
  }
  return done;
}

struct Comm {
  uintptr_t start = 0;
  std::vector<uintptr_t> pointers;  // Its words that may be addresses, the first one last.
};

// Walks back from `inside` to the nearest magic. Gives no pointers if there is none.
Comm ReadComm(uintptr_t inside) {
  Comm comm;
  std::array<uint64_t, kPageBytes / sizeof(uint64_t)> words{};
  for (uintptr_t end = inside; inside - end < kLargestComm;) {
    const uintptr_t page = (end - 1) / kPageBytes * kPageBytes;
    const std::span part(words.data(), (end - page) / sizeof(uint64_t));
    if (Peek(page, std::as_writable_bytes(part)) != part.size_bytes()) break;
    for (size_t at = part.size(); at-- > 0;) {
      if (part[at] == kCommMagic) {
        comm.start = page + at * sizeof(uint64_t);
        return comm;
      }
      if (part[at] >= kPageBytes && part[at] % alignof(uint64_t) == 0)
        comm.pointers.push_back(part[at]);
    }
    end = page;
  }
  return {};
}

// Gives the tags if `array` is the one that is sought, and otherwise nothing.
std::vector<int32_t> TagsAt(uintptr_t array, uintptr_t comm, const KnownFacts& known) {
  // NCCL has checked that all ranks have one version, so its first two places give the layout.
  std::array<int32_t, 2 * kLargestEntry / sizeof(int32_t)> head{};
  Peek(array, std::as_writable_bytes(std::span(head)));
  const auto* first = std::ranges::find(head, known.nccl_version);
  if (head[0] != 0 || first == head.end()) return {};
  const auto* second = std::find(first + 1, head.cend(), known.nccl_version);
  const size_t version_at = first - head.begin();
  const size_t entry_ints = second - first;
  if (second == head.end() || entry_ints <= version_at) return {};

  std::vector<int32_t> all(entry_ints * known.ranks);
  const std::span bytes = std::as_writable_bytes(std::span(all));
  if (Peek(array, bytes) != bytes.size()) return {};
  std::vector<int32_t> tags;
  for (int rank = 0; rank < known.ranks; ++rank) {
    const std::span entry = std::span(all).subspan(rank * entry_ints, entry_ints);
    if (entry[0] != rank || entry[version_at] != known.nccl_version) return {};
    tags.push_back(entry[version_at - 1]);
    // The array of another communicator, such as its parent, would pass the other checks.
    if (rank == known.rank &&
        memmem(entry.data(), entry.size_bytes(), &comm, sizeof(comm)) == nullptr)
      return {};
  }
  return tags.at(known.rank) == known.own_tag ? tags : std::vector<int32_t>();
}

}  // namespace

std::vector<int32_t> FindTags(const KnownFacts& known) {
  Comm comm{reinterpret_cast<uintptr_t>(known.context)};
  // Under NCCL_COMM_ID, a member on the way holds the magic too.
  for (int magic = 0; magic < 2; ++magic) {
    comm = ReadComm(comm.start);
    for (auto pointer = comm.pointers.rbegin(); pointer != comm.pointers.rend(); ++pointer) {
      std::vector<int32_t> tags = TagsAt(*pointer, comm.start, known);
      if (!tags.empty()) return tags;
    }
  }
  return {};
}

}  // namespace env_vault
