// Real programs and libraries that tests run against.
#pragma once

#include <string>
#include <string_view>

namespace test_support {

inline constexpr char kVaultPeer[] = "vault/bin/vault";
inline constexpr char kKubernetesPeer[] = "kubernetes/bin/kube-apiserver";
inline constexpr char kRcclPeer[] = "rccl/usr/lib/" LIBRARY_ARCHITECTURE "/librccl.so.1";

// `file` under $TEST_PEERS_DIR, or else under build/peers.
std::string PeerPath(std::string_view file);
bool HasPeer(std::string_view file);

// Whether TEST_PEERS_REQUIRED is 1.
bool PeersAreRequired();

}  // namespace test_support

// Ends the test, or its SetUp, if the peer is missing: as a skip, or as a failure where peers are
// required.
#define REQUIRE_PEER(file)                                           \
  do {                                                               \
    if (::test_support::HasPeer(file)) break;                        \
    const std::string missing_peer = ::test_support::PeerPath(file); \
    if (::test_support::PeersAreRequired()) {                        \
      GTEST_FAIL() << "missing a required peer: " << missing_peer;   \
    }                                                                \
    GTEST_SKIP() << "missing a peer: " << missing_peer;              \
  } while (false)
