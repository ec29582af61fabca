#include "plugin/delivery.h"

#include <cstdio>
#include <map>

#include "base/printable.h"
#include "base/signals.h"
#include "base/text.h"
#include "load/load.h"
#include "plugin/environ_export.h"
#include "plugin/table.h"

namespace env_vault {
namespace {

constexpr char kFallingBack[] = ", using getenv()";
constexpr char kFailing[] = ", failing because NCCL_ENV_VAULT_REQUIRED is on";

std::string DescribeSnapshot(const Snapshot& snapshot, size_t names) {
  const std::string paths = Printable(FormatSecretPaths(snapshot.Paths()), 700);
  const std::optional<Duration> age = snapshot.cache_age;
  return Concat("loaded ", names, " entries from ", paths,
                age ? Concat(" (from the node cache, ", FormatDuration(*age), " old)") : "");
}

Status Apply(const Snapshot& snapshot, const Settings& settings, Delivery& delivery) {
  // The host's other threads may have changed the environment during the load.
  const Environment environment = CopyProcessEnvironment();
  const std::vector<Answer> answers = Resolve(snapshot, settings, environment);
  Result<Arena> table = Table::Build(answers);
  if (!table.ok()) return table.error();

  std::map<Conflict, std::vector<std::string_view>> by_conflict;
  std::map<Export, std::vector<std::string_view>> by_export;
  std::vector<const Entry*> exported;
  for (const Answer& answer : answers) {
    by_conflict[answer.conflict].push_back(answer.entry->name);
    by_export[answer.by_plugin].push_back(answer.entry->name);
    if (answer.by_plugin == Export::kYes) {
      exported.push_back(answer.entry);
    } else {
      delivery.watched_names.push_back(answer.entry->name);
    }
  }
  const std::string loaded = DescribeSnapshot(snapshot, answers.size());
  const std::pair<const char*, const std::vector<std::string_view>&> lists[] = {
      {"overrides the environment for", by_conflict[Conflict::kSecretWins]},
      {"yields to the environment for", by_conflict[Conflict::kEnvironmentWins]},
      {"comes too late for", by_conflict[Conflict::kTooLate]},
      {"exports", by_export[Export::kYes]},
      {"never exports what is no variable name", by_export[Export::kBadName]}};

  ExportToEnviron(exported);  // Nothing after this can fail.
  delivery.table.emplace(std::move(*table));
  delivery.log.Inform(loaded.c_str());
  for (const auto& [heading, names] : lists) delivery.log.InformOfNames(heading, names);
  return Ok();
}

}  // namespace

Delivery Deliver(ncclDebugLogger_t logger) noexcept {
  const SignalsHeld while_allocating;
  Delivery delivery{Log(logger)};
  bool required = true;  // It stays so until the settings are known to say otherwise.
  try {
    WithdrawExports();
    const Log& log = delivery.log = Log(logger);  // NCCL_DEBUG may have been among them.
    LoadResult load = Load(CopyProcessEnvironment());
    required = load.settings.required;
    // Only the host's thread may call its logger, so these lines have waited.
    for (const std::string& line : load.progress.details) log.Inform(line.c_str());
    for (const std::string& line : load.progress.warnings) log.Warn(line.c_str());
    if (load.snapshot.ok()) {
      const Status applied = Apply(*load.snapshot, load.settings, delivery);
      if (applied.ok()) return delivery;
      load.snapshot = applied.error();
    }
    const Error failure = load.Failure();
    log.Warn(Concat(failure.message, required ? kFailing : kFallingBack).c_str());
    if (required) delivery.result = IsOutage(failure.kind) ? ncclSystemError : ncclInvalidUsage;
  } catch (const std::exception& exception) {
    char line[256];
    snprintf(line, sizeof(line), "could not read the secret: %s%s", DescribeException(exception),
             required ? kFailing : kFallingBack);
    delivery.log.Warn(line);
    if (required) delivery.result = ncclInvalidUsage;
  }
  return delivery;
}

}  // namespace env_vault
