#include "real/support/peers.h"

#include <cstdlib>
#include <filesystem>

namespace test_support {

std::string PeerPath(std::string_view file) {
  const char* folder = getenv("TEST_PEERS_DIR");
  if (folder == nullptr || *folder == '\0') folder = SOURCE_DIR "/build/peers";
  // Absolute, because a child process starts in a folder of its own.
  return std::filesystem::absolute(folder) / file;
}

bool HasPeer(std::string_view file) { return std::filesystem::exists(PeerPath(file)); }

bool PeersAreRequired() {
  const char* required = getenv("TEST_PEERS_REQUIRED");
  return required != nullptr && std::string_view(required) == "1";
}

}  // namespace test_support
