#include "plugin/start.h"

#include <unistd.h>

#include <memory>
#include <vector>

#include "base/printable.h"
#include "base/text.h"
#include "load/load.h"
#include "plugin/worker.h"
#include "table/table.h"

namespace env_vault {
namespace {

// Load keeps its own deadline. This much later it can only be stuck.
constexpr auto kGrace = std::chrono::milliseconds(750);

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
  if (table.ok()) {
    reporter.Inform(
        Concat("loaded ", entries.size(), " entries from ", Printable(snapshot->Sources(), 700)));
  }
  return table;
}

Result<Arena> LoadTableOnWorker(const Environment& environment, const Log& log) {
  // Shared, because a worker that was abandoned outlives this call.
  struct Job {
    Transcript transcript;
    std::optional<Result<Arena>> table;  // Nothing if memory ran out.
  };
  const auto job = std::make_shared<Job>();
  Result<Settings> settings = ParseSettings(environment, job->transcript);
  if (settings.ok()) {
    const Duration limit = settings->timeout + kGrace;
    auto task = [job, settings = std::move(*settings)] {
      try {
        job->table.emplace(LoadTable(settings, job->transcript));
      } catch (const std::exception&) {
        job->table.reset();
      }
    };
    if (const Status ran = RunOnWorker(std::move(task), limit); !ran.ok()) return ran.error();
    if (!job->table) throw std::bad_alloc();
  } else {
    job->table.emplace(settings.error());
  }
  job->transcript.PlayTo(log);
  return std::move(*job->table);
}

}  // namespace

Started Start(const Log& log) noexcept {
  bool required = true;  // Until the settings are known to say otherwise.
  try {
    const Environment environment(environ);
    required = IsRequired(environment);
    Result<Arena> table = LoadTableOnWorker(environment, log);
    if (table.ok()) return {.table = std::move(*table)};

    const Error& error = table.error();
    log.Warn(Concat("could not read ", DescribeRequest(environment), ": ", error.message,
                    required ? kFailing : kFallingBack)
                 .c_str());
    if (!required) return {};
    return {error.kind == ErrorKind::kUnavailable ? ncclSystemError : ncclInvalidUsage};
  } catch (const std::exception&) {
    log.Warn(required ? "could not read the secret: out of memory, failing"
                      : "could not read the secret: out of memory, using getenv()");
    return {required ? ncclInvalidUsage : ncclSuccess};
  }
}

}  // namespace env_vault
