#include "cli/explain/archive.h"

#include <algorithm>

#include "snapshot/condition.h"

namespace env_vault {
namespace {

constexpr std::string_view kOutcomes[] = {"loaded", "cached", "stale", "fell-back", "failed"};

std::string TextIn(const Json& object, std::string_view member) {
  return std::string(object[member].AsString());
}

bool Has(const Json& object, std::string_view member) {
  return std::ranges::count(object.children, member, &Json::name) > 0;
}

std::optional<std::string> TextOrNothing(const Json& value) {
  return value.type == Json::Type::kString ? std::optional<std::string>(value.AsString())
                                           : std::nullopt;
}

Run::Key KeyOf(const Json& record) {
  Run::Key key{.requeue = record["requeue"].AsCount(),
               .mpi_job = TextIn(record, "mpi_job"),
               .restart = record["restart"].AsCount()};
  if (key.mpi_job.empty()) key.step = record["step"].AsCount();
  return key;
}

Given ReadGiven(const Json& setting) {
  Given given{.name = TextIn(setting, "name"), .source = TextIn(setting, "source")};
  given.value = TextOrNothing(setting["value"]);
  if (Has(setting, "getenv")) given.by_getenv.emplace(TextOrNothing(setting["getenv"]));
  given.is_secret = !Has(setting, "value");
  const std::string_view entry = setting["entry"].AsString();
  given.condition = entry.substr(SplitEntryName(entry).plain.size());
  given.locked = setting["locked"].text.view() == "true";
  for (const Json& origin : setting["overruled"].children)
    given.overruled.emplace_back(origin.AsString());
  return given;
}

}  // namespace

std::string UsualSpelling(std::string path) {
  const size_t slash = path.find('/');
  if (slash != std::string::npos && path.compare(slash, 6, "/data/") == 0) path.erase(slash, 5);
  return path;
}

const Start* Archive::KeepStart(const Json& record) {
  Start start{TextIn(record, "library"),
              TextIn(record, "outcome"),
              TextIn(record, "error"),
              {},
              TextIn(record, "digest")};
  for (const Json& layer : record["layers"].children)
    start.layers.push_back({UsualSpelling(TextIn(layer, "path")),
                            layer["version"].AsCount().value_or(0), TextIn(layer, "created")});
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
  Run& run = jobs_[TextIn(record, "job")][KeyOf(record)];
  const std::string* host = &*hosts_.insert(TextIn(record, "host")).first;
  const int64_t pid = record["pid"].AsCount().value_or(0);
  if (!is_init) {
    Names names;
    for (const Json& name : record["never_asked"].children) names.emplace(name.AsString());
    run.never_asked[{host, pid}] = &*name_lists_.insert(std::move(names)).first;
    return true;
  }
  run.records.push_back({record["rank"].AsCount(), host, pid, KeepStart(record),
                         TextIn(record, "time"), record["ranks"].AsCount().value_or(0)});
  return true;
}

}  // namespace env_vault
