#include "settings/launch.h"

#include <utility>

#include "base/fingerprint.h"
#include "base/printable.h"
#include "base/text.h"
#include "settings/name_filter.h"

namespace env_vault {
namespace {

constexpr size_t kMaxJobBytes = 255;
constexpr size_t kMaxLabelBytes = 100;

// torchrun may run under mpirun or srun, and mpirun under Slurm, so the innermost comes first.
constexpr std::pair<const char*, const char*> kRankNames[] = {
    {"RANK", "WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_NTASKS"}};

// The cut splits neither a character nor its percent-encoding.
std::string CutWithHash(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  size_t end = max_bytes - 17;
  while (end > 2 && ((text[end] & 0xc0) == 0x80 || Contains(text.substr(end - 2, 2), "%"))) --end;
  return Concat(text.substr(0, end), "-", Fingerprint(text));
}

}  // namespace

Launch Launch::From(const Environment& environment) {
  const auto text = [&](const char* name) {
    return Trim(FindVariable(environment, name).value_or(""));
  };
  const auto number = [&](const char* name) { return ParseDecimal(text(name)); };
  Launch launch{.step = number("SLURM_STEP_ID"), .restart = number("SLURM_RESTART_COUNT")};
  if (const std::optional<int64_t> inner = number("TORCHELASTIC_RESTART_COUNT"))
    launch.requeue = std::exchange(launch.restart, inner).value_or(0);
  if (number("OMPI_COMM_WORLD_RANK")) launch.mpi_job = BoundedJobName(text("PMIX_NAMESPACE"));
  for (const char* name : {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID"}) {
    if (launch.job.empty()) launch.job = BoundedJobName(text(name));
  }
  for (const auto& [rank, ranks] : kRankNames) {
    if (launch.rank) break;
    launch.rank = number(rank);
    if (launch.rank) launch.ranks = number(ranks);
  }
  return launch;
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
