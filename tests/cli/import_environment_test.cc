#include "cli/cli_fixture.h"

namespace test_support {
namespace {

TEST(ImportEnvironment, TakesWhatAutoCoversAndNothingOfOneRun) {
  const Env per_run = {
      {"NCCL_GRAPH_FILE", kGuard},   {"NCCL_VAULT_STRICT", "1"}, {"NCCL_HOSTID", "a"},
      {"NCCL_COMM_ID", "a:1"},       {"NCCL_VERSION", "2"},      {"CUDA_VISIBLE_DEVICES", "0"},
      {"OMPI_COMM_WORLD_RANK", "0"}, {"PMIX_RANK", "0"},         {"NCCL_ENV_PLUGIN", "vault"}};
  const Env others = {
      {"VAULT_TOKEN", "marked"}, {"LD_BIND_NOW", "1"}, {"MY_KEY", "marked"}, {"RANK", "1"}};
  const Env taken = {{"FI_PROVIDER", "efa"},
                     {"NCCL_ENV_LOCKED", "NCCL_NET"},
                     {"NCCL_NET", "a \"b\""},
                     {"OMPI_MCA_pml", "ucx"}};
  std::vector<std::string> command = Assignments(With(With(per_run, others), taken));
  command.insert(command.begin(), {"env", "-i"});
  command.insert(command.end(), {kCommand, "import", "--environment"});
  const Finished run = RunProcess(command);
  EXPECT_EQ(RunProcess({"jq", "-cj", "."}, {}, run.out).out, mock_vault::JsonObject(taken));
  for (const auto& [name, value] : per_run) EXPECT_THAT(run.err, HasSubstr(name));
  for (const auto& [name, value] : others) EXPECT_THAT(run.err, HasSubstr(name));
  EXPECT_THAT(run.err, Not(HasSubstr("marked")));
}

TEST(ImportEnvironment, RefusesWhatNoSecretCouldHold) {
  EXPECT_THAT(RunProcess({"env", "-i", kCommand, "import", "--environment"}),
              FailsSaying("holds no settings"));
  EXPECT_THAT(RunProcess({kCommand, "import", "--environment"}, {{"NCCL_NET", "\xff"}}),
              FailsSaying("NCCL_NET"));
}

}  // namespace
}  // namespace test_support
