#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "job/load.h"
#include "secret/resolve.h"

// What a launcher does, as data. Nothing here touches the machine.
namespace env_vault {

struct VariableChange {
  std::string name;
  std::optional<std::string> value;  // Nothing unsets it.
};

struct Mount {
  std::string source;
  std::string target;
  bool is_writable;
};

struct LaunchPlan {
  // Gives what turns `process` into the planned environment.
  std::vector<VariableChange> ChangesFrom(const Environment& process) const;

  Environment environment;          // All that the program starts with.
  std::set<std::string> stated;     // The names that count as changes even if they are the same.
  std::set<std::string> forwarded;  // The names that a container needs.
  std::vector<Mount> mounts;
  std::vector<std::string> launcher;  // The words before the program, inside a container.
};

// What the launcher has found and made on this node.
struct Launcher {
  std::string command;           // The path of nccl-vault.
  std::string displaced_plugin;  // The env plugin that the library would load but for ours.
  Note note;                     // With no marks yet.
  WipedText key;
  std::set<std::string> left_out;  // The entries that each node's plugin is to give.
  // A TaskProlog's warnings reach no one, and Slurm takes its variables to every node.
  bool is_task_prolog = false;
};

// The plugin that was installed with the nccl-vault at `command`.
std::string PluginBeside(const std::string& command);

LaunchPlan PlanHandOver(const Job& job, const LoadResult& load, const Variables& variables,
                        const Resolution& resolution, Launcher launcher);

// For a launcher that has failed, but must let its task start. NCCL then fails with `cause`.
LaunchPlan PlanFailure(const Environment& process, const std::string& command,
                       const std::string& cause);

// Takes back an inherited hand-over.
LaunchPlan PlanWithdrawal(const Environment& process);

// Moves the files of `plan` to where a container sees them. `records` is a folder, or empty.
LaunchPlan PlanContainer(LaunchPlan plan, const Job& job, const Launcher& launcher,
                         const std::string& root, const std::string& records);

// For plain `env` and `exec`: the entries, in the secret's order.
std::vector<VariableChange> ChangesWithoutPlugin(const Environment& process,
                                                 const Resolution& resolution);

}  // namespace env_vault
