#include "launch/plan.h"

#include "launch/mpi.h"
#include "support/fakes.h"

namespace env_vault {
namespace {

using testing::Key;
using testing::Pair;

class PlanTest : public testing::Test {
 protected:
  static Resolved ResolveOn(const std::string& host, const Env& entries, const Env& process,
                            Deliverer deliverer) {
    return Resolved(SnapshotOf({entries}), process, {{{Fact::kHost, {host}}}}, deliverer);
  }

  // Gives what a launcher on that node starts its program with.
  Env Launched(const Env& process, const std::string& host = "head") const {
    const Resolved resolved = ResolveOn(host, entries, process, Deliverer::kLauncher);
    const LoadResult load{.settings = resolved.settings, .snapshot = resolved.snapshot};
    LaunchPlan plan = PlanHandOver(
        {process, {}, process}, load, resolved.variables, *resolved.result,
        {"/usr/bin/nccl-vault", "", {Note(), {.id = host, .folder = host, .key = host}}});
    AddCarrier(plan);
    return plan.environment;
  }

  // Gives what the plugin then answers on that node.
  Env Served(const Env& process, const std::string& host) const {
    Env values;
    for (const auto& [name, value] : user) {
      if (process.contains(name) && !IsSettingName(name)) values[name] = process.at(name);
    }
    const Resolved resolved = ResolveOn(host, entries, process, Deliverer::kPlugin);
    for (const Answer& answer : resolved->answers) {
      values.erase(answer.name);
      if (answer.value) values[answer.name] = *answer.value;
    }
    return values;
  }

  static Env OnlyNccl(Env variables) {
    std::erase_if(variables, [](const auto& one) { return !one.first.starts_with("NCCL_"); });
    return variables;
  }

  static bool AsksAnew(const Env& before, const Env& now, const std::vector<Env>& conf_before = {},
                       const std::vector<Env>& conf_now = {}) {
    const auto job = [](const Env& process, const std::vector<Env>& files) {
      return Job{files.empty() ? process : With(files.front(), process), {}, process, files};
    };
    NodeNote node;
    MarkSource(job(before, conf_before), true, node);
    return AsksForOtherData(job(now, conf_now), node);
  }

