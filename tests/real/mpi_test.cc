// Runs the line of docs/launchers.md under Open MPI, on two "hosts" that are both this one.

#include <gmock/gmock.h>

#include <filesystem>

#include "real/support/peers.h"
#include "real/support/real_vault.h"
#include "support/plugin_run.h"

namespace test_support {
namespace {

constexpr char kLibrary[] = "nccl-v2/lib/libnccl.so.2";

// Like ssh, it passes on no environment. Each host gets a folder for Open MPI's own files.
constexpr char kAgent[] = R"(#!/bin/sh
folder=${0%/*}/$1
mkdir -p "$folder"
shift
exec env -i PATH=/usr/bin:/bin HOME="$folder" TMPDIR="$folder" sh -c "$*"
)";

// Prints the port that NCCL took from the plugin, a variable that MPI would read, and the pin.
std::string RankScript() {
  return std::string("#!/bin/sh\nport=$(NCCL_SOCKET_IFNAME=lo '") + kNcclHost + "' '" +
         PeerPath(kLibrary) +
         "' | grep -o :23456)\necho \"$port $UCX_TLS $NCCL_ENV_VAULT_PINNED\"\n";
}

std::string DocumentedLines() {
  const std::string page = ReadWholeFile(SOURCE_DIR "/docs/launchers.md");
  const size_t start = page.find('\n', page.find("```bash", page.find("## Open MPI")));
  return page.substr(start, page.find("```", start) - start);
}

TEST(RealMpi, TheDocumentedLineGivesEveryRankTheSecretUnderOnePin) {
  REQUIRE_PEER(kLibrary);
  REQUIRE_PEER(kVaultPeer);
  RealVault vault;
  vault.Put("secret/job", {{"NCCL_COMM_ID", "127.0.0.1:23456"}, {"UCX_TLS", "tcp"}});
  const TempDir folder;
  for (const std::string& script :
       {folder.Write("agent", kAgent), folder.Write("train", RankScript())}) {
    std::filesystem::permissions(script, std::filesystem::perms::owner_all);
  }
  folder.Write("hosts", "first slots=2\nsecond slots=2\n");
  const Env env =
      With(vault.ClientEnv(vault.root_token()), {{"NCCL_ENV_VAULT_PATH", "secret/job"},
                                                 {"NCCL_CONF_FILE", "/dev/null"},
                                                 {"PATH", BUILD_DIR "/bin:/usr/bin:/bin"},
                                                 {"TMPDIR", folder.path()},
                                                 {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                                                 {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                                                 {"OMPI_MCA_plm", "rsh"},
                                                 {"OMPI_MCA_plm_rsh_agent", folder.Path("agent")},
                                                 {"OMPI_MCA_plm_rsh_no_tree_spawn", "1"},
                                                 {"OMPI_MCA_oob_tcp_if_include", "lo"},
                                                 {"OMPI_MCA_if_base_do_not_resolve", "1"},
                                                 {"OMPI_MCA_hwloc_base_binding_policy", "none"},
                                                 {"OMPI_MCA_rtc", "^hwloc"}});
  const auto run = [&](const std::string& lines) {
    const Finished job = RunProcess({"bash", "-c", "cd \"$0\"\n" + lines, folder.path()}, env);
    EXPECT_EQ(job.status, 0) << job.err;
    return job.out;
  };

  const std::string rank = ":23456 tcp secret/job@1\n";
  EXPECT_EQ(run(DocumentedLines()), rank + rank + rank + rank);
  // This shows that the agent does lose the environment.
  EXPECT_EQ(run("nccl-vault exec -- mpirun --hostfile hosts ./train"), "  \n  \n  \n  \n");
}

}  // namespace
}  // namespace test_support
