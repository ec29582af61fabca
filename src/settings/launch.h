#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "settings/environment.h"

namespace env_vault {

// This is a process's place in its job, as the scheduler's and the launcher's variables give it.
struct Launch {
  static Launch From(const Environment& environment);

  std::string job;  // It may hold any bytes, and is empty if it is not known.
  std::optional<int64_t> step;
  std::string
      mpi_job;  // mpirun's own node has no step, so only this is the same for all its ranks.
  std::optional<int64_t> restart;
  std::optional<int64_t> requeue;  // This is Slurm's count, or 0, only if `restart` is torchrun's.
  std::optional<int64_t> rank;
  std::optional<int64_t> ranks;
};

// A long name is cut, and then ends in a hash of the whole.
std::string BoundedJobName(std::string_view text);

// Gives `text` as it may stand in a header or a file's name: percent-encoded, and cut in the same
// way.
std::string AsLabel(std::string_view text);

}  // namespace env_vault
