#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "job/load.h"

// What a launcher does, as data. Nothing here touches the machine.
namespace env_vault {

struct VariableChange {
  std::string name;
  std::optional<std::string> value;  // Nothing unsets it.
};

struct LaunchPlan {
  // Gives what turns `process` into the planned environment.
  std::vector<VariableChange> ChangesFrom(const Environment& process) const;

  Environment environment;  // All that the program starts with.
  // The names that count as changes even if they are the same, since a shell may not export them.
  std::set<std::string> stated;
  std::set<std::string> entries;  // The tuning names that the secret offers on some node.
};

// What the launcher has found and made on this node.
struct Groundwork {
  std::string command;           // The path of nccl-vault.
  std::string displaced_plugin;  // The env plugin that the library would load but for ours.
  HandOver hand_over{Note()};    // With no marks yet.
};

// The plugin that was installed with the nccl-vault at `command`.
std::string PluginBeside(const std::string& command);

LaunchPlan PlanHandOver(const Job& job, const LoadResult& load, const Variables& variables,
                        const Resolution& resolution, Groundwork groundwork);

// For a launcher that has failed, but must let its task start. NCCL then fails with `cause`.
LaunchPlan PlanFailure(const Environment& process, const std::string& command,
                       const std::string& cause);

// Takes back an inherited hand-over.
Environment Withdrawn(const Environment& process);

// Also drops the settings that belong to one job, such as a pin and a token.
Environment ForAnotherJob(const Environment& process);

// Says whether a container or another node needs this variable of `plan`.
bool IsForOtherNodes(const std::string& name, const LaunchPlan& plan);

// For plain `env` and `exec`: the entries, in the secret's order.
std::vector<VariableChange> ChangesWithoutPlugin(const Environment& process,
                                                 const Resolution& resolution);

}  // namespace env_vault
