#pragma once

#include <cstdint>
#include <vector>

// Finds what the ranks of a communicator sent each other. NCCL keeps that in a private array:
//
//   ncclComm:         | magic | ... | peerInfo | ... | profilerContext | ...
//                                        |
//   ncclPeerInfo[n]:  | rank | ... | comm | ... | cuMemSupport | version | ... |
//
// Only that order is assumed, and no offset or size. All reading is done by the kernel, which gives
// an error for a bad address where a load would fault.
namespace env_vault {

// What a rank knows for certain, and so what the array must hold.
struct KnownFacts {
  const void* context;  // The address of profilerContext.
  int rank;
  int ranks;  // At least 2.
  int32_t nccl_version;
  int32_t own_tag;
};

// Gives each rank's cuMemSupport, or nothing unless an array bears out all of `known`.
std::vector<int32_t> FindTags(const KnownFacts& known);

}  // namespace env_vault
