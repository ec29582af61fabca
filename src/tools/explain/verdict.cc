#include "tools/explain/verdict.h"

#include <algorithm>
#include <functional>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "base/fingerprint.h"
#include "base/printable.h"
#include "base/text.h"
#include "base/time_text.h"
#include "tools/explain/meanings.h"

namespace env_vault {
namespace {

using Processes = std::vector<Process>;

// Ranks may have layers of their own. Only two versions of one path are a disagreement.
std::map<std::string_view, const LayerSeen*> UsualVersions(const Processes& processes,
                                                           const Verdict& verdict) {
  std::map<std::string_view, const LayerSeen*> usual;
  for (const Process& process : processes) {
    for (const LayerSeen& layer : process.start->layers) {
      const LayerSeen*& best = usual.emplace(layer.path, &layer).first->second;
      if (verdict.layers.at(layer).size() > verdict.layers.at(*best).size()) best = &layer;
    }
  }
  return usual;
}

// Sorts the ranks of one run into groups, and compares those.
class Grouping {
 public:
  Grouping(const Processes& processes, const Verdict& verdict)
      : interpreter_(verdict.starts, processes.size() > 1),
        usual_versions_(UsualVersions(processes, verdict)) {
    int64_t most = 0;
    for (const auto& [library, ranks] : verdict.libraries) {
      if (library != kAnyLibrary && ranks.size() > most)
        std::tie(usual_library_, most) = std::pair(library, ranks.size());
    }
    FindLocalSplits(processes);
  }

  std::vector<Group> Sort(const Processes& processes) {
    std::map<Likeness, size_t> positions;
    std::unordered_map<const Start*, size_t> known;
    std::map<std::string, int64_t> sizes_by_essentials;
    std::vector<std::pair<Group, const std::string*>> groups;
    for (const Process& process : processes) {
      const Start& start = *process.start;
      if (!known.contains(&start)) {
        Group own = GroupOf(start);
        const auto [at, is_new] = positions.try_emplace(LikenessOf(own), groups.size());
        if (is_new) groups.emplace_back(std::move(own), &at->first.first);
        known[&start] = at->second;
      }
      auto& [group, essentials] = groups[known[&start]];
      ++sizes_by_essentials[*essentials];
      group.ranks.Add(process.rank);
      group.hosts.insert(*process.host);
      ++group.outcomes[start.outcome];
      if (!start.error.empty()) group.errors[start.error].Add(process.rank);
      group.layers[start.layers].Add(process.rank);
    }
    const auto usual = std::ranges::max_element(groups, {}, [&](const auto& one) {
      return std::tuple(one.first.start->HasSecret(), !one.first.IsBroken(),
                        sizes_by_essentials[*one.second], one.first.ranks.size());
    });
    std::rotate(groups.begin(), usual, usual + 1);
    std::vector<Group> sorted;
    const Meanings of_usual = interpreter_.Of(*groups.front().first.start);
    for (auto& [group, essentials] : groups)
      CompareWith(of_usual, sorted.emplace_back(std::move(group)));
    std::stable_partition(sorted.begin() + 1, sorted.end(), std::mem_fn(&Group::IsBroken));
    return sorted;
  }

  bool AreAlike(const Start& one, const Start& other) {
    return &one == &other || LikenessOf(GroupOf(one)).first == LikenessOf(GroupOf(other)).first;
  }

  const auto& uncompared() const { return interpreter_.uncompared(); }

 private:
  // All in which a difference breaks the job, and then the other tuning.
  using Likeness = std::pair<std::string, std::string>;

  void FindLocalSplits(const Processes& processes) {
    std::map<const std::string*, std::set<const Start*>> by_host;
    const auto is_local = [](const Given* given) {
      return AgreementOn(given->name) == Agreement::kLocal;
    };
    for (const Process& process : processes) by_host[process.host].insert(process.start);
    for (const auto& [host, starts] : by_host) {
      std::map<std::string_view, std::map<std::string, size_t>> counts;
      for (const Start* start : starts) {
        if (starts.size() == 1 || std::ranges::none_of(start->settings, is_local)) continue;
        for (const auto& [name, meaning] : interpreter_.Of(*start)) {
          if (meaning.agreement == Agreement::kLocal && !meaning.text.empty())
            ++counts[name][meaning.text];
        }
      }
      for (const auto& [name, by_text] : counts) {
        if (by_text.begin()->second < starts.size()) local_splits_.insert(name);
      }
    }
  }

