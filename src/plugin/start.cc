#include "plugin/start.h"

#include <unistd.h>

#include <cstdio>
#include <memory>
#include <vector>

#include "base/printable.h"
#include "base/text.h"
#include "base/worker.h"
#include "load/load.h"
#include "plugin/effects.h"
#include "plugin/environ_export.h"
#include "table/table.h"

namespace env_vault {
namespace {

constexpr char kFallingBack[] = ", using getenv()";
constexpr char kFailing[] = ", failing because NCCL_ENV_VAULT_REQUIRED is on";

// Keeps lines for the host's thread, the only one that may call the host's logger.
class Transcript final : public Reporter {
 public:
  void Warn(const std::string& message) override { warnings_.push_back(message); }
  void Inform(const std::string& message) override { details_.push_back(message); }

  void PlayTo(const Log& log) const {
    for (const std::string& line : details_) log.Inform(line.c_str());
    for (const std::string& line : warnings_) log.Warn(line.c_str());
  }

 private:
  std::vector<std::string> warnings_;
  std::vector<std::string> details_;
};

Result<Arena> LoadTable(const Settings& settings, Reporter& reporter) {
  SystemClock clock;
  const Result<Snapshot> snapshot = Load(settings, clock, reporter);
  if (!snapshot.ok()) return snapshot.error();
  const std::vector<const Entry*> entries = snapshot->Entries();
  Result<Arena> table = Table::Build(entries);
  if (!table.ok()) return table;
  std::string line =
      Concat("loaded ", entries.size(), " entries from ", Printable(snapshot->Sources(), 700));
  if (snapshot->cache_age) {
    line += Concat(" (from the node cache, ", FormatDuration(*snapshot->cache_age), " old)");
  }
  reporter.Inform(line);
  return table;
}

Result<Arena> LoadTableOnWorker(const Settings& settings, Transcript& transcript) {
  // Shared, because a worker that was abandoned outlives this call.
  struct Job {
    Settings settings;
    Transcript transcript;
    std::optional<Result<Arena>> table;
  };
  const auto job = std::make_shared<Job>(Job{settings, transcript});
  const auto task = [job] { job->table.emplace(LoadTable(job->settings, job->transcript)); };
  if (const Status ran = RunOnWorker(task, settings.timeout); !ran.ok()) return ran.error();
  transcript = std::move(job->transcript);
  return std::move(*job->table);
}

Result<Started> TryToStart(const Environment& environment, const Log& log, Transcript& transcript) {
  const Result<Settings> settings = ParseSettings(environment, transcript);
  if (!settings.ok()) return settings.error();
  Result<Arena> table = LoadTableOnWorker(*settings, transcript);
  if (!table.ok()) return table.error();

  // Looked at afresh: the host's other threads may have changed it during the load.
  std::vector<Table::Item> exported =
      MeetEnvironment(*Table::In(*table), *settings, Environment(environ), transcript);
  ExportToEnviron(exported);  // Nothing after this can fail.
  return Started{log, ncclSuccess, std::move(*table), settings->precedence, std::move(exported)};
}

}  // namespace

Started Start(ncclDebugLogger_t logger) noexcept {
  Log log(logger);
  bool required = true;  // Until the settings are known to say otherwise.
  try {
    WithdrawExports();
    log = Log(logger);  // NCCL_DEBUG may have been among them.
    const Environment environment(environ);
    required = IsRequired(environment);
    const std::string request = DescribeRequest(environment);
    Transcript transcript;
    Result<Started> started = TryToStart(environment, log, transcript);
    transcript.PlayTo(log);
    if (started.ok()) return std::move(*started);

    const Error& error = started.error();
    log.Warn(
        Concat("could not read ", request, ": ", error.message, required ? kFailing : kFallingBack)
            .c_str());
    if (!required) return {log};
    return {log, IsOutage(error.kind) ? ncclSystemError : ncclInvalidUsage};
  } catch (const std::exception& exception) {
    char line[256];
    snprintf(line, sizeof(line), "could not read the secret: %s%s", DescribeException(exception),
             required ? kFailing : kFallingBack);
    log.Warn(line);
    return {log, required ? ncclInvalidUsage : ncclSuccess};
  }
}

}  // namespace env_vault
