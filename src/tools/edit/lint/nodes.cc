#include "tools/edit/lint/nodes.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"

namespace env_vault {
namespace {

using Conditions = NodeSearch::Conditions;

constexpr size_t kMostHostsTried = 300;  // More than a secret can name one by one.

constexpr std::string_view kArchitectures[] = {"x86_64",  "aarch64", "ppc64le",
                                               "riscv64", "s390x",   "loongarch64"};

// As the drivers name them.
constexpr std::string_view kGpuModels[] = {"Tesla P100-PCIE-16GB",
                                           "Tesla P100-SXM2-16GB",
                                           "Tesla V100-PCIE-16GB",
                                           "Tesla V100-PCIE-32GB",
                                           "Tesla V100-SXM2-16GB",
                                           "Tesla V100-SXM2-32GB",
                                           "Tesla V100-SXM3-32GB",
                                           "Tesla V100S-PCIE-32GB",
                                           "Tesla T4",
                                           "NVIDIA A2",
                                           "NVIDIA A10",
                                           "NVIDIA A10G",
                                           "NVIDIA A16",
                                           "NVIDIA A30",
                                           "NVIDIA A40",
                                           "NVIDIA A100-PCIE-40GB",
                                           "NVIDIA A100-SXM4-40GB",
                                           "NVIDIA A100-SXM4-80GB",
                                           "NVIDIA A100 80GB PCIe",
                                           "NVIDIA A800-SXM4-80GB",
                                           "NVIDIA A800 80GB PCIe",
                                           "NVIDIA L4",
                                           "NVIDIA L20",
                                           "NVIDIA L40",
                                           "NVIDIA L40S",
                                           "NVIDIA H20",
                                           "NVIDIA H100",
                                           "NVIDIA H100 80GB HBM3",
                                           "NVIDIA H100 NVL",
                                           "NVIDIA H100 PCIe",
                                           "NVIDIA H800",
                                           "NVIDIA H800 PCIe",
                                           "NVIDIA H200",
                                           "NVIDIA H200 NVL",
                                           "NVIDIA GH200 120GB",
                                           "NVIDIA GH200 480GB",
                                           "NVIDIA GH200 144G HBM3e",
                                           "NVIDIA B200",
                                           "NVIDIA B300 SXM6 AC",
                                           "NVIDIA GB200",
                                           "NVIDIA GB300",
                                           "NVIDIA GB10",
                                           "NVIDIA RTX A5000",
                                           "NVIDIA RTX A6000",
                                           "NVIDIA RTX 6000 Ada Generation",
                                           "NVIDIA RTX PRO 6000 Blackwell Server Edition",
                                           "NVIDIA GeForce RTX 3090",
                                           "NVIDIA GeForce RTX 4090",
                                           "NVIDIA GeForce RTX 5090",
                                           "AMD Instinct MI100",
                                           "AMD Instinct MI210",
                                           "AMD Instinct MI250",
                                           "AMD Instinct MI250X",
                                           "AMD Instinct MI300A",
                                           "AMD Instinct MI300X",
                                           "AMD Instinct MI300X OAM",
                                           "AMD Instinct MI325X",
                                           "AMD Instinct MI350X",
                                           "AMD Instinct MI355X"};

std::vector<std::string_view> PatternsOf(Fact fact, const Conditions& conditions) {
  std::vector<std::string_view> patterns;
  for (const Condition& condition : conditions) {
    if (condition.fact == fact) patterns.push_back(condition.pattern);
  }
  return patterns;
}

// Gives what a pattern spells out, which it matches unless it has brackets.
std::string Spelt(std::string_view pattern) {
  std::string text(pattern);
  std::erase(text, '*');
  return text;
}

// Two words that may each stand anywhere, as in *a100* and *h100*, name two kinds of node.
bool IsFloating(std::string_view pattern) {
  return pattern.starts_with('*') && pattern.ends_with('*') && !Spelt(pattern).empty();
}

// Two tags are taken to be for different jobs, unless only one of them is Slurm's, or they are a
// partition and an account.
bool MayHaveBothTags(const Conditions& one, const Conditions& other) {
  const auto covers = [](const Conditions& wide, const Conditions& narrow,
                         std::string_view family) {
    const auto family_of = [](std::string_view tag) {
      return tag.starts_with("partition.") || tag.starts_with("account.")
                 ? tag.substr(0, tag.find('.'))
                 : "";
    };
    Facts node;
    for (const std::string_view tag : PatternsOf(Fact::kTag, narrow))
      node[Fact::kTag].push_back(Spelt(tag));
    return std::ranges::all_of(wide, [&](const Condition& condition) {
      return condition.fact != Fact::kTag || family_of(condition.pattern) != family ||
             Holds(condition, node);
    });
  };
  return std::ranges::all_of(std::array{"", "partition", "account"}, [&](const char* family) {
    return covers(one, other, family) || covers(other, one, family);
  });
}

// Some GPUs come only with an Arm processor.
bool CanBeBuilt(const Facts& node) {
  const bool needs_arm = Holds({Fact::kGpu, "NVIDIA G[BH][0-9]*"}, node);
  return !needs_arm || !node.contains(Fact::kArch) || Holds({Fact::kArch, "aarch64"}, node);
}

std::vector<std::string> VersionsNear(const std::vector<std::string_view>& patterns) {
  std::vector<std::string> versions;
  bool has_glob = false;
  for (const std::string_view pattern : patterns) {
    std::vector<int64_t> numbers = ParseVersion(Trim(pattern, ".*+"));
    has_glob |= numbers.empty();
    numbers.resize(3);
    for (const int64_t later : {0, 1, 50})
      versions.push_back(
          Concat(numbers[0], ".", numbers[1], ".", std::min<int64_t>(numbers[2], 999) + later));
    versions.push_back(Concat(numbers[0], ".99.0"));
  }
  for (int minor = 18; has_glob && minor < 50; ++minor) {
    for (int patch = 0; patch < 10; ++patch) versions.push_back(Concat("2.", minor, ".", patch));
  }
  return versions;
}

}  // namespace

std::span<const std::string_view> KnownValuesOf(Fact fact) {
  if (fact == Fact::kGpu) return kGpuModels;
  if (fact == Fact::kArch) return kArchitectures;
  return {};
}

bool NodeSearch::Applies(const Conditions& conditions, const Facts& node) {
  return std::ranges::all_of(conditions, [&](const Condition& one) {
    work_left_ -= 1 + std::ssize(one.pattern) / 16;
    return Holds(one, node);
  });
}

std::vector<std::string> NodeSearch::HostsFor(const Conditions& one, const Conditions& other) {
  std::vector<std::string_view> patterns = PatternsOf(Fact::kHost, one);
  for (const std::string_view pattern : PatternsOf(Fact::kHost, other)) patterns.push_back(pattern);
  const auto glob = [&](std::string_view text) -> auto& {
    return globs_.try_emplace(text, text).first->second;
  };
  const HostGlob& first = glob(patterns.front());
  const HostGlob& last = glob(patterns.back());
  work_left_ -= static_cast<int64_t>(1 + first.size() * last.size() / 8);
  if (!IsFloating(patterns.front()) || !IsFloating(patterns.back()))
    return first.NamesInCommon(last, kMostHostsTried);
  std::vector<std::string> names =
      first.NamesInCommon(glob(Trim(patterns.front(), "*")), kMostHostsTried);
  for (std::string& name : last.NamesInCommon(glob(Trim(patterns.back(), "*")), kMostHostsTried))
    names.push_back(std::move(name));
  return names;
}

std::vector<std::string> NodeSearch::ValuesFor(Fact fact, const Conditions& one,
                                               const Conditions& other) {
  Conditions conditions;
  for (const Conditions* list : {&one, &other})
    std::ranges::copy_if(*list, std::back_inserter(conditions),
                         [&](auto& it) { return it.fact == fact; });
  const std::vector<std::string_view> patterns = PatternsOf(fact, conditions);
  std::vector<std::string> values;
  if (fact == Fact::kHost) {
    values = HostsFor(one, other);
    std::stable_partition(values.begin(), values.end(),
                          [](auto& name) { return Trim(name, "-") == name; });
  } else if (IsVersion(fact)) {
    values = VersionsNear(patterns);
  } else {
    const std::span<const std::string_view> known = KnownValuesOf(fact);
    values.assign(known.begin(), known.end());
    // A model that is not known is taken to be as its pattern spells it.
    for (const Condition& condition : conditions) {
      const auto matches = [&](auto model) {
        return Applies({condition}, {{fact, {std::string(model)}}});
      };
      if (std::ranges::none_of(known, matches)) values.push_back(Spelt(condition.pattern));
    }
  }
  std::erase_if(values, [&](auto& value) { return !Applies(conditions, {{fact, {value}}}); });
  return values;
}

std::optional<Facts> NodeSearch::Find(const Conditions& one, const Conditions& other,
                                      const std::function<bool(const Facts&)>& is_wanted) {
  if (work_left_ < 0) return std::nullopt;
  Facts node;
  std::set<Fact> used;
  for (const Conditions* list : {&one, &other}) {
    for (const auto& [fact, pattern] : *list) {
      used.insert(fact);
      if (fact == Fact::kTag && std::ranges::count(node[fact], Spelt(pattern)) == 0)
        node[fact].push_back(Spelt(pattern));
    }
  }
  work_left_ -= std::ssize(one) * std::ssize(other);
  if ((used.contains(Fact::kNccl) && used.contains(Fact::kRccl)) ||
      (used.erase(Fact::kTag) > 0 && !MayHaveBothTags(one, other)))
    return std::nullopt;
  std::vector<std::pair<Fact, std::vector<std::string>>> choices;
  for (const Fact fact : used) {
    if (choices.emplace_back(fact, ValuesFor(fact, one, other)).second.empty()) return std::nullopt;
  }
  const std::function<bool(size_t)> choose = [&](size_t at) {
    if (at == choices.size()) return --work_left_ >= 0 && CanBeBuilt(node) && is_wanted(node);
    return std::ranges::any_of(choices[at].second, [&](const std::string& value) {
      node[choices[at].first] = {value};
      return work_left_ >= 0 && choose(at + 1);
    });
  };
  return choose(0) ? std::optional(node) : std::nullopt;
}

}  // namespace env_vault
