// For seeded secrets and environments, every way to ask must name the same decider for each name.
// Each value says who gave it.

#include <random>

#include "cli/cli_fixture.h"

namespace test_support {
namespace {

// Two parameters, libfabric's, one of a reader before NCCL, a private one and one of NCCL's log.
constexpr const char* kNames[] = {"NCCL_ALGO", "NCCL_BUFFSIZE", "FI_PROVIDER",
                                  "UCX_TLS",   "MY_KEY",        "NCCL_DEBUG_FILE"};

// Prints "WAY NAME=VALUE" for each way to ask, and "WAY by NAME=SOURCE" where that tells.
constexpr char kAskEveryWay[] = R"sh(
  list() { jq -r --arg way "$1" "$2"' | "\($way) by \(.name)=\(.source)", "\($way) \(.name)=\(.value // empty)"'; }
  for way in get getenv; do
    NCCL_ENV_VAULT_REPORT=stderr "$HOST" "$NCCL_ENV_PLUGIN" init $(printf "$way:%s " $NAMES) 2>log |
      sed -n "s/^value \"\(.*\)\" \"\(.*\)\"/$way \1=\2/p"
  done
  grep '^{' log | list record '.settings[]'
  "$0" show --json --reveal | list show '.entries[]'
  "$0" check --record | tail -1 | list check '.settings[]'
  "$0" exec -- env | sed 's/^/exec /'
  (eval "$("$0" env)" && env | sed 's/^/env /')
  "$0" exec --plugin -- env | sed 's/^/launcher /')sh";

using Value = std::optional<std::string>;

Value ValueIn(const Env& env, const std::string& name) {
  return env.contains(name) ? Value(env.at(name)) : std::nullopt;
}

class AgreementTest : public CliTest {
 protected:
  struct Decision {
    std::string source;
    Value value;
  };

  std::string Choose(const std::vector<std::string>& choices) {
    return choices[random_() % choices.size()];
  }

  Env SomeValues(const std::string& giver, size_t one_in) {
    Env values;
    for (const char* name : kNames) {
      if (random_() % one_in == 0) values[name] = giver;
    }
    return values;
  }

  void MakeJob(bool is_launched) {
    layers_.clear();
    std::string paths;
    for (auto left = 1 + random_() % 3; left > 0; --left) {
      const std::string path = "secret/" + std::to_string(left);
      Env entries = SomeValues(path, 2);
      entries["NCCL_ENV_LOCKED"] = Choose({"", "", Choose({std::begin(kNames), std::end(kNames)})});
      layers_.emplace_back(path + "@" + std::to_string(vault.Put(path, entries)), entries);
      paths += (paths.empty() ? "" : ",") + path;
    }
    user = With(SomeValues("user", 2),
                {{"NCCL_ENV_VAULT_PATH", paths},
                 {"NCCL_ENV_VAULT_PRECEDENCE", Choose({"vault", "vault", "env"})},
                 {"NCCL_ENV_VAULT_OVERRIDE", Choose({"", "NCCL_ALGO", "MY_KEY"})},
                 {"NCCL_ENV_VAULT_EXPORT", Choose({"", "MY_KEY"})}});
    program = is_launched ? SomeValues("program", 4) : Env();
  }

  // The four rules, or nothing if the secret has no say in the name.
  std::optional<Decision> Model(const std::string& name) const {
    const auto locking = std::find_if(layers_.rbegin(), layers_.rend(), [&](const auto& layer) {
      return layer.second.at("NCCL_ENV_LOCKED") == name;
    });
    if (locking != layers_.rend()) return Decision{locking->first, ValueIn(locking->second, name)};
    const bool user_wins = user.at("NCCL_ENV_VAULT_PRECEDENCE") == "env" ||
                           user.at("NCCL_ENV_VAULT_OVERRIDE") == name || name == "NCCL_DEBUG_FILE";
    const Value own = ValueIn(user_wins ? With(user, program) : program, name);
    for (const auto& [source, entries] : layers_) {
      if (entries.contains(name))
        return own ? Decision{"environment", own} : Decision{source, entries.at(name)};
    }
    return std::nullopt;
  }

  Env AskEveryWay(bool is_launched) const {
    std::vector<std::string> command = Assignments(program);
    command.insert(command.begin(), "env");
    if (is_launched) command.insert(command.begin(), {kCommand, "exec", "--plugin", "--"});
    command.insert(command.end(), {"sh", "-c", kAskEveryWay, kCommand});
    std::string names;
    for (const char* name : kNames) names += name + std::string(" ");
    return ParseAssignments(
        RunProcess(command, CommandEnv(With(user, {{"HOST", kPluginHost}, {"NAMES", names}}))));
  }

  void ExpectAgreement(const std::string& name, const Env& said) const {
    const Value own = ValueIn(With(user, program), name);
    const std::optional<Decision> decided = Model(name);
    const Value value = decided ? decided->value : own;
    const bool is_tuning = name != "MY_KEY" || user.at("NCCL_ENV_VAULT_EXPORT") == name;
    EXPECT_EQ(ValueIn(said, "get " + name), value);
    for (const std::string way : {"getenv ", "exec ", "env ", "launcher "})
      EXPECT_EQ(ValueIn(said, way + name), is_tuning ? value : own) << way;

    ASSERT_EQ(said.contains("show by " + name), decided.has_value());
    if (!decided) return;
    for (const std::string way : {"show ", "check ", "record "}) {
      EXPECT_EQ(ValueIn(said, (way + "by ").append(name)), decided->source) << way;
      const bool is_masked = name == "MY_KEY" && way != "show ";
      EXPECT_EQ(ValueIn(said, way + name), is_masked ? Value() : value) << way;
    }
  }

  void RunRounds(bool is_launched) {
    for (int round = 0; round < 25; ++round) {
      MakeJob(is_launched);
      SCOPED_TRACE(testing::PrintToString(std::tuple(layers_, user, program)));
      const Env said = AskEveryWay(is_launched);
      for (const char* name : kNames) {
        SCOPED_TRACE(name);
        ExpectAgreement(name, said);
      }
    }
  }

  Env user;
  Env program;  // What it sets after the hand-over.

 private:
  std::vector<std::pair<std::string, Env>> layers_;
  std::mt19937 random_{1};
};

TEST_F(AgreementTest, WithTheBarePlugin) { RunRounds(false); }
TEST_F(AgreementTest, AfterAHandOver) { RunRounds(true); }

}  // namespace
}  // namespace test_support
