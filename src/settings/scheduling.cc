#include "settings/scheduling.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/fingerprint.h"
#include "base/http/host_rules.h"
#include "base/printable.h"
#include "base/text.h"
#include "base/time_text.h"
#include "settings/name_filter.h"

namespace env_vault {
namespace {

constexpr size_t kMaxJobBytes = 255;
constexpr size_t kMaxLabelBytes = 100;
constexpr Duration kStartSpread = std::chrono::seconds(5);
constexpr int64_t kFirstReservedStep = 0xfffffff0;  // salloc's shell may have such a number.

// torchrun may run under mpirun or srun, and mpirun under Slurm, so the innermost comes first.
constexpr std::pair<const char*, const char*> kRankNames[] = {
    {kTorchRankName, "WORLD_SIZE"},
    {kLightningRankName, "WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"PALS_RANKID", "PMI_SIZE"},
    {kSlurmRankName, "SLURM_NTASKS"}};

// The cut splits neither a character nor its percent-encoding.
std::string CutWithHash(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  size_t end = max_bytes - 17;
  while (end > 2 && ((text[end] & 0xc0) == 0x80 || Contains(text.substr(end - 2, 2), "%"))) --end;
  return Concat(text.substr(0, end), "-", Fingerprint(text));
}

// A job that a heterogeneous one submitted inherits its variables, so they count only if one of
// them names this job.
std::string_view SlurmAllocation(const Environment& environment) {
  constexpr std::string_view kComponent = "SLURM_JOB_ID_HET_GROUP_";
  const std::string_view own = TextOf(environment, "SLURM_JOB_ID");
  for (const auto& [name, value] : environment) {
    if (name.starts_with(kComponent) && value == own)
      return TextOf(environment, Concat(kComponent, 0));
  }
  return own;
}

}  // namespace

Scheduling Scheduling::From(const Environment& environment) {
  const auto text = [&](const char* name) { return TextOf(environment, name); };
  const auto number = [&](const char* name) { return ParseDecimal(text(name)); };
  Scheduling scheduling{.step = number("SLURM_STEP_ID"), .restart = number("SLURM_RESTART_COUNT")};
  if (const std::optional<int64_t> inner = number("TORCHELASTIC_RESTART_COUNT"))
    scheduling.requeue = std::exchange(scheduling.restart, inner).value_or(0);
  if (number("OMPI_COMM_WORLD_RANK")) scheduling.mpi_job = BoundedJobName(text("PMIX_NAMESPACE"));
  for (const char* name : {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID"}) {
    if (scheduling.job.empty()) scheduling.job = BoundedJobName(text(name));
  }
  const bool is_in_step = scheduling.step.value_or(kFirstReservedStep) < kFirstReservedStep;
  for (const auto& [name, size] : kRankNames) {
    Place place{name, number(name), number(size)};
    // A batch script has the variables of a first task, but is none.
    if (!place.rank || (place.by == kSlurmRankName && !is_in_step)) continue;
    if (place.by == kLightningRankName) {
      place.node_rank = number("NODE_RANK");
      place.local_rank = std::exchange(place.rank, std::nullopt);
      if (!place.node_rank || !place.ranks) continue;
    }
    scheduling.places.push_back(std::move(place));
  }
  const std::string_view slurm = SlurmAllocation(environment);
  scheduling.allocation = slurm.empty() ? scheduling.job : BoundedJobName(slurm);
  scheduling.started = ParseUnixTime(text("SLURM_JOB_START_TIME"));
  if (scheduling.started && number("SLURM_HET_SIZE") > 1) scheduling.start_spread = kStartSpread;
  for (const auto& [tag, name] :
       {std::pair("partition.", "SLURM_JOB_PARTITION"), {"account.", "SLURM_JOB_ACCOUNT"}}) {
    if (!text(name).empty()) scheduling.tags.push_back(Concat(tag, text(name)));
  }

  if (number("PMI_RANK") || !text("TORCHELASTIC_RUN_ID").empty())
    scheduling.siblings = Concat("parent ", getppid());
  // A step with one task on this node may be a shell, whose launchers each want today's version.
  if (number("SLURM_STEP_NUM_TASKS") > number("SLURM_STEP_NUM_NODES") ||
      !scheduling.mpi_job.empty()) {
    scheduling.siblings = Concat(scheduling.job, " ", text("SLURM_RESTART_COUNT"), " ",
                                 text("SLURM_STEP_ID"), " ", scheduling.mpi_job);
  }

  // A rank that is not known to be on this node counts as one on another.
  const auto most_of = [&](std::initializer_list<const char*> names, int64_t most) {
    for (const char* name : names) most = std::max(most, number(name).value_or(0));
    return most;
  };
  const int64_t started_here =
      most_of({"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "PALS_LOCAL_SIZE"},
              number("SLURM_STEP_NUM_NODES") == 1 ? number("SLURM_STEP_NUM_TASKS").value_or(1) : 1);
  // The first node of several may call itself localhost, so a local size outranks the address.
  const int64_t local_size = most_of({"LOCAL_WORLD_SIZE", "LOCAL_SIZE"}, 0);
  scheduling.torch_spans_nodes = number("WORLD_SIZE") > std::max(local_size, started_here) &&
                                 (local_size > 0 || !IsLoopback(text("MASTER_ADDR")));
  scheduling.spans_steps = number("SLURM_STEP_NUM_TASKS") == 1 &&
                           number("WORLD_SIZE") > number("LOCAL_WORLD_SIZE").value_or(1);
  scheduling.spans_pods = environment.contains(kSeveralPodsName);
  scheduling.port = number("MASTER_PORT");
  scheduling.torchrun_has_one_node =
      number("WORLD_SIZE") && number("WORLD_SIZE") == number("LOCAL_WORLD_SIZE");
  scheduling.open_mpi_spans_nodes =
      number("OMPI_COMM_WORLD_SIZE") > most_of({"OMPI_COMM_WORLD_LOCAL_SIZE"}, 1);
  scheduling.starter_spans_nodes =
      scheduling.open_mpi_spans_nodes || number("PMI_SIZE") > started_here ||
      (is_in_step && (number("SLURM_STEP_NUM_NODES") > 1 || number("SLURM_NNODES") > 1));
  scheduling.is_script_of_several_nodes =
      !is_in_step && scheduling.siblings.empty() &&
      (number("SLURM_JOB_NUM_NODES") > 1 || number("SLURM_HET_SIZE") > 1);
  return scheduling;
}

std::string BoundedJobName(std::string_view text) { return CutWithHash(text, kMaxJobBytes); }

std::string AsLabel(std::string_view text) {
  std::string label;
  for (const char& byte : text) {
    const std::string_view one(&byte, 1);
    const bool is_plain =
        IsVariableName(Concat("_", one)) || (!label.empty() && (byte == '-' || byte == '.'));
    label += is_plain ? std::string(one) : "%" + Hex(one);
  }
  return CutWithHash(label, kMaxLabelBytes);
}

}  // namespace env_vault
