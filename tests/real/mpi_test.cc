// Runs the line of docs/launchers.md under Open MPI and MPICH, on two "hosts" that are both this
// one.

#include "real/launch_fixture.h"

namespace test_support {
namespace {

using testing::HasSubstr;
using testing::Not;

// Like ssh, it passes on no environment. Each host gets a folder for Open MPI's own files.
constexpr char kAgent[] = R"(#!/bin/sh
folder=${0%/*}/$1
mkdir -p "$folder"
shift
exec env -i PATH="$PATH" HOME="${0%/*}" TMPDIR="$folder" sh -c "$*"
)";

class RealMpi : public RealLaunch {
 protected:
  // The shell must be left with nothing for the next job to find.
  Finished RunTheLine(const Env& env) const {
    return RunProcess(
        Bash(DocumentedLine("docs/launchers.md", "nccl-vault exec --plugin -- mpirun") +
             " && ! env | grep -e PINNED -e HANDOVER"),
        JobEnv(env));
  }
};

TEST_F(RealMpi, OpenMpiGivesEveryRankOneVersionAndNoToken) {
  vault_->Put("secret/job", {{"UCX_TLS", "tcp"}});
  PutPort(23456);
  const std::string nodes_token = vault_->CreateToken({.readable = {"secret/data/*"}});
  dir_.Write(".vault-token", nodes_token);
  WriteProgram("agent", kAgent);
  WriteProgram("train",
               "#!/bin/sh\nenv >env.$$; tr '\\0' ' ' </proc/$PPID/cmdline >>env.$$\necho \"$(" +
                   NcclRank() +
                   " | grep -o :23456) $UCX_TLS $NCCL_ENV_VAULT_PINNED $NCCL_IB_SL\"\n");
  dir_.Write("hosts", "first slots=2\nsecond slots=2\n");
  const Env env = {{"VAULT_TOKEN", vault_->root_token()},
                   {"NCCL_ENV_VAULT_PATH", "secret/job,secret/nccl"},
                   {"NCCL_IB_SL", "own"},
                   {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                   {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                   {"OMPI_MCA_plm", "rsh"},
                   {"OMPI_MCA_plm_rsh_agent", dir_.Path("agent")},
                   {"OMPI_MCA_plm_rsh_no_tree_spawn", "1"},
                   {"OMPI_MCA_oob_tcp_if_include", "lo"},
                   {"OMPI_MCA_if_base_do_not_resolve", "1"},
                   {"OMPI_MCA_hwloc_base_binding_policy", "none"},
                   {"OMPI_MCA_rtc", "^hwloc"}};
  vault_->MarkAuditLog();
  const Finished job = RunTheLine(env);
  EXPECT_EQ(job.status, 0) << job.err;
  EXPECT_EQ(Count(job.out, ":23456 tcp secret/job@1,secret/nccl@2 own\n"), 4) << job.out << job.err;
  // The two hosts share this machine's folder, and so one read.
  EXPECT_EQ(std::ranges::count(vault_->AuditedRequests(), kRead), 2);
  EXPECT_THAT(RunProcess(Bash("cat env.* .local/state/nccl-vault/*")).out,
              testing::AllOf(HasSubstr("OMPI_COMM_WORLD_RANK=3"), Not(HasSubstr(nodes_token)),
                             Not(HasSubstr(vault_->root_token()))));
}

TEST_F(RealMpi, UnderMpichLibfabricSeesItsEntries) {
  REQUIRE_PEER("mpich/bin/mpirun");
  PutPort(23456, {{"FI_PROVIDER", "sockets"},
                  {"FI_LOG_LEVEL", "info"},
                  {"FI_LOG_PROV", "core"},
                  {"FI_SOCKETS_IFACE", "lo"},
                  {"MPIR_CVAR_CH4_NETMOD", "ofi"}});
  WriteProgram("bin/mpirun", "#!/bin/sh\nexec '" + PeerPath("mpich/bin/mpirun") +
                                 "' -launcher fork -iface lo \"$@\"\n");
  WriteProgram("train", "#!/bin/sh\nexec " BUILD_DIR "/bin/mpi-host '" +
                            PeerPath("mpich/lib/libmpi.so") + "' " + NcclRank());
  dir_.Write("hosts", "127.0.0.1:2\n127.0.0.2:2\n");
  dir_.Write(".vault-token", vault_->root_token());
  vault_->MarkAuditLog();
  const Finished job = RunTheLine({});
  EXPECT_EQ(job.status, 0) << job.err;
  EXPECT_EQ(Count(job.out, "address 127.0.0.1:23456\n"), 4) << job.out;
  EXPECT_GE(Count(job.err, "read string var provider=sockets"), 4) << job.err;
  EXPECT_THAT(vault_->AuditedRequests(), testing::ElementsAre(kRead));

  // A rerun with an inherited RANK, and then one that loses a rank.
  const auto explain = [&] { return RunProcess(Bash("nccl-vault explain"), JobEnv({})).out; };
  EXPECT_EQ(RunTheLine({{"RANK", "0"}, {"WORLD_SIZE", "2"}, {"NCCL_PROTO", "LL"}}).status, 0);
  EXPECT_THAT(explain(),
              HasSubstr("ok: a job with no name: the ranks agree in each of its 2 runs"));
  WriteProgram("train", "#!/bin/sh\n[ $PMI_RANK = 1 ] || exec " + NcclRank());
  RunTheLine({});
  EXPECT_THAT(explain(), HasSubstr("FAULT: a job with no name: in run 3, rank 1 left no record"));
}

}  // namespace
}  // namespace test_support
