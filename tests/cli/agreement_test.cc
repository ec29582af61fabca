// For seeded secrets and environments, the plugin, `show`, `env` and `exec` must give one answer.

#include <random>
#include <set>

#include "cli/cli_fixture.h"

namespace test_support {
namespace {

// NCCL or the plugin reads the last two before the secret.
constexpr const char* kNames[] = {"NCCL_ALGO", "NCCL_BUFFSIZE",   "FI_PROVIDER", "UCX_TLS",
                                  "MY_KEY",    "NCCL_DEBUG_FILE", "VAULT_FORMAT"};

bool IsReadEarly(const std::string& name) {
  return name == "NCCL_DEBUG_FILE" || name == "VAULT_FORMAT";
}

std::optional<std::string> ValueIn(const Env& env, const std::string& name) {
  return env.contains(name) ? std::optional(env.at(name)) : std::nullopt;
}

class AgreementTest : public CliTest {
 protected:
  std::string Choose(const std::vector<std::string>& choices) {
    return choices[random_() % choices.size()];
  }

  Env SomeValues() {
    Env values;
    for (const char* name : kNames) {
      if (random_() % 2 == 0) values[name] = Choose({"", "a", "b", "it's c"});
    }
    return values;
  }

  // Stores one to three layers, and gives an environment that reads them.
  Env NewJob() {
    std::string paths;
    stored_.clear();
    for (auto layers = 1 + random_() % 3; layers > 0; --layers) {
      const std::string path = "secret/" + std::to_string(layers);
      const Env entries = SomeValues();
      vault.Put(path, entries);
      for (const auto& [name, value] : entries) stored_.insert(name);
      paths += (paths.empty() ? "" : ",") + path;
    }
    return With(SomeValues(),
                {{"NCCL_DEBUG", "INFO"},
                 {"NCCL_ENV_VAULT_PATH", paths},
                 {"NCCL_ENV_VAULT_PRECEDENCE", Choose({"vault", "env"})},
                 {"NCCL_ENV_VAULT_EXPORT", Choose({"", "F*,M*", "N*,V*", "N*,F*,U*,M*"})}});
  }

  PluginRun AskPlugin(const std::string& step, const Env& job) const {
    std::vector<std::string> steps = {"init"};
    for (const char* name : kNames) steps.push_back(step + name);
    return ParsePluginRun(RunSteps(steps, job));
  }

  std::set<std::string> stored_;

 private:
  std::mt19937 random_{1};
};

TEST_F(AgreementTest, ThePluginShowEnvAndExecGiveOneAnswer) {
  for (int round = 0; round < 40; ++round) {
    const Env job = NewJob();
    SCOPED_TRACE("round " + std::to_string(round) + ": " + testing::PrintToString(job));
    const PluginRun plugin = AskPlugin("get:", job);
    const Env after_export = AskPlugin("getenv:", job).values;
    const Env after_env =
        ParseAssignments(Shell(R"(set -e; lines=$("$0" env); eval "$lines"; env)", job));
    const Env after_exec = ParseAssignments(Command({"exec", "--", "env"}, job));
    const Env shown = ParseAssignments(Shell(
        R"sh("$0" show --json --reveal | jq -r '.entries[] | "\(.name) from=\(.source)", "\(.name)=\(.value // empty)"')sh",
        job));
    const std::string& listed = job.at("NCCL_ENV_VAULT_EXPORT");

    for (const std::string name : kNames) {
      SCOPED_TRACE(name);
      const auto answer = ValueIn(plugin.values, name);
      const auto own = ValueIn(job, name);
      ASSERT_EQ(shown.contains(name + " from"), stored_.contains(name));
      if (stored_.contains(name)) {
        EXPECT_EQ(ValueIn(shown, name), IsReadEarly(name) ? own : answer);
      }
      const bool is_exported = name != "VAULT_FORMAT" && listed.find(name[0]) != std::string::npos;
      const bool is_passed =
          listed.empty() ? name != "VAULT_FORMAT" && name != "MY_KEY" : is_exported;
      EXPECT_EQ(ValueIn(after_export, name), is_exported ? answer : own);
      EXPECT_EQ(ValueIn(after_env, name), is_passed ? answer : own);
      EXPECT_EQ(ValueIn(after_exec, name), is_passed ? answer : own);

      const size_t line = plugin.log.find("overrides the environment for");
      const bool is_said_to_override = plugin.log.find(name, line) < plugin.log.find('\n', line);
      EXPECT_EQ(is_said_to_override, own && stored_.contains(name) && ValueIn(shown, name) != own);
    }
  }
}

}  // namespace
}  // namespace test_support
