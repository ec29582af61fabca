#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "settings/environment.h"

namespace env_vault {

// A process's number, as one launcher gives it.
struct Place {
  bool operator==(const Place&) const = default;

  std::string by;  // The variable that holds it, such as RANK.
  std::optional<int64_t> rank;
  std::optional<int64_t> ranks;
  // Lightning gives only these two, and not how many ranks a node has.
  std::optional<int64_t> node_rank;
  std::optional<int64_t> local_rank;
};

// Among a pod's settings, this says that its controller makes a job of several.
inline constexpr char kSeveralPodsName[] = "POD_IS_ONE_OF_SEVERAL";

inline constexpr char kTorchRankName[] = "RANK";
inline constexpr char kLightningRankName[] = "LOCAL_RANK";
inline constexpr char kSlurmRankName[] = "SLURM_PROCID";

// A process's place in its job, as the variables of the scheduler, MPI and torchrun give it.
struct Scheduling {
  static Scheduling From(const Environment& environment);

  bool spans_nodes() const { return torch_spans_nodes || starter_spans_nodes || spans_pods; }

  std::string job;         // The name in records: any bytes, or empty.
  std::string allocation;  // The scheduler's id, the same in each component of a job.
  std::optional<WallTime> started;
  // Each component of a heterogeneous job has a start of its own, up to this far from the others.
  Duration start_spread{};
  std::vector<std::string> tags;  // partition.NAME and account.NAME.
  std::optional<int64_t> step;
  std::string mpi_job;  // mpirun's own node has no step, so only this is the same for its ranks.
  std::optional<int64_t> restart;
  std::optional<int64_t> requeue;  // Slurm's count, or 0, only if `restart` is torchrun's.
  std::vector<Place> places;       // The likeliest first. Any of them may be inherited.
  std::optional<int64_t> port;     // Where PyTorch's ranks meet.
  bool spans_steps = false;        // Each of its nodes is a Slurm step of its own.

  // A name for the ranks that were started together on this node, or empty outside a rank.
  std::string siblings;
  // PyTorch's ranks may be started on each node by itself. srun and mpirun, the starters, are
  // started once.
  bool torch_spans_nodes = false;
  bool torchrun_has_one_node = false;
  bool starter_spans_nodes = false;
  bool open_mpi_spans_nodes = false;
  bool spans_pods = false;
  // A script whose variables will go to the ranks of several nodes.
  bool is_script_of_several_nodes = false;
};

// A long name is cut, and then ends in a hash of the whole.
std::string BoundedJobName(std::string_view text);

// Gives `text` as it may stand in a header or a file's name: percent-encoded, and cut in the same
// way.
std::string AsLabel(std::string_view text);

}  // namespace env_vault
