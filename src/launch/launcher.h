#pragma once

#include <string>

#include "launch/outlook.h"
#include "launch/plan.h"

// The hand-over, as `exec --plugin` and `env --plugin` make it.
namespace env_vault {

// All in which the launchers differ.
struct Launcher {
  bool is_shell = false;          // Its shell may ask again, and then wants the newest version.
  bool is_for_whole_job = false;  // It runs once, and its variables go to every node.
  bool enters_container = false;
  // No one hears its warnings, it runs for every task, and its lines must be short.
  bool is_task_prolog = false;
};

inline constexpr Launcher kExec{};
inline constexpr Launcher kShell{.is_shell = true};
inline constexpr Launcher kContainer{.enters_container = true};
inline constexpr Launcher kJobScript{.is_for_whole_job = true};
inline constexpr Launcher kStepProlog{.is_task_prolog = true};
inline constexpr Launcher kBatchProlog{.is_for_whole_job = true, .is_task_prolog = true};

// The path of this nccl-vault.
std::string OwnCommand();

// Drops an inherited hand-over that is another job's, has failed, or is of other data than is now
// asked for. With `starts_anew` it drops any.
Job Inherit(Job job, bool starts_anew = false);

struct Launched {
  LaunchPlan plan;
  Settings settings;
};

// Reads, keeps the read in the job folder, and plans. `reading` has variables for the read alone.
// Under NCCL_ENV_PLUGIN=none it only takes a hand-over back.
Result<Launched> Launch(Job job, const Launcher& launcher, const Environment& reading = {},
                        const std::optional<Payload>& file = {});

Error CannotKeep(const Error& cause);

// The settings that a job folder keeps, since a container has none of its node's conf files.
Environment SettingsOfNode(const Job& job);

}  // namespace env_vault
