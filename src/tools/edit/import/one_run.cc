#include "tools/edit/import/one_run.h"

#include <algorithm>

#include "secret/parameters.h"
#include "settings/guard.h"
#include "settings/settings.h"
#include "tools/edit/lint/conditions.h"

namespace env_vault {
namespace {

// A job script or a launcher sets these anew for each run.
constexpr std::string_view kPerRunNames[] = {"NCCL_VAULT_*",
                                             "RANK",
                                             "LOCAL_RANK",
                                             "NODE_RANK",
                                             "WORLD_SIZE",
                                             "LOCAL_WORLD_SIZE",
                                             "MASTER_ADDR",
                                             "MASTER_PORT",
                                             "SLURM_JOB_*",
                                             "SLURM_STEP_*",
                                             "SLURM_PROCID",
                                             "SLURM_NTASKS",
                                             "TORCHELASTIC_*",
                                             "NCCL_HOSTID",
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
                                             "MV2_COMM_WORLD_*",
                                             "MVP_COMM_WORLD_*",
                                             "I_MPI_HYDRA_UUID",
                                             "I_MPI_INFO_*",
                                             "I_MPI_PIN_INFO",
                                             "I_MPI_PIN_MAPPING",
                                             "MPICH_INTERFACE_HOSTNAME"};

}  // namespace

bool BelongsToOneRun(std::string_view entry_name, std::string_view value) {
  const EntryName split = SplitEntryName(entry_name);
  const std::string_view name = split.plain;
  if (name.starts_with("PMIX_MCA_") || IsSettingName(name) || NamesOneHost(split)) return false;
  // Longer names are settings, as HSA_OVERRIDE_GFX_VERSION is.
  const bool is_images = name.ends_with("_VERSION") && std::ranges::count(name, '_') <= 2 &&
                         (IsKnownTuning(name) || HasNcclPrefix(name));
  return IsGuard(name, value) || is_images || name.ends_with("_VISIBLE_DEVICES") ||
         std::ranges::any_of(kPerRunNames, [name](auto one) { return MatchesPattern(one, name); });
}

}  // namespace env_vault
