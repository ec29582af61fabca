#include "cli/explain/archive.h"

#include <algorithm>

#include "snapshot/condition.h"

namespace env_vault {
namespace {

constexpr std::string_view kOutcomes[] = {"loaded", "cached", "stale", "fell-back", "failed"};

std::string TextIn(const Json& object, std::string_view member) {
  return std::string(object[member].AsString());
}

Given ReadGiven(const Json& setting) {
  Given given{.name = TextIn(setting, "name"), .source = TextIn(setting, "source")};
  if (setting["value"].type == Json::Type::kString) given.value = TextIn(setting, "value");
  given.is_secret = std::ranges::count(setting.children, "value", &Json::name) == 0;
  const std::string_view entry = setting["entry"].AsString();
  given.condition = entry.substr(SplitEntryName(entry).plain.size());
  given.locked = setting["locked"].text.view() == "true";
  for (const Json& origin : setting["overruled"].children)
    given.overruled.emplace_back(origin.AsString());
  return given;
}

}  // namespace

const Start* Archive::KeepStart(const Json& record) {
  Start start{TextIn(record, "library"),
              TextIn(record, "outcome"),
              TextIn(record, "error"),
              {},
              TextIn(record, "digest")};
  for (const Json& layer : record["layers"].children)
    start.layers.push_back(
        {TextIn(layer, "path"), layer["version"].AsCount().value_or(0), TextIn(layer, "created")});
  start.settings.reserve(record["settings"].children.size());
  for (const Json& setting : record["settings"].children)
    start.settings.push_back(&*givens_.insert(ReadGiven(setting)).first);
  return &*starts_.insert(std::move(start)).first;
}

bool Archive::Add(const Json& record) {
  const std::string_view event = record["event"].AsString();
  const bool is_init = event == "init" &&
                       std::ranges::count(kOutcomes, record["outcome"].AsString()) > 0 &&
                       !record["digest"].AsString().empty();
  if (!is_init && event != "finalize") return false;
  Run& run = jobs_[TextIn(record, "job")][{record["requeue"].AsCount(), record["step"].AsCount(),
                                           record["restart"].AsCount()}];
  const std::string* host = &*hosts_.insert(TextIn(record, "host")).first;
  const int64_t pid = record["pid"].AsCount().value_or(0);
  if (!is_init) {
    Names names;
    for (const Json& name : record["never_asked"].children) names.emplace(name.AsString());
    run.never_asked[{host, pid}] = &*name_lists_.insert(std::move(names)).first;
    return true;
  }
  if (run.time.empty() || record["time"].AsString() < run.time)
    run.time = record["time"].AsString();
  run.ranks = std::max(run.ranks, record["ranks"].AsCount().value_or(0));
  run.records.push_back({record["rank"].AsCount(), host, pid, KeepStart(record)});
  return true;
}

}  // namespace env_vault
