#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "launch/outlook.h"
#include "launch/plan.h"

// The hand-over, as `exec --plugin` and `env --plugin` make it.
namespace env_vault {

struct LaunchOptions {
  enum Taker { kProgram, kShell, kTaskProlog, kContainer };

  Taker taker = kProgram;
  // For the Slurm prologue: the variables that its job was submitted with.
  std::optional<Environment> submitted;
  // For the prologue's step on each node: the sealed read of the node where the prologue runs.
  std::optional<WipedText> received;
  // For the prologue again: the entries that turned out to differ between its nodes.
  std::set<std::string> left_out;
};

struct HandOver {
  LaunchPlan plan;
  std::string kept_file;  // Empty in a pod, and under NCCL_ENV_PLUGIN=none.
  bool is_strict = true;
  std::vector<std::string> foreign;  // The inherited entries whose value is not this node's.
};

// The path of this nccl-vault.
std::string OwnCommand();

Result<HandOver> MakeHandOver(Job job, const LaunchOptions& options);

}  // namespace env_vault
