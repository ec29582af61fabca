#include "cli/explain/account.h"

#include <algorithm>
#include <span>

#include "base/printable.h"
#include "base/text.h"
#include "cli/console.h"
#include "settings/secret_path.h"

namespace env_vault {
namespace {

constexpr size_t kMostGroups = 6;
constexpr size_t kMostHosts = 3;
constexpr size_t kMostValues = 3;

std::string DescribeLayer(const LayerSeen& layer) {
  return Printable(FormatSecretPath({layer.path, layer.version}));
}

std::string ValueOf(const Given* given) {
  if (given != nullptr && given->is_secret) return "********";
  if (given == nullptr || !given->value) return "(unset)";
  const std::string text = Printable(*given->value, 120);
  return text.empty() || Trim(text) != text ? Concat("\"", text, "\"") : text;
}

std::string SourceOf(const Given& given) {
  std::string source = given.source;
  if (!given.condition.empty()) source += Concat(" [", given.condition.substr(1), "]");
  return Printable(given.locked ? source + ", locked" : source);
}

std::string ValueAndSource(const Given* given) {
  return ValueOf(given) + (given == nullptr ? "" : " from " + SourceOf(*given));
}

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
  for (const Disagreement& one : group.disagreements)
    faults.push_back(Concat("another ", one.name));
  return "had " + (faults.empty() ? "other settings" : Printable(Join(faults, ", "), 100));
}

std::span<const Group> OddGroups(const Verdict& verdict) {
  return std::span(verdict.groups).subspan(verdict.groups.front().start->HasSecret() ? 1 : 0);
}

std::string DescribeOddGroup(const Group& group, const Group& usual) {
  std::string text = Paint(Concat(RanksAndHosts(group), " ", FaultOf(group)), Colour::kRed) + "\n";
  const std::string others = Concat("; ", usual.ranks.Describe(), " had ");
  if (!group.start->HasSecret()) text += Concat("  ", Printable(group.start->error, 1000), "\n");
  for (const auto& [own, other] : group.other_versions) {
    text += Concat("  ", DescribeLayer(*own), ", written ", Printable(own->created), others,
                   DescribeLayer(*other), ", written ", Printable(other->created), "\n");
  }
  for (const auto& [name, own, other] : group.disagreements)
    text += Concat("  ", name, ": ", ValueAndSource(own), others, ValueAndSource(other), "\n");
  return text;
}

std::string DescribeFaults(const Verdict& verdict) {
  const std::span<const Group> odd = OddGroups(verdict);
  std::string text;
  for (const Group& group : odd.first(std::min(odd.size(), kMostGroups)))
    text += DescribeOddGroup(group, verdict.groups.front());
  if (odd.size() > kMostGroups)
    text += Concat("and ", odd.size() - kMostGroups, " more groups of ranks; --json has all\n");
  if (verdict.missing.size() > 0) {
    text += Concat(
        Paint(verdict.missing.Describe() + " left no record", Colour::kRed),
        "\n  The plugin was not loaded there, NCCL has not started, or the record was lost.\n");
  }
  if (verdict.repeated.size() > 0)
    text +=
        verdict.repeated.Describe() +
        " started NCCL more than once; to judge runs apart, give each its own NCCL_ENV_VAULT_JOB\n";
  return text.empty() ? "" : "\n" + text;
}

std::string DescribeUsualGroup(const Verdict& verdict) {
  const Group& usual = verdict.groups.front();
  std::vector<std::string> outcomes;
  outcomes.reserve(usual.outcomes.size());
  for (const auto& [outcome, count] : usual.outcomes)
    outcomes.push_back(Concat(count, " ", outcome));
  std::string text = Concat("\n", RanksAndHosts(usual), " ran with ",
                            DescribeLayers(usual.start->layers), " (", Join(outcomes, ", "), ")\n");
  std::vector<std::string> libraries;
  for (const auto& [library, ranks] : verdict.libraries) {
    if (libraries.size() < kMostGroups)
      libraries.push_back(Printable(library) +
                          (verdict.libraries.size() > 1 ? " on " + ranks.Describe() : ""));
  }
  return Concat(text, "under ", Join(libraries, "; "), "\n");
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
    first = end;
  }
  return Concat("\n", AlignColumns(std::move(rows)), overruled.empty() ? "" : "\nOverruled:\n",
                overruled);
}