  bool Breaks(std::string_view name, const Meaning& meaning) const {
    return meaning.agreement == Agreement::kEqual || local_splits_.contains(name);
  }

  Group GroupOf(const Start& start) const {
    Group group{&start};
    group.has_other_library = start.library != usual_library_ && start.library != kAnyLibrary;
    for (const LayerSeen& layer : start.layers) {
      const auto usual = usual_versions_.find(layer.path);
      if (usual != usual_versions_.end() && layer != *usual->second)
        group.other_versions.emplace_back(&layer, usual->second);
    }
    return group;
  }

  Likeness LikenessOf(const Group& group) {
    const Start& start = *group.start;
    Likeness likeness;
    const auto add = [](std::string& to, std::string_view name, std::string_view text) {
      to += Concat(name.size(), ":", name, text.size(), ":", text);
    };
    add(likeness.first, start.HasSecret() ? "" : start.outcome,
        group.has_other_library ? start.library : "");
    for (const auto& [own, usual] : group.other_versions)
      add(likeness.first, own->path, Concat(own->version, own->created, own->mount));
    for (const auto& [name, meaning] : interpreter_.Of(start)) {
      if (meaning.agreement != Agreement::kOwn && !meaning.text.empty())
        add(Breaks(name, meaning) ? likeness.first : likeness.second, name, meaning.text);
    }
    return likeness;
  }

  void CompareWith(const Meanings& usual, Group& group) {
    const Meanings own = interpreter_.Of(*group.start);
    std::map<std::string_view, std::pair<Meaning, Meaning>> pairs;
    for (const auto& [name, meaning] : own) pairs[name].first = meaning;
    for (const auto& [name, meaning] : usual) pairs[name].second = meaning;
    for (const auto& [name, pair] : pairs) {
      const Meaning& set = pair.first.text.empty() ? pair.second : pair.first;
      if (pair.first.text == pair.second.text || set.agreement == Agreement::kOwn) continue;
      group.disagreements.push_back(
          {set.given->name, pair.first.given, pair.second.given, Breaks(name, set)});
    }
    std::stable_partition(group.disagreements.begin(), group.disagreements.end(),
                          std::mem_fn(&Disagreement::breaks));
  }

