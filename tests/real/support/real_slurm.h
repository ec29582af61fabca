#pragma once

#include <memory>
#include <string>
#include <vector>

#include "support/process.h"
#include "support/reserved_port.h"
#include "support/temp_dir.h"

namespace test_support {

// Why this machine or user cannot run RealSlurm. Empty if it can.
std::string SlurmObstacle();

// A Slurm of one node with eight CPUs, run by this user on 127.0.0.1. It has a munge, a
// configuration, state and ports of its own. Methods throw if Slurm refuses.
class RealSlurm {
 public:
  explicit RealSlurm(const std::string& more_configuration = "");
  ~RealSlurm();
  RealSlurm(const RealSlurm&) = delete;
  RealSlurm& operator=(const RealSlurm&) = delete;

  // Runs a Slurm command, and returns its output without the last line end.
  std::string Run(const std::vector<std::string>& argv, const Env& env = {}) const;

  // Runs `sbatch ARGUMENTS`, and returns the job's id.
  std::string Submit(std::vector<std::string> arguments, const Env& env) const;

  // Waits for the job's end. `out` holds its stdout and stderr.
  Finished Wait(const std::string& job) const;
  std::string Output(const std::string& job) const;

  // The NUL-separated variables that the controller keeps on disk for the job.
  std::string StoredEnvironment(const std::string& job) const;
  std::string NodeState() const;

 private:
  void WriteConfiguration(const std::string& more) const;
  void Start(const std::vector<std::string>& argv);
  Env ClientEnv() const;
  std::string Logs() const;

  TempDir folder_;
  ReservedPort controller_port_;
  ReservedPort node_port_;
  std::vector<std::unique_ptr<Process>> daemons_;
};

}  // namespace test_support
