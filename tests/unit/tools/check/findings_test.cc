#include "tools/check/findings.h"

#include "support/fakes.h"

namespace env_vault {
namespace {

std::vector<Finding> FindingsIn(const Resolved& job) {
  return FindProblems(job.snapshot, job->answers, job.settings, {});
}

std::vector<Finding> FindingsFor(const std::string& name, const std::string& value,
                                 const Env& env) {
  return FindingsIn(Resolved(SnapshotOf({{{name, value}}}), env));
}

// The codes, separated by spaces.
std::string Codes(const std::string& name, const std::string& value, const Env& env = {}) {
  std::string codes;
  for (const Finding& finding : FindingsFor(name, value, env)) {
    codes.append(codes.empty() ? "" : " ").append(finding.code);
  }
  return codes;
}

std::string Advice(const std::string& name) { return FindingsFor(name, "1", {}).at(0).message; }

TEST(Findings, AnUnknownName) {
  EXPECT_EQ(Codes("NCCL_IB_TIMOUT", "22"), "unknown-name");
  EXPECT_THAT(Advice("NCCL_IB_TIMOUT"), HasSubstr("nearest is NCCL_IB_TIMEOUT"));
  EXPECT_THAT(Advice("nccl_algo"), HasSubstr("nearest is NCCL_ALGO"));
  EXPECT_EQ(Codes("NCCL_IB_TIMOUT", "22", {{"NCCL_ENV_VAULT_EXPORT", "NCCL_IB_*"}}),
            "unknown-name");
  EXPECT_EQ(Codes("NCCL_IB_TIMEOUT", "22"), "");
  EXPECT_EQ(Codes("NCCL_OURS", "1", {{"NCCL_ENV_VAULT_EXPORT", "NCCL_OURS"}}), "");
}

TEST(Findings, CoverTheEntriesOfOtherNodesButNotShadowedOnes) {
  EXPECT_EQ(Codes("NCCL_PROTO@tag:other", "Simpel"), "bad-value");
  EXPECT_EQ(Codes("NCCL_PROTO@tags:other", "LL"), "bad-condition");
  const Snapshot snapshot = SnapshotOf({{{"NCCL_PROTO", "LL"}}, {{"NCCL_PROTO", "Simpel"}}});
  EXPECT_THAT(FindingsIn(Resolved(snapshot)), IsEmpty());
}

TEST(Findings, AMisreadInteger) {
  for (const char* value :
       {"8M", "010", "08", "true", "8.388608e+06", "1,000", "0x", "9223372036854775808"}) {
    EXPECT_EQ(Codes("NCCL_BUFFSIZE", value), "misread-integer") << value;
  }
  EXPECT_EQ(Codes("NCCL_P2P_DISABLE", "true"), "misread-integer");
  for (const char* value : {"8388608", "0", "-1", "+1", "07", "0x7fff", ""}) {
    EXPECT_EQ(Codes("NCCL_BUFFSIZE", value), "") << value;
  }
  EXPECT_EQ(Codes("NCCL_NET_GDR_LEVEL", "PHB"), "");
}

TEST(Findings, StrayCharacters) {
  for (const char* value :
       {"\"Ring\"", "'Ring'", "Ring\"", " Ring", "Ring\n", "Ring\r", "\u201cRing\u201d"}) {
    EXPECT_EQ(Codes("NCCL_ALGO", value), "stray-characters") << value;
  }
  EXPECT_EQ(Codes("NCCL_IB_TIMEOUT", "22\n"), "stray-characters");
  EXPECT_EQ(Codes("NCCL_IB_TIMEOUT", "\"22\""), "stray-characters misread-integer");
  EXPECT_EQ(Codes("NCCL_ALGO ", "Ring"), "unknown-name stray-characters");
  for (const char* value : {"AWS Libfabric", "it's", "key=\"a b\"", "BEGIN\nkey\nEND\n"}) {
    EXPECT_EQ(Codes("MY_KEY", value), "never-asked") << value;
  }
}

TEST(Findings, AParameterThatIsFixedTooEarly) {
  EXPECT_EQ(Codes("NCCL_DEBUG", "INFO"), "");
  EXPECT_EQ(Codes("NCCL_DEBUG", "INFO", {{"NCCL_ENV_VAULT_EXPORT", "none"}}), "too-early");
  EXPECT_EQ(Codes("NCCL_DEBUG", "INFO", {{"NCCL_DEBUG", "WARN"}}), "");
  EXPECT_EQ(Codes("NCCL_DEBUG", "INFO", {{"NCCL_DEBUG", "INFO"}}), "");
}

TEST(Findings, ANameThatNcclNeverAsksFor) {
  const Env exporting = {{"NCCL_ENV_VAULT_EXPORT", "FI_*,TORCH_*,MY_*"}};
  EXPECT_EQ(Codes("FI_PROVIDER", "efa", {{"NCCL_ENV_VAULT_EXPORT", "none"}}), "never-asked");
  EXPECT_THAT(Advice("OMPI_MCA_pml"), HasSubstr("nccl-vault exec"));
  EXPECT_THAT(Advice("MY_KEY"), HasSubstr("get.h"));
  EXPECT_EQ(Codes("TORCH_NCCL_BLOCKING_WAIT", "1", exporting), "never-asked");
  EXPECT_EQ(Codes("FI_PROVIDER", "efa"), "");
  EXPECT_EQ(Codes("MY_KEY", "1", exporting), "");
  EXPECT_EQ(Codes("UCX_TLS", "rc"), "");
  EXPECT_EQ(Codes("OMPI_MCA_pml", "ucx", {{"OMPI_MCA_pml", "ucx"}}), "");
}

TEST(Findings, ANodeWhoseGpuOrProductMatchesNoCondition) {
  const Snapshot secret = SnapshotOf({{{"NCCL_IB_HCA@gpu:*H100*", "a"},
                                       {"NCCL_IB_TC@gpu:*A100*@tag:roce", "1"},
                                       {"NCCL_IB_SL@product:DGX*@host:other", "1"}}});
  const auto unmatched = [&](const std::vector<std::string>& gpu, const std::string& product) {
    std::string lines;
    for (const Finding& finding :
         FindUnmatchedFacts(secret, {{Fact::kGpu, gpu}, {Fact::kProduct, {product}}}))
      lines += finding.name + " ";
    return lines;
  };
  EXPECT_EQ(unmatched({"NVIDIA A100"}, "DGX A100"), "");
  EXPECT_EQ(unmatched({"NVIDIA B200"}, "DGX B200"), "gpu ");
  EXPECT_EQ(unmatched({}, "PowerEdge"), "product ");
}

TEST(Findings, AnEntryThatOverridesTheEnvironment) {
  EXPECT_EQ(Codes("NCCL_ALGO", "Ring", {{"NCCL_ALGO", "Tree"}}), "overrides-environment");
  EXPECT_EQ(Codes("NCCL_ALGO", "Ring", {{"NCCL_ALGO", "Ring"}}), "");
  EXPECT_EQ(
      Codes("NCCL_ALGO", "Ring", {{"NCCL_ALGO", "Tree"}, {"NCCL_ENV_VAULT_PRECEDENCE", "env"}}),
      "");
}

TEST(Findings, OneOfThePluginsOwnSettings) {
  for (const char* name :
       {"VAULT_TOKEN", "NCCL_ENV_VAULT_PATH", "NCCL_ENV_PLUGIN", "NCCL_CONF_FILE"}) {
    EXPECT_EQ(Codes(name, "1"), "own-setting") << name;
  }
  EXPECT_EQ(Codes("MY_VAULT_KEY", "1"), "never-asked");
}

TEST(Findings, AVendorsProfileNeedsNoOption) {
  const Env profile = {{"NCCL_FASTRAK_NUM_FLOWS", "2"},
                       {"NCCL_GPUDIRECTTCPX_CTRL_DEV", "eth0"},
                       {"NCCL_TUNER_CONFIG_PATH", "/opt/tuner.textproto"},
                       {"NCCL_PLUGIN_P2P", "ucx"},
                       {"OFI_NCCL_PROTOCOL", "RDMA"},
                       {"NCCL_IB_HCA", "=mlx5_0:1,mlx5_1:1"},
                       {"NCCL_SOCKET_IFNAME", "^lo,docker"},
                       {"NCCL_IB_PKEY", "0x8001"},
                       {"NCCL_NET_PLUGIN", ""}};
  for (const auto& [name, value] : profile) EXPECT_EQ(Codes(name, value), "") << name;
}

}  // namespace
}  // namespace env_vault
