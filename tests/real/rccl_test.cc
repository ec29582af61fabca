// Debian's RCCL is older than env plugins, so only `exec` can serve it.

#include <gmock/gmock.h>

#include <filesystem>

#include "real/support/peers.h"
#include "real/support/real_vault.h"
#include "support/plugin_run.h"

namespace test_support {
namespace {

using testing::HasSubstr;

// Runs a script in which "$0" is nccl-vault, "$1" RCCL and "$2" nccl-host.
Finished RunBesideRccl(const std::string& script, const Env& env) {
  const std::filesystem::path library = PeerPath(kRcclPeer);
  const std::string command = BUILD_DIR "/bin/nccl-vault";
  const std::string loader =
      R"(on_rccls_libc() { "$FOLDER"/ld-linux-*.so.? --library-path "$FOLDER" "$@"; }; export -f on_rccls_libc; )";
  return RunProcess({"bash", "-c", loader + script, command, library, kNcclHost},
                    With(env, {{"FOLDER", library.parent_path()}, {"NCCL_SOCKET_IFNAME", "lo"}}));
}

TEST(RealRccl, TakesTheSecretFromExecAndIsKnownByName) {
  REQUIRE_PEER(kRcclPeer);
  REQUIRE_PEER(kVaultPeer);
  RealVault vault;
  vault.Put("secret/nccl", {{"NCCL_COMM_ID", "127.0.0.1:23456"}});
  const Env env = vault.ClientEnv(vault.root_token());

  const Finished run =
      RunBesideRccl(R"("$0" exec -- bash -c 'on_rccls_libc "$@"' - "$2" "$1")", env);
  EXPECT_THAT(run.out, HasSubstr("result 0\naddress 127.0.0.1:23456\n")) << run.err;
  EXPECT_THAT(RunBesideRccl(R"(on_rccls_libc "$0" check --nccl "$1")", env).out,
              HasSubstr("RCCL 2.13.4 is too old for env plugins"));
}

}  // namespace
}  // namespace test_support