  Interpreter interpreter_;
  std::map<std::string_view, const LayerSeen*> usual_versions_;
  std::string_view usual_library_;
  std::set<std::string_view> local_splits_;  // The names in which the ranks of some node differ.
};

std::vector<std::pair<const Given*, RankSet>> SettingsOf(const Processes& processes) {
  std::unordered_map<const Given*, RankSet> ranks;
  for (const Process& process : processes) {
    for (const Given* given : process.start->settings) ranks[given].Add(process.rank);
  }
  std::vector<std::pair<const Given*, RankSet>> settings(ranks.begin(), ranks.end());
  std::ranges::sort(settings, [](const auto& one, const auto& other) {
    return std::forward_as_tuple(one.first->name, other.second.size(), *one.first) <
           std::forward_as_tuple(other.first->name, one.second.size(), *other.first);
  });
  return settings;
}

// Only some ranks ask for some names, and only some may have been given them.
Names NeverAsked(const Processes& processes) {
  std::set<std::pair<const Start*, const Names*>> endings;
  for (const Process& process : processes) {
    if (process.never_asked != nullptr && process.start->HasSecret())
      endings.emplace(process.start, process.never_asked);
  }
  Names names;
  for (const auto& [start, listed] : endings) names.insert(listed->begin(), listed->end());
  for (const auto& [start, listed] : endings) {
    for (const Given* given : start->settings) {
      if (!listed->contains(given->name)) names.erase(given->name);
    }
  }
  return names;
}

void Count(const Process& process, Verdict& verdict) {
  verdict.present.Add(process.rank);
  verdict.order = std::max(verdict.order, process.order);
  verdict.key.restart = std::max(verdict.key.restart, process.key->restart);
  if (process.uid >= 0) verdict.uids.insert(process.uid);
  verdict.libraries[process.start->library].Add(process.rank);
  for (const LayerSeen& layer : process.start->layers) verdict.layers[layer].Add(process.rank);
  verdict.starts.insert(process.start);
  verdict.starts.insert(process.later_starts.begin(), process.later_starts.end());
  if (process.saw_difference) verdict.saw_difference.Add(process.rank);
  verdict.has_ended |= process.never_asked != nullptr;
  if (process.ranks == 0) return;
  verdict.sizes[process.ranks].Add(process.rank);
  verdict.has_contradiction |= verdict.sizes.size() > 1 || process.rank >= process.ranks;
}

std::string DoubtAboutValues(const Processes& processes, Grouping& grouping) {
  for (const auto& [name, agreement] : grouping.uncompared()) {
    // A name that we do not know may be one of those.
    const bool is_unknown = agreement != Agreement::kOwn && !IsKnownTuning(name);
    if (agreement != Agreement::kEqual && !is_unknown) continue;
    return Concat("its records cannot show whether ", Printable(name),
                  " is the same on all ranks; ", "give it in one entry of the secret");
  }
  for (const Process& process : processes) {
    const auto is_alike = [&](const Start* later) {
      return grouping.AreAlike(*process.start, *later);
    };
    if (std::ranges::all_of(process.later_starts, is_alike)) continue;
    return Concat(
        process.rank ? Concat("rank ", *process.rank) : "a process",
        " started NCCL again with other settings; give that start its own NCCL_ENV_VAULT_JOB");
  }
  return "";
}

State StateOf(const Verdict& verdict, const Run& run) {
  const auto lacks_secret = [](const Group& group) { return !group.start->HasSecret(); };
  const bool disagrees =
      verdict.has_contradiction || std::ranges::any_of(verdict.groups, &Group::IsBroken);
  if (std::ranges::any_of(verdict.groups, lacks_secret) || (disagrees && !run.may_be_mixed) ||
      (verdict.missing.size() > 0 && !run.may_have_others) || verdict.saw_difference.size() > 0)
    return State::kFault;
  if (!verdict.doubt.empty() || disagrees || verdict.missing.size() > 0) return State::kUnsure;
  return verdict.groups.size() > 1 ? State::kDiffers : State::kOk;
}

}  // namespace

bool Group::IsBroken() const {
  return !start->HasSecret() || !other_versions.empty() || has_other_library ||
         std::ranges::any_of(disagreements, &Disagreement::breaks);
}

Verdict Verdict::On(Run run) {
  Processes& processes = run.processes;
  const Process& first = processes.front();
  const std::string writer = Concat(*first.host, " ", first.pid, " ", FormatRfc3339(first.time));
  Verdict verdict{.id = Concat(kRunIdPrefix, Fingerprint(writer).substr(0, 8)),
                  .doubt = run.doubt,
                  .key = *first.key,
                  .time = first.time};
  std::ranges::stable_sort(processes, {}, &Process::rank);
  for (const Process& process : processes) Count(process, verdict);
  if (!verdict.sizes.empty())
    verdict.missing = verdict.present.MissingBelow(verdict.sizes.rbegin()->first);
  verdict.settings = SettingsOf(processes);
  verdict.never_asked = NeverAsked(processes);

  Grouping grouping(processes, verdict);
  verdict.groups = grouping.Sort(processes);
  for (const auto& [name, agreement] : grouping.uncompared()) {
    if (agreement != Agreement::kOwn) verdict.uncompared.push_back(name);
  }
  if (verdict.doubt.empty()) verdict.doubt = DoubtAboutValues(processes, grouping);
  verdict.state = StateOf(verdict, run);
  if (verdict.state == State::kUnsure && verdict.doubt.empty()) verdict.doubt = run.excuse;
  return verdict;
}

}  // namespace env_vault
