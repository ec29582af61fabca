#include "tools/explain/contrast.h"

#include <algorithm>

#include "base/console.h"
#include "base/printable.h"
#include "base/text.h"
#include "tools/edit/import/one_run.h"
#include "tools/explain/meanings.h"
#include "tools/explain/wording.h"

namespace env_vault {
namespace {

constexpr size_t kMostShown = 3;

using Values = std::map<std::string, Contrast::Value>;  // By what they mean.

// All the values that a job's ranks had, in any of its runs.
struct Profile {
  std::map<std::string, Values> circumstances;
  std::map<std::string, Values> settings;
};

Profile ProfileOf(const JudgedJob& job, Interpreter& interpreter) {
  Profile profile;
  const auto add = [&](const std::string& name, const std::string& meaning, std::string text) {
    profile.circumstances[name].try_emplace(meaning, Contrast::Value{std::move(text)});
  };
  std::set<const Start*> starts;
  for (const Verdict& run : job.runs) {
    starts.insert(run.starts.begin(), run.starts.end());
    for (const auto& [size, ranks] : run.sizes) add("ranks", Concat(size), Concat(size));
    std::set<std::string_view> hosts;
    for (const Group& group : run.groups) hosts.insert(group.hosts.begin(), group.hosts.end());
    add("nodes", Concat(hosts.size()), Concat(hosts.size()));
  }
  std::map<std::string_view, size_t> counts;
  for (const Start* start : starts) {
    std::string versions;
    for (const LayerSeen& layer : start->layers)
      versions += Concat(layer.path, "@", layer.version, " ", layer.created, ",");
    add("secret", versions, DescribeLayers(start->layers));
    add("library", start->library, Printable(start->library));
    for (const auto& [fact, value] : start->hardware) add(fact, value, Printable(value));
    for (const auto& [name, meaning] : interpreter.Of(*start)) {
      ++counts[name];
      profile.settings[std::string(name)].try_emplace(
          meaning.text, Contrast::Value{ValueAndSource(meaning.given), meaning.given});
    }
  }
  for (const auto& [name, count] : counts) {
    if (count < starts.size())
      profile.settings[std::string(name)].try_emplace("", Contrast::Value{ValueOf(nullptr)});
  }
  return profile;
}

void AddIfDifferent(const std::string& name, bool is_setting, const Values& first,
                    const Values& second, std::vector<Contrast::Row>& rows) {
  if (std::ranges::equal(first, second,
                         [](auto& one, auto& other) { return one.first == other.first; }))
    return;
  Contrast::Row& row = rows.emplace_back(Contrast::Row{name, is_setting});
  for (const auto& [meaning, value] : first) row.values[0].push_back(value);
  for (const auto& [meaning, value] : second) row.values[1].push_back(value);
  // The secret was made again, or the values are hidden.
  if (std::ranges::equal(row.values[0], row.values[1], {}, &Contrast::Value::text,
                         &Contrast::Value::text))
    row.values[1].front().text.insert(0, "another ");
}

std::string Cell(const std::vector<Contrast::Value>& values) {
  std::vector<std::string> texts;
  for (size_t at = 0; at < std::min(values.size(), kMostShown); ++at)
    texts.push_back(values[at].text);
  if (values.size() > kMostShown)
    texts.push_back(Concat("and ", values.size() - kMostShown, " more"));
  return Join(texts, "; ");
}

Json ValuesAsJson(const std::vector<Contrast::Value>& values, bool is_setting) {
  Json list = Json::Array();
  for (const auto& [text, given] : values) {
    list.Add(Json::Object({{"value", is_setting ? ValueAsJson(given) : Json::String(text)},
                           {"source", SourceAsJson(given)}}));
  }
  return list;
}

}  // namespace

Contrast Contrast::Between(const JudgedJob& first, const JudgedJob& second) {
  std::set<const Start*> starts;
  for (const JudgedJob* job : {&first, &second}) {
    for (const Verdict& run : job->runs) starts.insert(run.starts.begin(), run.starts.end());
  }
  Interpreter interpreter(starts, true);
  Profile one = ProfileOf(first, interpreter);
  Profile other = ProfileOf(second, interpreter);
  Contrast contrast{{NameOfJob(first), NameOfJob(second)}};
  // A job that does not say what it ran on may have run on the same.
  for (const char* name : {"secret", "library", "gpu", "product", "arch", "ranks", "nodes"}) {
    if (one.circumstances.contains(name) && other.circumstances.contains(name))
      AddIfDifferent(name, false, one.circumstances[name], other.circumstances[name],
                     contrast.rows);
  }
  const Values unset = {{"", {ValueOf(nullptr)}}};
  for (const auto& [name, values] : one.settings) other.settings.try_emplace(name, unset);
  for (const auto& [name, values] : other.settings)
    AddIfDifferent(name, true, one.settings.try_emplace(name, unset).first->second, values,
                   contrast.rows);
  for (const auto& [name, agreement] : interpreter.uncompared()) {
    if (std::ranges::count(contrast.rows, name, &Row::name) == 0 && !BelongsToOneRun(name, ""))
      contrast.uncompared.push_back(name);
  }
  return contrast;
}

std::string Contrast::AsText() const {
  std::vector<std::vector<std::string>> table = {{"", jobs[0], jobs[1]}};
  for (const Row& row : rows)
    table.push_back({Printable(row.name), Cell(row.values[0]), Cell(row.values[1])});
  return Concat(rows.empty() ? Concat("nothing differs between ", jobs[0], " and ", jobs[1], "\n")
                             : AlignColumns(std::move(table)),
                DescribeUncompared(uncompared));
}

Json Contrast::AsJson() const {
  Json differences = Json::Array();
  for (const Row& row : rows) {
    differences.Add(Json::Object({{"name", AsJsonString(row.name)},
                                  {"first", ValuesAsJson(row.values[0], row.is_setting)},
                                  {"second", ValuesAsJson(row.values[1], row.is_setting)}}));
  }
  return Json::Object({{"differences", differences}, {"not_compared", StringsAsJson(uncompared)}});
}

}  // namespace env_vault