  Env entries = {{"NCCL_ALGO", "Ring"},
                 {"NCCL_IB_HCA@host:head", "head's"},
                 {"NCCL_IB_SL@host:worker", "worker's"},
                 {"MY_KEY", "secret's"},
                 {"NCCL_ENV_LOCKED", "NCCL_IB_TC"}};
  const Env user = {{"NCCL_ALGO", "user's"},     {"NCCL_IB_HCA", "user's"},
                    {"NCCL_IB_SL", "user's"},    {"NCCL_IB_TC", "user's"},
                    {"MY_KEY", "user's"},        {"NCCL_GRAPH_FILE", "/g.xml"},
                    {"NCCL_ENV_PLUGIN", "vault"}};
};

TEST_F(PlanTest, SetsThisNodesTuningEntriesAndRemovesWhatIsLockedToUnset) {
  EXPECT_THAT(Launched(user),
              AllOf(testing::IsSupersetOf(Env{{"NCCL_ALGO", "Ring"},
                                              {"NCCL_IB_HCA", "head's"},
                                              {"NCCL_IB_SL", "user's"},
                                              {"MY_KEY", "user's"},
                                              {"NCCL_ENV_VAULT_PINNED", "secret/0@1"}}),
                    Not(testing::Contains(Key("NCCL_IB_TC")))));
}

TEST_F(PlanTest, CanBeTakenBackThroughSeveralLaunchersButForTheProgramsChanges) {
  EXPECT_EQ(Withdrawn(Launched(Launched(user), "worker")), user);
  Env changed = With(Launched(user), {{"NCCL_ALGO", "program's"}});
  changed.erase("NCCL_IB_HCA");
  Env expected = With(user, {{"NCCL_ALGO", "program's"}});
  expected.erase("NCCL_IB_HCA");
  EXPECT_EQ(Withdrawn(changed), expected);
}

TEST_F(PlanTest, AnotherNodeGetsWhatItsOwnLauncherWouldGive) {
  const Env expected = {{"NCCL_ALGO", "Ring"},
                        {"NCCL_IB_HCA", "user's"},
                        {"NCCL_IB_SL", "worker's"},
                        {"MY_KEY", "secret's"},
                        {"NCCL_GRAPH_FILE", "/g.xml"}};
  const Env head = Launched(user);
  const Env worker = Launched(user, "worker");
  EXPECT_EQ(Served(worker, "worker"), expected);
  EXPECT_EQ(Served(head, "worker"), expected) << "srun copies all variables";
  EXPECT_EQ(Served(OnlyNccl(head), "worker"), expected) << "DeepSpeed copies some";
  EXPECT_EQ(Served(With(worker, OnlyNccl(head)), "worker"), expected)
      << "Ray lays those over others";
}

TEST_F(PlanTest, TheProgramMayChooseAnotherNodesValue) {
  const Env chosen = With(Launched({}), {{"NCCL_IB_SL", "worker's"}, {"NCCL_ALGO", "program's"}});
  EXPECT_THAT(Served(Launched(chosen), "third"),
              AllOf(testing::Contains(Pair("NCCL_IB_SL", "worker's")),
                    testing::Contains(Pair("NCCL_ALGO", "program's"))));
}

TEST_F(PlanTest, NodesThatGetTheSameValuesDifferInNoNcclVariable) {
  const Env listing = With(user, {{"NCCL_ENV_VAULT_EXPORT", "MY_KEY"}});
  EXPECT_EQ(OnlyNccl(Launched(With(listing, {{"CUDA_VISIBLE_DEVICES", "0"}}), "third")),
            OnlyNccl(Launched(With(listing, {{"CUDA_VISIBLE_DEVICES", "1"}}), "fourth")));
}

TEST_F(PlanTest, WhatOtherToolsLogTellsNothingOfAPrivateValue) {
  const auto logged = [&](const std::string& value) {
    entries["MY_KEY"] = value;
    return OnlyNccl(Launched({{"NCCL_ENV_VAULT_EXPORT", "MY_KEY"}, {"MY_KEY", "my " + value}}));
  };
  EXPECT_EQ(logged("one"), logged("another"));
}

TEST_F(PlanTest, TheCarrierHasTheUsersValuesAndThePinButNoSecret) {
  const Env head = Launched(With(user, {{"VAULT_TOKEN", "MARKED"},
                                        {"BAO_PROXY_ADDR", "http://me:MARKED@127.0.0.1:1"},
                                        {"MY_KEY", "MARKED"}}));
  Env arrived = {{kCarrierName, head.at(kCarrierName)}};
  EXPECT_THAT(head.at(kCarrierName), Not(HasSubstr("MARKED")));
  UnpackCarrier(arrived);
  EXPECT_THAT(arrived, testing::IsSupersetOf(Env{{"NCCL_IB_HCA", "user's"},
                                                 {"NCCL_ENV_VAULT_PINNED", "secret/0@1"}}));
}

TEST_F(PlanTest, EachSettingThatChoosesTheDataAsksForANewRead) {
  const Env address = {{"VAULT_ADDR", "a"}};
  for (const char* name :
       {"VAULT_AGENT_ADDR", "VAULT_NAMESPACE", "BAO_ADDR", "BAO_NAMESPACE", kPathName, kPinnedName,
        kMountName, kAsOfName, kMirrorName, kStageName, "NCCL_ENV_VAULT_KV_VERSION"}) {
    const Env one = With(address, {{name, "1"}});
    EXPECT_FALSE(AsksAnew(one, one)) << name;
    EXPECT_TRUE(AsksAnew(address, one) && AsksAnew(one, address) &&
                AsksAnew(one, With(address, {{name, "2"}})))
        << name;
  }
  EXPECT_FALSE(AsksAnew(address, With(address, {{"VAULT_TOKEN", "another"}})));
  EXPECT_FALSE(AsksAnew(With(address, {{"VAULT_NAMESPACE", "n"}}), {})) << "no address is left";
}

TEST_F(PlanTest, AnotherNodesConfFileAsksForNoNewRead) {
  const Env near = {{"VAULT_ADDR", "near"}};
  const Env far = {{"VAULT_ADDR", "far"}};
  EXPECT_FALSE(AsksAnew({}, {}, {near}, {far}));
  EXPECT_FALSE(AsksAnew({}, far, {near}, {far})) << "NCCL has loaded the file";
  EXPECT_FALSE(AsksAnew(near, near, {}, {near}));
  EXPECT_TRUE(AsksAnew({}, far, {near}, {near}));
  EXPECT_TRUE(AsksAnew(far, {}, {near}, {near}));
}

}  // namespace
}  // namespace env_vault
