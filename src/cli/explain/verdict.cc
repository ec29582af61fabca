#include "cli/explain/verdict.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "parameters/parameters.h"

namespace env_vault {
namespace {

std::map<LayerSeen, RankSet> LayersOf(const Run& run) {
  std::map<LayerSeen, RankSet> layers;
  for (const RankRecord& record : run.records) {
    for (const LayerSeen& layer : record.start->layers) layers[layer].Add(record.rank);
  }
  return layers;
}

// Ranks may have layers of their own. Only two versions of one path are a disagreement.
std::map<std::string_view, const LayerSeen*> UsualVersions(
    const Run& run, const std::map<LayerSeen, RankSet>& layers) {
  std::map<std::string_view, const LayerSeen*> usual;
  for (const RankRecord& record : run.records) {
    for (const LayerSeen& layer : record.start->layers) {
      const LayerSeen*& best = usual.emplace(layer.path, &layer).first->second;
      if (layers.at(layer).size() > layers.at(*best).size()) best = &layer;
    }
  }
  return usual;
}

// For each key, the mark that most of its ranks have.
std::map<std::string_view, const PrivateMark*> UsualMarks(const Run& run) {
  std::map<std::string_view, int64_t> counts;
  std::map<std::string_view, const PrivateMark*> usual;
  for (const RankRecord& record : run.records) {
    const PrivateMark& mark = record.start->private_mark;
    if (mark.key.empty()) continue;
    const PrivateMark*& best = usual.emplace(mark.key, &mark).first->second;
    const int64_t count = ++counts[mark.digest];
    if (count > counts[best->digest]) best = &mark;
  }
  return usual;
}

// Ranks of one key are compared by their values, and all others only by where those came from.
std::string LabelOf(const PrivateMark& mark,
                    const std::map<std::string_view, const PrivateMark*>& usual) {
  if (mark.key.empty()) return mark.origin;
  const PrivateMark& of_key = *usual.at(mark.key);
  return mark.digest == of_key.digest ? of_key.origin : mark.digest;
}

std::vector<Group> GroupsOf(const Run& run, const std::map<LayerSeen, RankSet>& layers) {
  const auto usual_versions = UsualVersions(run, layers);
  const auto usual_marks = UsualMarks(run);
  std::map<std::tuple<std::string_view, std::string_view, std::string, std::vector<LayerSeen>>,
           size_t>
      positions;
  std::vector<Group> groups;
  for (const RankRecord& record : run.records) {
    const Start& start = *record.start;
    Group own{&start, LabelOf(start.private_mark, usual_marks)};
    std::vector<LayerSeen> unusual;
    for (const LayerSeen& layer : start.layers) {
      const LayerSeen* usual = usual_versions.at(layer.path);
      if (layer == *usual) continue;
      unusual.push_back(layer);
      own.other_versions.emplace_back(&layer, usual);
    }
    const std::string_view outcome = start.outcome;
    const auto [position, is_new] = positions.try_emplace(
        {start.HasSecret() ? "" : outcome, start.digest, own.private_values, std::move(unusual)},
        groups.size());
    Group& group = is_new ? groups.emplace_back(std::move(own)) : groups[position->second];
    group.ranks.Add(record.rank);
    group.hosts.insert(*record.host);
    ++group.outcomes[outcome];
    if (!start.error.empty()) group.errors[start.error].Add(record.rank);
    group.layers[start.layers].Add(record.rank);
  }
  const auto weight = [](const Group& group) {
    return std::tuple(group.start->HasSecret(), group.other_versions.empty(), group.ranks.size());
  };
  const auto usual = std::ranges::max_element(groups, {}, weight);
  std::rotate(groups.begin(), usual, usual + 1);
  return groups;
}

void CompareWith(const Group& first, Group& group) {
  const Start& usual = *first.start;
  if (group.start->digest == usual.digest && group.private_values == first.private_values) return;
  std::map<std::string_view, Disagreement> by_name;
  for (const Start* start : {group.start, &usual}) {
    for (const Given* given : start->settings) {
      if (!RanksMustAgree(given->name) || !(given->value || given->is_secret || given->by_getenv))
        continue;
      Disagreement& pair = by_name.emplace(given->name, Disagreement{given->name}).first->second;
      (start == &usual ? pair.usual : pair.own) = given;
    }
  }
  std::vector<Disagreement> hidden;
  for (const auto& [name, pair] : by_name) {
    if (pair.own == nullptr || pair.usual == nullptr || pair.own->value != pair.usual->value ||
        pair.own->is_secret != pair.usual->is_secret ||
        pair.own->by_getenv != pair.usual->by_getenv) {
      group.disagreements.push_back(pair);
    } else if (pair.own->is_secret) {
      hidden.push_back(pair);
    }
  }
  // If nothing that can be seen explains the difference, a private value does.
  if (group.disagreements.empty()) group.disagreements = hidden;
}

std::vector<std::pair<const Given*, RankSet>> SettingsOf(const Run& run) {
  std::unordered_map<const Given*, RankSet> ranks;
  for (const RankRecord& record : run.records) {
    for (const Given* given : record.start->settings) ranks[given].Add(record.rank);
  }
  std::vector<std::pair<const Given*, RankSet>> settings(ranks.begin(), ranks.end());
  std::ranges::sort(settings, [](const auto& one, const auto& other) {
    return std::forward_as_tuple(one.first->name, other.second.size(), *one.first) <
           std::forward_as_tuple(other.first->name, one.second.size(), *other.first);
  });
  return settings;
}

// Only some ranks ask for some names, and only some may have been given them.
Names NeverAsked(const Run& run) {
  std::set<std::pair<const Start*, const Names*>> endings;
  for (const RankRecord& record : run.records) {
    const auto listed = run.never_asked.find({record.host, record.pid});
    if (listed != run.never_asked.end() && record.start->HasSecret())
      endings.emplace(record.start, listed->second);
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

}  // namespace

Verdict Verdict::On(Run& run) {
  // A record may have been read twice, as from a folder and from a log.
  const auto identity = [](const RankRecord& one) {
    return std::tie(one.rank, *one.host, one.pid, one.time, *one.start);
  };
  const auto is_same = [](const RankRecord& one, const RankRecord& other) {
    return one.rank == other.rank && one.host == other.host && one.pid == other.pid &&
           one.time == other.time && one.start == other.start;
  };
  std::ranges::sort(run.records, {}, identity);
  run.records.erase(std::unique(run.records.begin(), run.records.end(), is_same),
                    run.records.end());

  Verdict verdict{.time = std::ranges::min_element(run.records, {}, &RankRecord::time)->time,
                  .layers = LayersOf(run),
                  .settings = SettingsOf(run),
                  .never_asked = NeverAsked(run),
                  .has_ended = !run.never_asked.empty()};
  verdict.groups = GroupsOf(run, verdict.layers);
  for (Group& group : verdict.groups) CompareWith(verdict.groups.front(), group);
  std::optional<int64_t> previous;
  for (const RankRecord& record : run.records) {
    if (record.rank && record.rank == std::exchange(previous, record.rank))
      verdict.repeated.Add(record.rank);
    verdict.present.Add(record.rank);
    verdict.libraries[record.start->library].Add(record.rank);
  }
  const int64_t ranks = std::ranges::max_element(run.records, {}, &RankRecord::ranks)->ranks;
  verdict.missing = verdict.present.MissingBelow(ranks);
  return verdict;
}

}  // namespace env_vault
