// For seeded jobs, this does to the letter what each finding of `check` says. The finding must then
// be gone, and every entry that reached its reader before must still reach it.

#include <random>
#include <set>

#include "cli/cli_fixture.h"

namespace test_support {
namespace {

// Where each name's reader looks, which the test knows by itself.
enum class Place { kAtStart, kGetenvAfterInit, kPlugin, kAlsoNetPlugin, kNowhere };
const std::map<std::string, Place>& Readers() {
  static const std::map<std::string, Place> readers = {
      {"NCCL_DEBUG_SUBSYS", Place::kGetenvAfterInit},
      {"OMPI_MCA_pml", Place::kAtStart},
      {"UCX_TLS", Place::kGetenvAfterInit},
      {"LD_HWCAP_MASK", Place::kAtStart},
      {"FI_PROVIDER", Place::kGetenvAfterInit},
      {"RCCL_TREES", Place::kGetenvAfterInit},
      {"MY_KEY", Place::kGetenvAfterInit},
      {"NCCL_OURS", Place::kGetenvAfterInit},
      {"NCCL_CROSS_NIC", Place::kPlugin},
      {"NCCL_IB_HCA", Place::kAlsoNetPlugin},
      {"NCCL_IB_TC", Place::kAlsoNetPlugin},
      {"VAULT_FORMAT", Place::kNowhere}};
  return readers;
}

std::string Between(const std::string& text, const std::string& before, const std::string& after) {
  const size_t end = text.find(after);
  const size_t start = text.rfind(before, end);
  if (end == std::string::npos || start == std::string::npos) return "";
  return text.substr(start + before.size(), end - start - before.size());
}

class AdviceTest : public CliTest {
 protected:
  std::string Choose(const std::vector<std::string>& choices) {
    return choices[random_() % choices.size()];
  }

  void NewJob() {
    secret_.clear();
    launcher_ = "";
    env_ = {{"NCCL_ENV_VAULT_EXPORT", Choose({"", "", "FI_*", "auto", "NCCL_*,UCX_TLS"})},
            {"NCCL_ENV_VAULT_PRECEDENCE", Choose({"vault", "env"})},
            {"NCCL_ENV_VAULT_PINNED", Choose({"", "", "secret/other@1"})},
            {"NCCL_NET_PLUGIN", Choose({"hpcx", "none"})},
            {"LD_LIBRARY_PATH", Choose({"", "", folder.path()})}};
    for (const auto& [name, place] : Readers()) {
      if (random_() % 3 == 0)
        secret_[name] = name == "NCCL_IB_TC" ? Choose({"7", "7M", "7 "}) : "7";
      if (random_() % 8 == 0) env_[name] = "3";
    }
    vault.Put("secret/nccl", secret_);
  }

  // Gives each message by its code and name. This machine need have no adapter, and the
  // secret no entry.
  Env Findings() const {
    return ParseAssignments(Shell(
        launcher_ +
            R"sh("$0" check --json --ignore not-on-node --ignore empty-secret | jq -r '.findings[] | "\(.code) \(.name)=\(.message)"')sh",
        env_));
  }

  // Gives the entries that their readers see, as the job is launched and under a plain `exec`.
  std::set<std::string> Delivered() const {
    std::string at_start;
    std::string after_init;
    for (const auto& [name, place] : Readers()) {
      const bool by_getenv =
          place == Place::kGetenvAfterInit ||
          (place == Place::kAlsoNetPlugin && env_.at("NCCL_NET_PLUGIN") != "none");
      if (place != Place::kNowhere)
        (place == Place::kAtStart ? at_start : after_init) +=
            (place == Place::kAtStart || by_getenv ? " getenv:" : " get:") + name;
    }
    const Env paths = With(env_, {{"HOST", kPluginHost}, {"PLUGIN", kPlugin}});
    const Env seen =
        ParsePluginRun(
            Shell(launcher_ + R"("$HOST" "$PLUGIN")" + at_start + " init" + after_init, paths))
            .values;
    const Env passed = ParseAssignments(Command({"exec", "--", "env"}, env_));
    std::set<std::string> names;
    for (const auto& [name, value] : secret_) {
      if (seen.contains(name) && seen.at(name) == value) names.insert(name);
      if (passed.contains(name) && passed.at(name) == value) names.insert("under exec " + name);
    }
    return names;
  }

