#pragma once

#include <filesystem>

#include "real/login_fixture.h"

namespace test_support {

// Runs the manual's lines in a folder of the test's, with real Vault and real NCCL.
class RealLaunch : public RealVaultWithSecret {
 protected:
  static constexpr char kLibrary[] = "nccl-v2/lib/libnccl.so.2";

  void SetUp() override {
    REQUIRE_PEER(kLibrary);
    RealVaultWithSecret::SetUp();
  }

  // NCCL's id then holds that port, and nccl-host prints it.
  int PutPort(int port, const Env& more = {}) const {
    return vault_->Put("secret/nccl",
                       With(more, {{"NCCL_COMM_ID", "127.0.0.1:" + std::to_string(port)},
                                   {"NCCL_SOCKET_IFNAME", "lo"}}));
  }

  // The first line of `page` that starts with `start`.
  static std::string DocumentedLine(const std::string& page, const std::string& start) {
    const std::string text = ReadWholeFile(SOURCE_DIR "/" + page);
    const size_t at = text.find(start);
    EXPECT_NE(at, std::string::npos) << page << " lacks " << start;
    return text.substr(at, text.find('\n', at) - at);
  }

  void WriteProgram(const std::string& name, const std::string& text) const {
    std::filesystem::permissions(dir_.Write(name, text), std::filesystem::perms::owner_all);
  }

  std::vector<std::string> Bash(const std::string& lines) const {
    return {"bash", "-c", "cd \"$0\"\n" + lines, dir_.path()};
  }

  Env JobEnv(const Env& changes) const {
    return With(Direct({{"PATH", dir_.Path("bin") + ":" BUILD_DIR "/bin:/usr/bin:/bin"},
                        {"HOME", dir_.path()},
                        {"TMPDIR", dir_.path()},
                        {"NCCL_CONF_FILE", "/dev/null"},
                        {"NCCL_VAULT_CACHE_ROOT", dir_.Path("root")}}),
                changes);
  }

  static std::string NcclRank() { return std::string(kNcclHost) + " '" + PeerPath(kLibrary) + "'"; }

  static int Count(const std::string& text, const std::string& part) {
    int count = 0;
    for (size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
    return count;
  }
};

}  // namespace test_support
