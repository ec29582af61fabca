// How `explain` compares values, within a run and between two jobs.

#include "cli/explain_fixture.h"

namespace test_support {
namespace {

class ExplainValues : public ExplainTest {
 protected:
  Finished Pair(const Env& first, const Env& second) const {
    const Env two = {{"WORLD_SIZE", "2"}};
    return Explain(Rank(0, With(two, first)) + Rank(1, With(two, second)));
  }
};

TEST_F(ExplainValues, EveryTuningNameMustAgreeUnlessItIsANodesOwn) {
  for (const std::string name :
       {"NCCL_MAX_NRINGS", "NCCL_MIN_NRINGS", "NCCL_CHUNK_SIZE", "NCCL_MIN_P2P_NCHANNELS",
        "NCCL_MAX_P2P_NCHANNELS", "NCCL_CUMEM_ENABLE", "FI_PROVIDER"})
    EXPECT_THAT(Pair({}, {{name, "4"}}), Says("FAULT", "rank 1 had another " + name));
  for (const std::string name : {"NCCL_IB_TIMEOUT", "NCCL_P2P_DISABLE", "UCX_TLS", "UCX_UNLISTED"})
    EXPECT_THAT(Pair({{name, "2"}}, {{name, "1"}}), Says("DIFFERS", "rank 1 had another " + name));
  for (const char* name :
       {"NCCL_SOCKET_IFNAME", "NCCL_DEBUG_SUBSYS", "NCCL_HOSTID", "NCCL_SOCKET_MAGIC",
        "CUDA_VISIBLE_DEVICES", "OMPI_MCA_orte_ess_node_rank", "MY_KEY"})
    EXPECT_THAT(Pair({}, {{name, "1"}}), Says("ok", "all 2 ranks agree")) << name;
  EXPECT_THAT(Rank(0, {{"UCX_UNLISTED", "marked"}}), Not(HasSubstr("marked")));
}

TEST_F(ExplainValues, AnUnknownNameOfNcclCounts) {
  const std::string name = "NCCL_OF_NEXT_YEAR";
  EXPECT_THAT(Pair({{name, "1"}}, {{name, "2"}}), Says("DIFFERS", "rank 1 had another " + name));
  EXPECT_THAT(Pair({{name, "marked"}}, {{name, "other"}}),
              Says("UNSURE", "cannot show whether " + name));
  const std::string two =
      AllRanks({{name, "marked"}}) + AllRanks({{"SLURM_JOB_ID", "8"}, {name, "other"}});
  EXPECT_THAT(two, Not(HasSubstr("marked")));
  EXPECT_EQ(Edited(Explain(two, {"--json", "--diff", "7", "8"}).out, ".not_compared"),
            "[\"" + name + "\"]\n");
}

TEST_F(ExplainValues, WhatAModuleOfNcclSetsLeavesAJobOk) {
  const Env module = {
      {"NCCL_HOME", "/opt/nccl"}, {"NCCL_ROOT", "/opt/nccl"}, {"NCCL_VERSION", "2.28.9"}};
  EXPECT_THAT(Pair(module, module), Says("ok", ""));
}

TEST_F(ExplainValues, WhatMvapichSetsForEachRankLeavesAJobOk) {
  EXPECT_THAT(Pair({{"MV2_COMM_WORLD_LOCAL_RANK", "0"}}, {{"MV2_COMM_WORLD_LOCAL_RANK", "1"}}),
              Says("ok", ""));
}

TEST_F(ExplainValues, TheRanksOfOneNodeMustAgreeOnHowTheyConnect) {
  for (const auto& [name, value] :
       Env{{"NCCL_P2P_DISABLE", "1"}, {"NCCL_SHM_DISABLE", "1"}, {"NCCL_P2P_LEVEL", "LOC"}}) {
    const std::string log = Rank(0) + Rank(1) + Rank(2, {{name, value}}) + Rank(3, {{name, value}});
    EXPECT_THAT(Explain(Edited(log, ".host = (.rank / 2 | floor | tostring)")),
                Says("DIFFERS", name));
    EXPECT_THAT(Explain(Edited(log, ".host = (.rank % 2 | tostring)")), Says("FAULT", name));
  }
}

TEST_F(ExplainValues, AreComparedByMeaning) {
  const std::tuple<const char*, const char*, const char*, const char*> cases[] = {
      // The third is the same as the second, and the fourth is not. Null is unset.
      {"NCCL_PROTO", "Simple", "simple", "LL"},
      {"NCCL_PROTO", "LL,Simple", "^ll128", nullptr},
      {"NCCL_PROTO", nullptr, "", "LL,LL128,Simple"},
      {"NCCL_BUFFSIZE", "4194304", "0x400000", "4M"},
      {"NCCL_BUFFSIZE", nullptr, "0x400000", "2097152"},
      {"NCCL_P2P_NET_CHUNKSIZE", nullptr, "131072", "524288"},
      {"NCCL_IB_DISABLE", nullptr, "0", "1"},
      {"NCCL_IB_DISABLE", "1", "2", "true"},
      {"NCCL_NET", "Socket", "socket", "IB"},
      {"NCCL_NET_PLUGIN", "none", "NONE", nullptr},
      {"NCCL_TUNER_PLUGIN", "/a", "/a", "/A"},
      {"FI_PROVIDER", "efa", "EFA", "tcp"},
      {"NCCL_NET_GDR_LEVEL", "PHB", "3", "phb"}};
  for (const auto& [name, value, same, other] : cases) {
    const auto with = [name = name](const char* text) {
      return text == nullptr ? Env() : Env{{name, text}};
    };
    EXPECT_THAT(Pair(with(value), with(same)), Says("ok", "")) << name;
    EXPECT_THAT(Pair(with(value), with(other)).out, HasSubstr(std::string("had another ") + name));
  }
  EXPECT_THAT(Pair({{"NCCL_MAX_NRINGS", "4"}}, {{"NCCL_MAX_NCHANNELS", "4"}}), Says("ok", ""));

  // RCCL has defaults of its own.
  const std::string log = Rank(0) + Rank(1) + Rank(2) + Rank(3, {{"NCCL_MAX_NCHANNELS", "64"}});
  EXPECT_THAT(Explain(log), Says("ok", ""));
  EXPECT_THAT(Explain(Edited(log, R"(.library = "rccl 2.30.4")")), Says("FAULT", "NCHANNELS"));
}

TEST_F(ExplainValues, RanksWithAnotherLibraryAreAFault) {
  EXPECT_THAT(
      Explain(Edited(AllRanks(), R"(if .rank == 0 then .library = "nccl 2.29.3" else . end)")),
      Faults("rank 0 had nccl 2.29.3"));
}

TEST_F(ExplainValues, APrivateValueIsComparedOrSaidToBeUnknown) {
  const Env unlisted = {{"UCX_UNLISTED", "a value"}};
  EXPECT_THAT(Pair(unlisted, unlisted),
              Prints(HasSubstr("records hide their values: UCX_UNLISTED\n")));

  // Only the entry that gave it tells.
  vault.Put("secret/nccl", {{"NCCL_NET", "a\nb"}, {"NCCL_NET@tag:odd", "a\nc"}});
  EXPECT_THAT(Pair({}, {}), Says("ok", ""));
  EXPECT_THAT(Pair({}, {{"NCCL_ENV_VAULT_FACTS", "tag:odd"}}),
              Says("UNSURE", "give it in one entry"));
}

TEST_F(ExplainValues, DiffListsOnlyWhatDiffersBetweenTwoJobs) {
  vault.Put("secret/nccl", {{"NCCL_ALGO", "Ring"}, {"NCCL_PROTO", "Simple"}, {"KEY", "marked"}});
  const auto job = [&](const char* name, const Env& changes) {
    return AllRanks(With({{"SLURM_JOB_ID", name}, {"NCCL_ENV_VAULT_FACTS", "gpu:H200"}}, changes));
  };
  std::string log = job("good", {}) + job("again", {{"NCCL_IB_DISABLE", "0"}});
  vault.Put("secret/nccl", {{"NCCL_ALGO", "ring"},
                            {"NCCL_PROTO@gpu:H100", "LL"},
                            {"KEY", "marked too"},
                            {"NEW_KEY", "marked"}});
  log += Edited(job("slow", {{"NCCL_ENV_VAULT_FACTS", "gpu:H100"}, {"NCCL_IB_DISABLE", "1"}}),
                R"(.library = "nccl 2.32.3")");

  EXPECT_THAT(Explain(log, {"--diff", "good", "again"}),
              Prints("nothing differs between job good and job again\n"));
  const Finished run = Command({"explain", "--diff", "good", "slow", "-"}, {}, log);
  EXPECT_EQ(run.status, 3);
  EXPECT_EQ(run.out, R"(                 job good                   job slow
secret           secret/nccl@2              secret/nccl@3
library          nccl 2.30.7                nccl 2.32.3
gpu              H200                       H100
NCCL_IB_DISABLE  (unset)                    1 from environment
NCCL_PROTO       Simple from secret/nccl@2  LL from secret/nccl@3 [gpu:H100]
NEW_KEY          (unset)                    ******** from secret/nccl@3
Not compared, since records hide their values: KEY
)");
  EXPECT_EQ(Edited(Explain(log, {"--diff", "good", "slow", "--json"}).out,
                   "[.differences[4], .not_compared]"),
            R"([{"name":"NCCL_PROTO","first":[{"value":"Simple","source":"secret/nccl@2"}],)"
            R"("second":[{"value":"LL","source":"secret/nccl@3"}]},["KEY"]])"
            "\n");
  EXPECT_THAT(Explain(log, {"--diff", "good", "none"}), FailsSaying("no record of job none"));
  EXPECT_EQ(Explain(log, {"--diff", "good"}).status, 2);
}

}  // namespace
}  // namespace test_support
