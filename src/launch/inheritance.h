#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "settings/environment.h"
#include "settings/note.h"

// Which of the variables that a launcher has inherited belong to its job.
namespace env_vault {

struct Inheritance {
  Environment process;
  std::vector<std::string> notices;  // What the user may have meant, and is dropped.
};

// A hand-over stays unless it is another job's, has failed, is of other data than is now asked for,
// or is being made again: by a job's script, which has `submitted`, or by the shell of `session`.
Inheritance TakeInheritance(const Environment& process, const std::optional<Environment>& submitted,
                            std::optional<int64_t> session);

// Says whether variables of an image or a login may have joined the hand-over of `note`.
bool HasMetProfile(const Environment& process, const Note& note);
bool IsOpenMpiRank(const Environment& process);

// Notes which Vault and time a read was made for.
void MarkSource(const Environment& environment, Note& note);

// Gives `process` with no hand-over, and none of the settings that belong to one job.
Environment ForAnotherJob(const Environment& process);

}  // namespace env_vault
