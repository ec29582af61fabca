#include "tools/edit/lint/linter.h"

#include "base/text.h"
#include "secret/parameters.h"
#include "support/fakes.h"

namespace env_vault {
namespace {

// Gives a line for each finding.
std::string Lint(const Env& entries, const Audience& audience = {}) {
  const Snapshot snapshot = SnapshotOf({entries});
  const Payload& payload = snapshot.layers.front().payload;
  std::string lines;
  const Linter linter(payload, audience);
  for (const Entry& entry : payload.entries()) {
    for (const Finding& finding : linter.Examine(entry)) lines += Describe(finding) + "\n";
  }
  return lines;
}

MATCHER_P(HasOnly, code, "") {
  return arg.ends_with(Concat(" [", code, "]\n")) && std::ranges::count(arg, '\n') == 1;
}

struct Values {
  std::string name;
  std::vector<std::string> good;
  std::vector<std::string> bad;
};

void ExpectRules(const std::vector<Values>& rules, const char* code) {
  for (const auto& [name, good, bad] : rules) {
    for (const std::string& value : good) EXPECT_EQ(Lint({{"NCCL_" + name, value}}), "") << value;
    for (const std::string& value : bad)
      EXPECT_THAT(Lint({{"NCCL_" + name, value}}), HasOnly(code)) << name << "=" << value;
  }
}

TEST(Lint, AValueWithACommentOrAnotherSettingInIt) {
  ExpectRules({{"TOPO_FILE",
                {"/etc/a#1.xml", "/NCCL_1/a=b.xml"},
                {"/etc/topo.xmlNCCL_ALGO=Tree", "/etc/topo.xml # ours"}},
               {"NET", {}, {"IBNCCL_SOCKET_IFNAME==eth0", "IB\t#fast"}},
               {"IB_HCA", {}, {"mlx5_0#fast"}}},
              "bad-value");
  EXPECT_THAT(Lint({{"UCX_RC_MLX5_TM_ENABLE", "y # note"}}), HasOnly("bad-value"));
  EXPECT_EQ(Lint({{"MY_KEY", "a #1"}, {"XLA_FLAGS", " --xla_dump_to=a"}}), "");
}

TEST(Lint, NcclUsesTheFirstOfSeveralRanges) {
  EXPECT_THAT(Lint({{"NCCL_IB_ADDR_RANGE", "10.1.0.0/16,10.2.0.0/16"}}),
              AllOf(HasOnly("bad-value"), HasSubstr("only the first range")));
  EXPECT_THAT(Lint({{"NCCL_IB_ADDR_RANGE", "10.1.0.0,10.2.0.0"}}), HasSubstr("ignores it"));
}

TEST(Lint, EachGrammar) {
  const std::string adapters = Join(std::vector<std::string>(32, "mlx5_0"), ",");
  ExpectRules(
      {{"ALGO",
        {"", "Tree", "ring,NVLSTREE", "^PAT", "ring;AllReduce:^tree,nvls;", "reduce:ring", "Ring,"},
        {"Tree, Ring", "CollNet", "Ring,^Tree", "Ring;Tree", "alltoall:ring", "allreduce:", "Rings",
         "0"}},
       {"PROTO",
        {"LL,ll128", "^LL128;allreduce:LL128"},
        {"Simpel", "LL256", "LL LL128", "^LL,ll128,Simple", "Ring"}},
       {"SOCKET_IFNAME",
        {"eth0", "^lo,docker", "^=lo", "=eth0,eth1", "bond0.12", "en"},
        {"e", "^lo,^docker", "eth0, eth1", "=^lo", "eth*", "eth[01]", "{{iface}}", "eth0;eth1"}},
       {"IB_HCA",
        {"mlx5", "=mlx5_0:1,mlx5_1:1:0:2", "^=bnxt_re0", "=mlx5_1,mlx5_10", "mlx5_1:1,mlx5_1:2",
         "mlx5_2,mlx5_10", adapters},
        {"mlx5_0:a", "^mlx5_10,mlx5_1:1", "mlx5_0 mlx5_1", "=mlx5_0,=mlx5_1", "mlx5_*", "${HCA}",
         "mlx5_{0,1}", adapters + ",one"}},
       {"OOB_NET_IFNAME", {"mlx5_0"}, {"mlx5_0,^a"}},
       {"NET_GDR_LEVEL", {"PHB", "C2C", "5"}, {"PBH", "pix", "NODE", "-1", "XGMI"}},
       {"P2P_LEVEL", {"NVL"}, {"NVLINK"}},
       {"NET", {"IB", "AWS Libfabric"}, {"", "IB,Socket", "{{ net }}", "I\x1b[2JB"}},
       {"NET_PLUGIN", {"", "none", "ofi,/opt/a b/net.so"}, {"$HPCX/net.so", "a,~/b", "a, b"}},
       {"TUNER_PLUGIN", {"a", "/opt/libtuner.so"}, {"a,b", "{{ tuner }}"}},
       {"SOCKET_FAMILY", {"AF_INET6"}, {"ipv4", "af_inet"}},
       {"IB_ADDR_FAMILY", {"AF_INET"}, {"INET6"}},
       {"IB_ADDR_RANGE",
        {"10.0.255.0/32", "fe80::/64"},
        {"10.0.0.0", "10.0.0.0/33", "10.0.256.0/24", "::1/129"}},
       {"TOPO_FILE", {"", "/a~/{b}.xml"}, {"~/a.xml", "/a/$B", "/{{ a }}"}},
       {"GRAPH_FILE", {"a.xml"}, {""}},
       {"DEBUG_FILE", {"/log/%h.%p"}, {"/log/${USER}"}},
       {"DEBUG", {"info", "ATTN"}, {"DEBUG", "1"}},
       {"DEBUG_SUBSYS", {"init, NET", "^ALLOC_HOST"}, {"INIT,NETWORK", "INIT NET"}},
       {"COMM_ID",
        {"head:2345", "[::1]:2345"},
        {"", "head", "::1:2345", "$HEAD:2345", "head:65536"}},
       {"RAS_ADDR", {"", "0.0.0.0:28028"}, {"28028"}},
       {"NETDEVS_POLICY", {"max:2", "AUTO"}, {"MAX:0", "MAX"}},
       {"CTA_POLICY", {"2", "zero|default"}, {"3", "10", "ZERO,DEFAULT"}},
       {"NET_MERGE_LEVEL", {"PORT"}, {"port", "NVL"}},
       {"NET_MERGE_POLICY", {"rail"}, {"RAILS"}},
       {"NET_FORCE_MERGE", {"mlx5_0,mlx5_1;mlx5_2"}, {"mlx5_0, mlx5_1"}},
       {"LAUNCH_MODE", {"group"}, {"SERIAL"}},
       {"CHECK_MODE", {"debug_local"}, {"DEBUG"}},
       {"PROXY_CPUSET", {"0,7"}, {"0-7"}},
       {"THREAD_THRESHOLDS", {"-2 -2 8 8 8 8"}, {"8,8", "1 2 3 4 5 6 7"}},
       {"SOCKET_MAGIC",
        {"0xFFFFFFFFFFFFFFFF", "12"},
        {"0x1FFFFFFFFFFFFFFFF", "19999999999999999999", "ab"}},
       {"RAS_TIMEOUT_FACTOR", {"2", "1.5"}, {"2x"}},
       {"HOSTID", {}, {"a"}},
       {"HOSTID@host:gpu*", {}, {"a"}},
       {"IBVERBS_LIB", {"a"}, {"a\nb"}},
       {"HOSTID@host:gpu1", {"a"}, {}}},
      "bad-value");
}

TEST(Lint, ValuesThatDependOnOtherEntries) {
  EXPECT_THAT(Lint({{"NCCL_IB_ADDR_FAMILY", "AF_INET6"}, {"NCCL_IB_ADDR_RANGE", "10.0.0.0/8"}}),
              HasOnly("bad-value"));
  EXPECT_EQ(Lint({{"NCCL_IB_ADDR_FAMILY", "AF_INET6"}, {"NCCL_IB_ADDR_RANGE", "fd00::/8"}}), "");
  EXPECT_THAT(Lint({{"HSA_A", "1"}, {"NCCL_DEBUG_SUBSYS", "INIT,NTE"}}), HasOnly("bad-value"));
  EXPECT_EQ(Lint({{"HSA_A", "1"}, {"NCCL_DEBUG_SUBSYS", "INIT,VERBS"}}), "");
}

TEST(Lint, EachKindOfRange) {
  ExpectRules({{"IB_TIMEOUT", {"0", "31", "0x1f", ""}, {"-1", "32"}},
               {"IB_RETRY_CNT", {"7"}, {"13"}},
               {"IB_SL@tag:a", {"-1", "15"}, {"-2", "16"}},
               {"NTHREADS", {"64", "512"}, {"32", "100", "544"}},
               {"MAX_NCHANNELS", {"1", "64"}, {"0", "65"}},
               {"SOCKET_NTHREADS", {"16"}, {"17"}},
               {"P2P_DISABLE", {"1"}, {"2"}},
               {"IB_DISABLE", {"0"}, {"-1"}}},
              "out-of-range");
  EXPECT_THAT(Lint({{"NCCL_SOCKET_NTHREADS@tag:a", "8"}, {"NCCL_NSOCKS_PERTHREAD", "9"}}),
              HasOnly("out-of-range"));
  EXPECT_EQ(Lint({{"NCCL_SOCKET_NTHREADS", "8"}, {"NCCL_NSOCKS_PERTHREAD", "8"}}), "");
  EXPECT_THAT(Lint({{"NCCL_MIN_CTAS", "9"}, {"NCCL_MAX_CTAS@tag:a", "8"}}),
              HasOnly("out-of-range"));
  EXPECT_EQ(
      Lint({{"NCCL_MAX_CTAS", "8"}, {"NCCL_MAX_CTAS@tag:a", "9"}, {"NCCL_MIN_CTAS@tag:a", "9"}}),
      "");
  EXPECT_THAT(Lint({{"RCCL_MSCCL_ENABLE", "true"}}), HasOnly("misread-integer"));
  EXPECT_EQ(Lint({{"NCCL_MIN_NCHANNELS", "112"}}, {{Library::kRccl}}), "");
  EXPECT_THAT(Lint({{"NCCL_MIN_NCHANNELS", "112"}, {"HSA_A", "1"}}, {{Library::kNccl}}),
              HasOnly("out-of-range"));
}

TEST(Lint, EveryRuleOfTheTableExistsAndQuotesNoValue) {
  for (const Parameter& parameter : Parameters()) {
    if (parameter.value_rule.empty()) continue;
    const bool is_integer = parameter.reader == Reader::kNcclInteger;
    EXPECT_THAT(Lint({{std::string(parameter.name), is_integer ? "-98765" : "$98765, *"}}),
                AllOf(HasOnly(is_integer ? "out-of-range" : "bad-value"), HasSubstr(", so "),
                      HasSubstr("; write "), Not(HasSubstr("98765"))));
  }
}

TEST(Lint, SuggestsOnlyACloseName) {
  for (const char* name : {"CCL_IB_TIMEOUT", "NCLL_IB_TIMEOUT", "NNCL_IB_TIMEOTU",
                           "RCCL_IB_TIMEOUT", "nccl_ib_timeout", "NCCL_IBTIMEOUT@tag:a"})
    EXPECT_THAT(Lint({{name, "1"}}),
                AllOf(HasOnly("unknown-name"), HasSubstr("nearest is NCCL_IB_TIMEOUT ")))
        << name;
  for (const char* name : {"NCCL_DIR", "NCCL_NIC", "NCCL_P2P", "NCCL_HOME"})
    EXPECT_THAT(Lint({{name, "1"}}), AllOf(HasOnly("unknown-name"), Not(HasSubstr("nearest"))))
        << name;
  for (const char* name : {"GLOO_SOCKET_IFNAME", "CCL_WORKER_COUNT", "RCCL_BRAND_NEW", "MY_KEY",
                           "NCCL_INSPECTOR_ENABLE", "NCCL_ENV_PLUGIN"})
    EXPECT_EQ(Lint({{name, "1"}}), "");
  EXPECT_THAT(Lint({{"NCCL_ENV_LOCK", "A"}}), HasSubstr("nearest is NCCL_ENV_LOCKED"));
  EXPECT_THAT(Lint({{"NCCL_ENV_LOCKED", "NCCL_IB_*,NCCL_PORTO"}}),
              HasSubstr("nearest is NCCL_PROTO"));
  EXPECT_EQ(Lint({{"NCCL_ENV_LOCKED", "NCCL_IB_*,NCCL_PROTO,NCCL_VERSION\n"}}), "");
}

TEST(Lint, GoesByTheLibrarysNames) {
  const Audience old{{Library::kNccl, 22903}, {"NCCL_DEBUG", "NCCL_BRAND_NEW"}};
  EXPECT_EQ(Lint({{"NCCL_BRAND_NEW", "1"},
                  {"NCCL_CFT_ENABLE@nccl:2.32+", "1"},
                  {"NCCL_TUNER_CONFIG_FILE", "/read/by/a/tuner"},
                  {"UCX_TLS", "rc"}},
                 old),
            "");
  EXPECT_THAT(Lint({{"NCCL_CFT_ENABLE@nccl:2.29+", "1"}}, old),
              HasSubstr("not a parameter of NCCL 2.29.3"));
  EXPECT_THAT(Lint({{"NCCL_BRAND_NWE", "1"}}, old), HasSubstr("nearest is NCCL_BRAND_NEW"));
  EXPECT_THAT(Lint({{"NCCL_CFT_ENABEL", "1"}}, old), Not(HasSubstr("nearest")));
}

TEST(Lint, ConditionsThatCannotHold) {
  for (const std::string suffix : {"@gpus:H100",
                                   "@gpu",
                                   "@gpu:",
                                   "@GPU:a",
                                   "@tag:a@",
                                   "@host:a.example",
                                   "@nccl:>=2.30",
                                   "@nccl:2.x",
                                   "@nccl:2.*+",
                                   "@nccl:2@rccl:2",
                                   "@tag: a",
                                   "@host:gpu[001-016]",
                                   "@host:a@host:b",
                                   "@arch:amd64",
                                   "@arch:arm*",
                                   "@gpu:A100*",
                                   "@gpu:NVIDIA A100",
                                   "@gpu:*H100*|*H200*",
                                   "@tag:{a,b}",
                                   "@host:a[1-2]b[10,12]",
                                   "@host:a b",
                                   "@host:gpu[1-4"})
    EXPECT_THAT(Lint({{"NCCL_IB_SL" + suffix, "1"}}), HasOnly("bad-condition")) << suffix;
  for (const std::string suffix :
       {"@gpu:*H100*", "@gpu:NVIDIA H200", "@gpu:X9000", "@arch:x86*", "@host:r[1-2]n[0-9][1,3]",
        "@host:a*", "@host:gpu0[1-9]", "@host:a@host:a*", "@tag:a@tag:b", "@nccl:2.30+", "@rccl:*",
        "@nccl:2.3[01].*"})
    EXPECT_EQ(Lint({{"NCCL_IB_SL" + suffix, "1"}}), "");
  EXPECT_EQ(Lint({{"key@example.org", "1"}}), "");
}

TEST(Lint, Ties) {
  const auto lint = [](const std::string& one, const std::string& other, const char* value = "2") {
    return Lint({{"NCCL_IB_SL" + one, "1"}, {"NCCL_IB_SL" + other, value}});
  };
  for (const auto& [one, other] : Env{{"@gpu:nvidia h200", "@gpu:NVIDIA H200"},
                                      {"@tag:a@tag:b@tag:c@tag:d", "@tag:d@tag:c@tag:b@tag:A"},
                                      {"@tag:a@arch:x86_64", "@arch:x86_64@tag:a"},
                                      {"@tag:partition.a", "@tag:account.b"},
                                      {"@nccl:2.30", "@nccl:2.30.*"},
                                      {"@nccl:2.3?.*", "@nccl:*.7"},
                                      {"@host:rack1-*", "@host:*-gpu"},
                                      {"@host:*a*", "@host:*ab*"},
                                      {"@product:DGX*", "@product:DGX*H100"},
                                      {"@gpu:*X900*", "@gpu:*X900*HBM3"},
                                      {"@gpu:*B200*", "@gpu:*GB200*"}}) {
    EXPECT_THAT(lint(one, other), HasOnly("bad-condition")) << one;
    EXPECT_EQ(lint(one, other, "1"), "");
  }
  for (const auto& [one, other] : Env{{"@gpu:*H100*", "@gpu:*H200*"},
                                      {"@gpu:*", "@gpu:NVIDIA H200"},
                                      {"@gpu:*X900*", "@gpu:*Y900*"},
                                      {"@host:*h100*", "@host:*a100*"},
                                      {"@host:gpu0[1-4]", "@host:gpu0[5-9]"},
                                      {"@tag:a", "@tag:b"},
                                      {"@nccl:2.30+", "@nccl:2.28+"},
                                      {"", "@arch:*"}})
    EXPECT_EQ(lint(one, other), "") << one;

  // A stronger entry settles it only where that applies.
  const Env tied = {{"NCCL_IB_SL@host:n[1-3]", "1"},
                    {"NCCL_IB_SL@host:n[2-4]", "2"},
                    {"NCCL_IB_SL@host:n2", "3"}};
  EXPECT_THAT(Lint(tied), HasSubstr("on a node with host:n3:"));
  EXPECT_EQ(Lint(With(tied, {{"NCCL_IB_SL@host:n3", "3"}})), "");
}

TEST(Lint, EntriesThatCancelEachOtherOnSomeNode) {
  for (const Env& entries :
       std::vector<Env>{{{"NCCL_NET", "ib"}, {"NCCL_IB_DISABLE@gpu:*L40S*", "0x1"}},
                        {{"NCCL_NET@gpu:*H100*", "IB"}, {"NCCL_IB_DISABLE@arch:x86_64", "1"}},
                        {{"NCCL_NET@tag:roce", "AWS Libfabric"}, {"NCCL_NET_PLUGIN", "none"}},
                        {{"NCCL_P2P_DISABLE", "1"}, {"NCCL_P2P_LEVEL", "NVL"}},
                        {{"NCCL_NVLS_ENABLE", "0"}, {"NCCL_ALGO", "NVLSTree,NVLS"}},
                        {{"NCCL_MIN_NCHANNELS", "16"}, {"NCCL_MAX_NRINGS@nccl:2.30+", "8"}},
                        {{"NCCL_MAX_NCHANNELS", "16"}, {"NCCL_MAX_NRINGS", "8"}},
                        {{"NCCL_MIN_P2P_NCHANNELS", "9"}, {"NCCL_MAX_P2P_NCHANNELS", "8"}}})
    EXPECT_THAT(Lint(entries), HasOnly("conflict")) << entries.begin()->first;
  for (const Env& entries : std::vector<Env>{
           {{"NCCL_NET", "IB"}, {"NCCL_IB_DISABLE", "0"}},
           {{"NCCL_NET", "IB"}, {"NCCL_NET@tag:eth", "Socket"}, {"NCCL_IB_DISABLE@tag:eth", "1"}},
           {{"NCCL_NET@gpu:*H100*", "IB"}, {"NCCL_IB_DISABLE@gpu:*L40S*", "1"}},
           {{"NCCL_NET@tag:ib", "IB"}, {"NCCL_IB_DISABLE@tag:eth", "1"}},
           {{"NCCL_NET@nccl:2.30+", "IB"}, {"NCCL_IB_DISABLE@nccl:2.29", "1"}},
           {{"NCCL_NET@nccl:*", "IB"}, {"NCCL_IB_DISABLE@rccl:*", "1"}},
           {{"NCCL_MNNVL_ENABLE@gpu:*GB200*", "1"}, {"NCCL_CUMEM_ENABLE@arch:x86_64", "0"}},
           {{"NCCL_NET", "Socket"}, {"NCCL_NET_PLUGIN", "none"}},
           {{"NCCL_NVLS_ENABLE", "0"}, {"NCCL_ALGO", "NVLS,Ring"}},
           {{"NCCL_MIN_NCHANNELS", "8"}, {"NCCL_MAX_NCHANNELS", "8"}}})
    EXPECT_EQ(Lint(entries), "");
}

TEST(Lint, NearMissesOfOtherReadersNames) {
  for (const char* name : {"UCX_NET_DEVICE", "UXC_TLS", "FI_EFA_FORK_SAVE", "fi_provider",
                           "GLOO_SOCKET_IFNAMES", "FI_EFA_USE_DEVICE_RMDA"})
    EXPECT_THAT(Lint({{name, "1"}}), AllOf(HasOnly("unknown-name"), HasSubstr("nearest"))) << name;
  for (const char* name :
       {"UCC_TLS", "UCX_RC_GID_INDEX", "FI_CXI_DEFAULT_RX_SIZE", "OMPI_MCA_mtl", "OMPI_MCA_plm",
        "FI_LOG_PROV", "PYTORCH_HIP_ALLOC_CONF", "TP_SOCKET_IFNAME"})
    EXPECT_EQ(Lint({{name, "1"}}), "");
}

TEST(Lint, ATemplateThatWasNotFilledIn) {
  EXPECT_EQ(Lint({{"MY_TEXT", "{{a}}"}}), "");
  for (const auto& [name, value] :
       Env{{"MY_KEY", "<no value>"}, {"NCCL_IB_TC", "<no value>"}, {"UCX_TLS", "{{ .tls }}"}})
    EXPECT_THAT(Lint({{name, value}}), AllOf(HasOnly("bad-value"), HasSubstr("template")));
}

TEST(Lint, AParameterThatSplitsRanks) {
  EXPECT_THAT(Lint({{"NCCL_PROTO@tag:a@host:gpu1", "LL"}}), HasOnly("splits-ranks"));
  EXPECT_EQ(Lint({{"NCCL_PROTO@tag:a", "LL"}, {"NCCL_IB_HCA@host:gpu1", "mlx5"}}), "");
}

}  // namespace
}  // namespace env_vault