Json LayersAsJson(const std::vector<LayerSeen>& layers) {
  Json list = Json::Array();
  for (const auto& [path, version, created] : layers)
    list.Add(Json::Object({{"path", AsJsonString(path)},
                           {"version", version == 0 ? Json() : Json::Number(version)},
                           {"created", StringOrNull(created)}}));
  return list;
}

Json ValueAsJson(const Given* given) {
  return given != nullptr && given->value ? AsJsonString(*given->value) : Json();
}
Json SourceAsJson(const Given* given) {
  return given == nullptr ? Json() : AsJsonString(given->source);
}

Json GroupAsJson(const Group& group) {
  Json differences = Json::Array();
  for (const auto& [name, own, usual] : group.disagreements) {
    differences.Add(Json::Object({{"name", Json::String(name)},
                                  {"value", ValueAsJson(own)},
                                  {"source", SourceAsJson(own)},
                                  {"usual_value", ValueAsJson(usual)},
                                  {"usual_source", SourceAsJson(usual)}}));
  }
  Json outcomes = Json::Object();
  for (const auto& [outcome, count] : group.outcomes) outcomes.Add(Json::Number(count), outcome);
  const Start& start = *group.start;
  return Json::Object({{"ranks", Json::String(group.ranks.Ranges())},
                       {"hosts", StringsAsJson(group.hosts)},
                       {"outcomes", outcomes},
                       {"error", StringOrNull(start.error)},
                       {"layers", LayersAsJson(start.layers)},
                       {"digest", AsJsonString(start.digest)},
                       {"differences", differences}});
}

}  // namespace

std::string DescribeLayers(const std::vector<LayerSeen>& layers) {
  std::vector<std::string> names(layers.size());
  std::ranges::transform(layers, names.begin(), DescribeLayer);
  return names.empty() ? "no secret" : Join(names, ",");
}

std::string Summarize(const Verdict& verdict) {
  const int64_t count = verdict.present.size();
  if (verdict.IsSound())
    return count == 1 ? "its one rank got the secret" : Concat("all ", count, " ranks agree");
  const std::span<const Group> odd = OddGroups(verdict);
  const size_t named = odd.size() > kMostValues ? 1 : odd.size();
  std::vector<std::string> faults;
  for (const Group& group : odd.first(named))
    faults.push_back(Concat(group.ranks.Describe(), " ", FaultOf(group)));
  if (named < odd.size())
    faults.push_back(Concat(odd.size() - named, " more groups of ranks differ"));
  if (verdict.missing.size() > 0) faults.push_back(verdict.missing.Describe() + " left no record");
  return Join(faults, "; ");
}

std::string GiveAccount(const Verdict& verdict) {
  std::string unasked =
      verdict.never_asked.empty() ? "none" : Printable(Join(verdict.never_asked, ", "), 2000);
  if (!verdict.has_ended) unasked = "not known until a rank ends";
  return Concat(DescribeFaults(verdict), DescribeUsualGroup(verdict), DescribeSettings(verdict),
                "\nNever asked for: ", unasked, "\n");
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
  }
  Json json = Json::Object(
      {{"ok", Json::Boolean(verdict.IsSound())},
       {"verdict", Json::String(Summarize(verdict))},
       {"missing", Json::String(verdict.missing.Ranges())},
       {"never_asked", verdict.has_ended ? StringsAsJson(verdict.never_asked) : Json()}});
  json.Add(std::move(groups), "groups");
  json.Add(std::move(settings), "settings");
  return json;
}

}  // namespace env_vault
