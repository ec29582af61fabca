// Compares Resolve with a plain model of the rules, which shares no code with it.

#include <algorithm>
#include <random>

#include "secret/resolve.h"
#include "support/fakes.h"

namespace env_vault {
namespace {

// The node is gpu017, with the tags roce and canary, NCCL 2.30.7, an H100, and no product name.
struct ModelCondition {
  std::string text;
  int fact;  // The strongest has the highest bit.
  bool holds;
  int closeness;  // Comparable only within one fact.
};

const std::vector<ModelCondition>& ModelConditions() {
  static const std::vector<ModelCondition> all = {
      {"host:GPU017", 32, true, 1}, {"host:gpu0*", 32, true, 0},     {"host:gpu01?", 32, true, 0},
      {"host:gpu01", 32, false, 1}, {"tag:roce", 16, true, 1},       {"tag:canary", 16, true, 1},
      {"tag:r*", 16, true, 0},      {"tag:ib", 16, false, 1},        {"nccl:2.30.7", 8, true, 4},
      {"nccl:2.30", 8, true, 3},    {"nccl:2.30+", 8, true, 2},      {"nccl:2.9+", 8, true, 1},
      {"nccl:2.3", 8, false, 3},    {"nccl:2.31+", 8, false, 2},     {"rccl:2.30", 8, false, 3},
      {"gpu:*h100*", 4, true, 0},   {"gpu:NVIDIA H100", 4, true, 1}, {"gpu:H100", 4, false, 1},
      {"product:*", 2, false, 0},   {"arch:x86_64", 1, true, 1}};
  return all;
}

struct ModelEntry {
  std::string name, plain, value;
  bool applies = true;
  std::vector<int> rank = {0};  // The facts, and then the closeness of each.
};
using ModelLayer = std::vector<ModelEntry>;
using Value = std::optional<std::string>;

constexpr const char* kModelNames[] = {"NCCL_ALGO", "NCCL_IB_HCA", "NCCL_IB_TC", "FI_PROVIDER"};

bool ListHas(const std::string& list, const std::string& name) {
  return Contains(list, name) || (Contains(list, "NCCL_IB_*") && name.starts_with("NCCL_IB_"));
}

// Gives the different values of the layer's best entries.
std::set<std::string> BestValues(const ModelLayer& layer, const std::string& name) {
  std::map<std::vector<int>, std::set<std::string>> by_rank = {{{}, {}}};
  for (const ModelEntry& entry : layer) {
    if (entry.applies && entry.plain == name) by_rank[entry.rank].insert(entry.value);
  }
  return by_rank.rbegin()->second;
}

Value ModelAnswer(const std::vector<ModelLayer>& layers, const Env& env, const std::string& name) {
  for (size_t at = layers.size(); at-- > 0;) {
    for (const ModelEntry& entry : layers[at]) {
      if (!entry.applies || entry.plain != "NCCL_ENV_LOCKED" || !ListHas(entry.value, name))
        continue;
      const std::set<std::string> values = BestValues(layers[at], name);
      return values.empty() ? Value() : *values.begin();
    }
  }
  const bool may_win = env.at("NCCL_ENV_VAULT_PRECEDENCE") == "env" ||
                       ListHas(env.at("NCCL_ENV_VAULT_OVERRIDE"), name);
  if (may_win && env.contains(name)) return env.at(name);
  for (const ModelLayer& layer : layers) {
    if (const std::set<std::string> values = BestValues(layer, name); !values.empty())
      return *values.begin();
  }
  return env.contains(name) ? env.at(name) : Value();
}

class ModelTest : public SeededTest {
 protected:
  std::string SomeList() {
    const char* const lists[] = {"", "NCCL_ALGO", "NCCL_IB_*", "FI_PROVIDER, NCCL_IB_TC"};
    return lists[Below(std::size(lists))];
  }

  ModelEntry SomeEntry() {
    const bool is_lock = OneIn(8);
    const std::string plain =
        is_lock ? "NCCL_ENV_LOCKED" : kModelNames[Below(std::size(kModelNames))];
    ModelEntry entry{plain, plain, is_lock ? SomeList() : std::to_string(Below(4))};
    std::map<int, int, std::greater<>> closeness;
    for (size_t left = Below(4); left > 0; --left) {
      const ModelCondition& condition = ModelConditions()[Below(ModelConditions().size())];
      if (!closeness.emplace(condition.fact, condition.closeness).second) continue;
      entry.name += "@" + condition.text;
      entry.applies = entry.applies && condition.holds;
      entry.rank[0] |= condition.fact;
    }
    for (const auto& [fact, close] : closeness) entry.rank.push_back(close);
    return entry;
  }

  ModelLayer SomeLayer() {
    ModelLayer layer;
    for (size_t left = Below(24); left > 0; --left) {
      const ModelEntry entry = SomeEntry();
      if (std::ranges::count(layer, entry.name, &ModelEntry::name) == 0) layer.push_back(entry);
    }
    return layer;
  }

  Snapshot Shuffled(std::vector<ModelLayer> layers) {
    Snapshot snapshot;
    for (ModelLayer& layer : layers) {
      std::shuffle(layer.begin(), layer.end(), std::mt19937(Below(1000)));
      Payload& payload = snapshot.layers.emplace_back().payload;
      for (const ModelEntry& entry : layer)
        EXPECT_THAT(payload.Add(entry.name, entry.value), Succeeds());
    }
    return snapshot;
  }
};

TEST_F(ModelTest, ResolveAgreesWithIt) {
  const Node node{{{Fact::kHost, {"gpu017"}},
                   {Fact::kGpu, {"NVIDIA H100"}},
                   {Fact::kArch, {"x86_64"}},
                   {Fact::kNccl, {"2.30.7"}}}};
  int ties = 0;
  int locked_to_unset = 0;
  for (int round = 0; round < 2000; ++round) {
    SCOPED_TRACE(round);
    std::vector<ModelLayer> layers(1 + Below(3));
    for (ModelLayer& layer : layers) layer = SomeLayer();
    Env env = {{"NCCL_ENV_VAULT_FACTS", "tag:roce,tag:canary"},
               {"NCCL_ENV_VAULT_OVERRIDE", SomeList()},
               {"NCCL_ENV_VAULT_PRECEDENCE", OneIn(4) ? "env" : "vault"}};
    bool has_tie = false;
    for (const char* name : kModelNames) {
      if (OneIn(2)) env[name] = "own";
      for (const ModelLayer& layer : layers)
        has_tie = has_tie || BestValues(layer, name).size() > 1;
    }
    const Resolved resolution(Shuffled(layers), env, node);
    ASSERT_EQ(resolution.result.ok(), !has_tie);
    ties += has_tie ? 1 : 0;
    if (has_tie) continue;
    for (const char* name : kModelNames) {
      const auto answer = std::ranges::find(resolution->answers, name, &Answer::name);
      const bool is_answered = answer != resolution->answers.end();
      ASSERT_EQ(is_answered ? answer->value : FindVariable(env, name),
                ModelAnswer(layers, env, name))
          << name;
      locked_to_unset += is_answered && !answer->value ? 1 : 0;
    }
    ASSERT_EQ(std::ranges::count(resolution->answers, "NCCL_ENV_LOCKED", &Answer::name), 0);
  }
  EXPECT_GT(ties, 20);
  EXPECT_GT(locked_to_unset, 20);
}

}  // namespace
}  // namespace env_vault
