#include <algorithm>

#include "base/printable.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/import/input.h"
#include "host/guard.h"
#include "snapshot/condition.h"

namespace env_vault {
namespace {

// A job script or a launcher sets these anew for each run.
constexpr std::string_view kPerRunNames[] = {"NCCL_VAULT_*",
                                             "NCCL_HOSTID",
                                             "NCCL_COMM_ID",
                                             "OMPI_COMM_WORLD_*",
                                             "OMPI_UNIVERSE_SIZE",
                                             "OMPI_WORLD_*",
                                             "OMPI_APP_CTX_NUM_PROCS",
                                             "OMPI_NUM_APP_CTX",
                                             "OMPI_FIRST_RANKS",
                                             "OMPI_ARGV",
                                             "OMPI_COMMAND",
                                             "OMPI_FILE_LOCATION",
                                             "OMPI_MCA_orte_*",
                                             "OMPI_MCA_ess*",
                                             "OMPI_MCA_pmix",
                                             "OMPI_MCA_initial_wdir",
                                             "OMPI_MCA_num_procs",
                                             "OMPI_MCA_shmem_RUNTIME_QUERY_hint",
                                             "OMPI_MCA_mpi_oversubscribe",
                                             "OMPI_MCA_plm_slurm_args",
                                             "PMIX_*",
                                             "I_MPI_HYDRA_*",
                                             "I_MPI_INFO_*",
                                             "I_MPI_PIN_INFO",
                                             "I_MPI_PIN_MAPPING",
                                             "MPICH_INTERFACE_HOSTNAME"};

bool BelongsToOneRun(std::string_view name, std::string_view value) {
  if (name.starts_with("PMIX_MCA_")) return false;
  return IsGuard(name, value) || name.ends_with("_VERSION") || name.ends_with("_VISIBLE_DEVICES") ||
         std::ranges::any_of(kPerRunNames, [name](auto one) { return MatchesPattern(one, name); });
}

Result<Payload> ReadEnvironment() {
  const Environment environment = CopyProcessEnvironment();
  Payload payload;
  std::vector<std::string_view> per_run;
  size_t others = 0;
  for (const auto& [name, value] : environment) {
    if (!(IsKnownTuning(name) || HasHostPrefix(name)) || !IsVariableName(name)) {
      ++others;
    } else if (!IsSettingName(name) && BelongsToOneRun(name, value)) {
      per_run.push_back(name);
    } else if (const Status added = payload.Add(name, value); !added.ok()) {
      return added.error();
    }
  }
  SayLeftOut(per_run, "they belong to one run");
  Say(Concat("passed over ", others,
             " other variables, which nothing in a GPU job is known to read"));
  if (!payload.entries().empty()) return payload;
  return Error{ErrorKind::kPayload, "it holds no settings, and storing it would empty the secret"};
}

Result<Payload> ReadEntries(const std::string& file) {
  const FileResult<Input> input = Input::Read(file);
  if (!input.ok()) return input.error().AsError();
  for (const Entry& entry : input->all.entries()) {
    if (IsVariableName(SplitEntryName(entry.name).plain)) continue;
    return Error{ErrorKind::kPayload,
                 Concat("entry ", Quoted(entry.name),
                        " has no condition after its @; write NAME@fact:pattern")};
  }
  return input->all;
}

Status PrintAsSecret(const Result<Payload>& all, const std::string& origin) {
  const Result<Payload> payload = all.ok() ? WithoutSettings(*all) : all.error();
  const Status fits = payload.ok() ? CheckSizeOnceStored(ToJson(*payload)) : payload.error();
  if (fits.ok()) return Print(ToJson(*payload));
  return Error{fits.error().kind, Concat("cannot import ", origin, ": ", fits.error().message)};
}

}  // namespace

Status RunImport(const std::string& file) {
  return PrintAsSecret(ReadEntries(file), file == "-" ? "stdin" : Quoted(file));
}

Status RunImportEnvironment() { return PrintAsSecret(ReadEnvironment(), "the environment"); }

}  // namespace env_vault
