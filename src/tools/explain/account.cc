#include "tools/explain/account.h"

#include <algorithm>
#include <span>

#include "base/console.h"
#include "base/printable.h"
#include "base/text.h"
#include "secret/resolve.h"
#include "tools/explain/wording.h"

namespace env_vault {
namespace {

constexpr size_t kMostGroups = 6;
constexpr size_t kMostHosts = 3;
constexpr size_t kMostValues = 3;

std::string RanksAndHosts(const Group& group) {
  const size_t shown = std::min(group.hosts.size(), kMostHosts);
  const std::vector<std::string_view> hosts(
      group.hosts.begin(), std::next(group.hosts.begin(), static_cast<int>(shown)));
  return Concat(
      group.ranks.Describe(), " on ", Printable(Join(hosts, ", ")),
      shown < group.hosts.size() ? Concat(" and ", group.hosts.size() - shown, " more") : "");
}

// Continues a sentence that starts with the group's ranks.
std::string FaultOf(const Group& group) {
  if (!group.start->HasSecret()) return group.start->outcome == "failed" ? "failed" : "fell back";
  std::vector<std::string> faults;
  for (const auto& [own, usual] : group.other_versions)
    faults.push_back((own->version == usual->version ? "another " : "") + DescribeLayer(*own));
  if (group.has_other_library) faults.push_back(group.start->library);
  for (const Disagreement& one : group.disagreements) {
    if (one.breaks || !group.IsBroken()) faults.push_back(Concat("another ", one.name));
  }
  return "had " + (faults.empty() ? "other settings" : Printable(Join(faults, ", "), 100));
}

std::span<const Group> OddGroups(const Verdict& verdict) {
  return std::span(verdict.groups).subspan(verdict.groups.front().start->HasSecret() ? 1 : 0);
}

// Gives the first few of `parts`, and the ranks of each if there are several.
template <typename Part, typename Describe>
std::vector<std::string> WithRanks(const std::map<Part, RankSet>& parts, Describe describe) {
  std::vector<std::string> texts;
  for (const auto& [part, ranks] : parts) {
    if (texts.size() == kMostGroups) break;
    texts.push_back(describe(part) + (parts.size() > 1 ? " on " + ranks.Describe() : ""));
  }
  if (parts.size() > texts.size())
    texts.push_back(Concat("and ", parts.size() - texts.size(), " more"));
  return texts;
}

std::string DescribeOddGroup(const Group& group, const Verdict& verdict) {
  std::string text = Paint(Concat(RanksAndHosts(group), " ", FaultOf(group)),
                           group.IsBroken() ? Colour::kRed : Colour::kYellow) +
                     "\n";
  const auto printable = [](std::string_view error) { return Printable(error, 1000); };
  if (!group.start->HasSecret())
    text += Concat("  ", Join(WithRanks(group.errors, printable), "\n  "), "\n");
  for (const auto& [own, other] : group.other_versions) {
    text += Concat("  ", DescribeLayer(*own), ", written ", Printable(own->created), "; ",
                   verdict.layers.at(*other).Describe(), " had ", DescribeLayer(*other),
                   ", written ", Printable(other->created), "\n");
  }
  const std::string others = Concat("; ", verdict.groups.front().ranks.Describe(), " had ");
  for (const auto& [name, own, other, breaks] : group.disagreements)
    text += Concat("  ", Printable(name), ": ", ValueAndSource(own), others, ValueAndSource(other),
                   "\n");
  return text;
}

std::string DescribeMissing(const Verdict& verdict) {
  return verdict.missing.Describe() + " left no record";
}

std::string DescribeSizes(const Verdict& verdict) {
  const auto describe = [](int64_t size) { return Concat("a size of ", size); };
  return Concat("ranks and sizes contradict each other: ",
                verdict.sizes.size() == 1 ? verdict.present.Describe() + " with " : "",
                Join(WithRanks(verdict.sizes, describe), ", "));
}

std::string DescribeFaults(const Verdict& verdict) {
  const std::span<const Group> odd = OddGroups(verdict);
  std::string text;
  for (const Group& group : odd.first(std::min(odd.size(), kMostGroups)))
    text += DescribeOddGroup(group, verdict);
  if (odd.size() > kMostGroups)
    text += Concat("and ", odd.size() - kMostGroups, " more groups of ranks; --json has all\n");
  if (verdict.missing.size() > 0) {
    text += Concat(
        Paint(DescribeMissing(verdict), Colour::kRed),
        "\n  The plugin was not loaded there, NCCL has not started, or the record was lost.",
        "\n  If nodes do not share the folder, another node's may hold it; give them all.\n");
  }
  if (verdict.has_contradiction) text += Paint(DescribeSizes(verdict), Colour::kRed) + "\n";
  if (verdict.state == State::kFault && !verdict.doubt.empty())
    text += Concat("Also, ", verdict.doubt, "\n");
  return text.empty() ? "" : "\n" + text;
}

std::string DescribeUsualGroup(const Verdict& verdict) {
  const Group& usual = verdict.groups.front();
  std::vector<std::string> outcomes;
  outcomes.reserve(usual.outcomes.size());
  for (const auto& [outcome, count] : usual.outcomes)
    outcomes.push_back(Concat(count, " ", outcome));
  const auto printable = [](std::string_view library) { return Printable(library); };
  return Concat("\n", RanksAndHosts(usual), " ran with ",
                Join(WithRanks(usual.layers, DescribeLayers), "; "), " (", Join(outcomes, ", "),
                ")\nunder ", Join(WithRanks(verdict.libraries, printable), "; "), "\n");
}

// The first list has a row for each value, and the second a line for each that overruled another.
std::string DescribeSettings(const Verdict& verdict) {
  std::vector<std::vector<std::string>> rows = {{"NAME", "SOURCE", "RANKS", "VALUE"}};
  std::string overruled;
  for (auto first = verdict.settings.begin(); first != verdict.settings.end();) {
    const std::string& name = first->first->name;
    const auto end = std::find_if(first, verdict.settings.end(),
                                  [&](auto& one) { return one.first->name != name; });
    const std::span values(first, end);
    first = end;
    // An image brings many such variables, and they say nothing.
    const auto says_nothing = [](const auto& one) {
      return one.first->is_secret && one.first->source == kEnvironmentSource &&
             one.first->overruled.empty();
    };
    if (FindParameter(name) == nullptr && std::ranges::all_of(values, says_nothing)) continue;
    const size_t shown = values.size() > kMostValues + 1 ? kMostValues : values.size();
    for (const auto& [given, ranks] : values.first(shown)) {
      const bool is_everywhere = ranks.size() == verdict.present.size();
      rows.push_back({Printable(name), SourceOf(*given), is_everywhere ? "all" : ranks.Describe(),
                      ValueOf(given)});
      if (given->overruled.empty()) continue;
      overruled += Concat("  ", Printable(name), ": ", SourceOf(*given), " overruled ",
                          Printable(Join(given->overruled, ", ")),
                          is_everywhere ? "" : " on " + ranks.Describe(), "\n");
    }
    if (values.size() > shown)
      rows.push_back(
          {Printable(name), "...", "...", Concat("(", values.size() - shown, " more values)")});
  }
  return Concat("\n", AlignColumns(std::move(rows)), overruled.empty() ? "" : "\nOverruled:\n",
                overruled);
}

Json LayersAsJson(const std::vector<LayerSeen>& layers) {
  Json list = Json::Array();
  for (const auto& [path, version, created, mount] : layers)
    list.Add(Json::Object({{"path", AsJsonString(path)},
                           {"version", version == 0 ? Json() : Json::Number(version)},
                           {"created", StringOrNull(created)}}));
  return list;
}

// The layers of the lowest rank come first, in their order.
std::vector<LayerSeen> AllLayers(const Group& group) {
  std::vector<LayerSeen> all = group.start->layers;
  std::set<LayerSeen> listed(all.begin(), all.end());
  for (const auto& [layers, ranks] : group.layers) {
    for (const LayerSeen& layer : layers) {
      if (listed.insert(layer).second) all.push_back(layer);
    }
  }
  return all;
}

Json GroupAsJson(const Group& group) {
  Json differences = Json::Array();
  for (const auto& [name, own, usual, breaks] : group.disagreements) {
    differences.Add(Json::Object({{"name", AsJsonString(name)},
                                  {"breaks", Json::Boolean(breaks)},
                                  {"value", ValueAsJson(own)},
                                  {"source", SourceAsJson(own)},
                                  {"usual_value", ValueAsJson(usual)},
                                  {"usual_source", SourceAsJson(usual)}}));
  }
  Json outcomes = Json::Object();
  for (const auto& [outcome, count] : group.outcomes) outcomes.Add(Json::Number(count), outcome);
  Json errors = Json::Array();
  for (const auto& [error, ranks] : group.errors)
    errors.Add(
        Json::Object({{"ranks", Json::String(ranks.Ranges())}, {"error", AsJsonString(error)}}));
  const Start& start = *group.start;
  return Json::Object({{"ranks", Json::String(group.ranks.Ranges())},
                       {"hosts", StringsAsJson(group.hosts)},
                       {"outcomes", outcomes},
                       {"error", StringOrNull(start.error)},
                       {"errors", errors},
                       {"layers", LayersAsJson(AllLayers(group))},
                       {"digest", AsJsonString(start.digest)},
                       {"differences", differences}});
}

}  // namespace

std::string Summarize(const Verdict& verdict) {
  if (verdict.state == State::kUnsure) return verdict.doubt;
  const int64_t count = verdict.present.size();
  if (verdict.state == State::kOk)
    return count == 1 ? "its one rank got the secret" : Concat("all ", count, " ranks agree");
  std::span<const Group> odd = OddGroups(verdict);
  if (verdict.state == State::kFault) odd = odd.first(std::ranges::count_if(odd, &Group::IsBroken));
  const size_t named = odd.size() > kMostValues ? 1 : odd.size();
  std::vector<std::string> faults;
  for (const Group& group : odd.first(named))
    faults.push_back(Concat(group.ranks.Describe(), " ", FaultOf(group)));
  if (named < odd.size())
    faults.push_back(Concat(odd.size() - named, " more groups of ranks differ"));
  if (verdict.has_contradiction) {
    faults.push_back(DescribeSizes(verdict));
  } else if (verdict.missing.size() > 0) {
    faults.push_back(DescribeMissing(verdict));
  }
  if (faults.empty()) {
    return Concat(verdict.saw_difference.Describe(), " met a rank with other settings, which is ",
                  "another job's, or had set them after NCCL started");
  }
  return Join(faults, "; ");
}

std::string GiveAccount(const Verdict& verdict) {
  std::string unasked =
      verdict.never_asked.empty() ? "none" : Printable(Join(verdict.never_asked, ", "), 2000);
  if (!verdict.has_ended) unasked = "not known until a rank ends";
  return Concat(DescribeFaults(verdict), DescribeUsualGroup(verdict), DescribeSettings(verdict),
                "\nNever asked for: ", unasked, "\n", DescribeUncompared(verdict.uncompared));
}

Json VerdictAsJson(const Verdict& verdict) {
  Json groups = Json::Array();
  for (const Group& group : verdict.groups) groups.Add(GroupAsJson(group));
  Json settings = Json::Array();
  for (const auto& [given, ranks] : verdict.settings) {
    settings.Add(Json::Object({{"name", AsJsonString(given->name)},
                               {"value", ValueAsJson(given)},
                               {"source", SourceAsJson(given)},
                               {"overruled", StringsAsJson(given->overruled)},
                               {"ranks", Json::String(ranks.Ranges())}}));
    if (const auto& seen = given->by_getenv)
      settings.children.back().Add(*seen ? AsJsonString(**seen) : Json(), "getenv");
  }
  Json json = Json::Object(
      {{"ok", Json::Boolean(Passes(verdict.state))},
       {"state", Json::String(NameOf(verdict.state))},
       {"verdict", Json::String(Summarize(verdict))},
       {"missing", Json::String(verdict.missing.Ranges())},
       {"not_compared", StringsAsJson(verdict.uncompared)},
       {"never_asked", verdict.has_ended ? StringsAsJson(verdict.never_asked) : Json()}});
  json.Add(std::move(groups), "groups");
  json.Add(std::move(settings), "settings");
  return json;
}

}  // namespace env_vault