  void Follow(const std::string& name, const std::string& message) {
    const auto says = [&](const char* text) { return message.find(text) != std::string::npos; };
    if (const std::string words = Between(message, "add ", " to NCCL_ENV_VAULT_EXPORT");
        !words.empty()) {
      std::string& list = env_["NCCL_ENV_VAULT_EXPORT"];
      list += (list.empty() ? "" : ",") + words;
    }
    if (says("start the job with `nccl-vault exec --plugin`"))
      launcher_ = R"("$0" exec --plugin -- )";
    if (says("set NCCL_ENV_VAULT_NEXT to "))
      env_["NCCL_ENV_VAULT_NEXT"] = Between(message, "to \"", "\", or");
    if (says("set it to the output of `nccl-vault pin`")) env_[name] = Command({"pin"}, env_).out;
    if (says("unset it there")) env_.erase(name);
    if (message.starts_with("in the environment")) {
      env_.erase(name);
      return;
    }
    if (says("move it to the environment")) env_[name] = secret_.extract(name).mapped();
    if (says("write a plain decimal integer") || says("remove that")) secret_[name] = "7";
    if (says("write a number from 0 to 2")) secret_[name] = "2";
    if (says("write some of INIT")) secret_[name] = "INIT";
    vault.Put("secret/nccl", secret_);
    if (name != "NCCL_ENV_VAULT_PINNED" && env_["NCCL_ENV_VAULT_PINNED"].starts_with("secret/nccl"))
      env_["NCCL_ENV_VAULT_PINNED"] = "";
  }

  Env secret_;
  Env env_;
  std::string launcher_;

 private:
  std::mt19937 random_{1};
};

TEST_F(AdviceTest, FollowingItRemovesTheFindingAndLosesNoEntry) {
  folder.Write("libnccl-env.so", ReadWholeFile(kOtherPlugin));
  std::set<std::string> codes;
  for (int round = 0; round < 24; ++round) {
    NewJob();
    std::set<std::string> delivered = Delivered();
    Env findings = Findings();
    for (int steps = 0; !findings.empty(); ++steps) {
      const auto [finding, message] = *std::next(findings.begin(), round % std::ssize(findings));
      SCOPED_TRACE(testing::PrintToString(std::tie(finding, message, secret_, env_, launcher_)));
      ASSERT_LT(steps, 30);
      codes.insert(finding.substr(0, finding.find(' ')));
      Follow(finding.substr(finding.find(' ') + 1), message);
      findings = Findings();
      // The secret and the environment may each have had that fault.
      ASSERT_FALSE(findings.contains(finding) && findings.at(finding) == message);
      const std::set<std::string> before = std::exchange(delivered, Delivered());
      ASSERT_THAT(delivered, testing::IsSupersetOf(before));
    }
    // With no finding left, only an entry that yields to the environment may be missing.
    for (const auto& [name, value] : secret_) {
      const bool yields = env_.contains(name) && (env_.at("NCCL_ENV_VAULT_PRECEDENCE") == "env" ||
                                                  name == "NCCL_DEBUG_SUBSYS");
      EXPECT_EQ(delivered.contains(name), !yields) << name << testing::PrintToString(env_);
    }
  }
  EXPECT_THAT(
      codes, testing::ElementsAre("bad-value", "displaced-plugin", "misread-integer", "never-asked",
                                  "out-of-range", "overrides-environment", "own-setting",
                                  "stray-characters", "unknown-name", "unused-pin"));
}

}  // namespace
}  // namespace test_support
