#pragma once

#include <set>
#include <string>
#include <string_view>

#include "job/job.h"
#include "secret/resolve.h"

// A hand-over's values lie in the environment among the user's and the program's, and travel to
// other nodes with them. Its note tells them apart.
namespace env_vault {

Variables VariablesOf(const Job& job, const HandOverSettings& hand_over);

// Gives `process` as it was before the hand-over.
Environment WithoutHandOver(Environment process, const HandOverSettings& hand_over);

// Marks a variable in `note`, in a way that lets no one without `key` test a guess at a secret.
void MarkVariable(Note::Mark mark, std::string_view name, std::string_view value,
                  const WipedText& key, Note& note);

// Says whether a note may hold the value of `name` as it is.
bool MayStandInNote(std::string_view name);

}  // namespace env_vault
