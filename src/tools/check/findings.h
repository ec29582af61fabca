#pragma once

#include <string>
#include <vector>

#include "job/load.h"
#include "secret/resolve.h"
#include "tools/edit/lint/linter.h"

namespace env_vault {

// Gives the linter's findings for all the entries, and those about how `answers` are delivered.
std::vector<Finding> FindProblems(const Snapshot& snapshot, const std::vector<Answer>& answers,
                                  const Settings& settings, const Audience& audience);

// Looks over the job's own variables, and how all that this node gets goes together.
std::vector<Finding> FindInEnvironment(const std::vector<Answer>& answers,
                                       const Variables& variables, const Audience& audience);

// Finds a node of a kind that the secret has forgotten. `facts` has those that the secret uses.
std::vector<Finding> FindUnmatchedFacts(const Snapshot& snapshot, const Facts& facts);

// Finds layers that are empty, and those that Vault will delete.
std::vector<Finding> FindFrailLayers(const Snapshot& snapshot);

// `displaced` is the path of an env plugin that the job goes without because of ours, if any.
std::vector<Finding> FindSetupProblems(const Settings& settings, const std::string& displaced);

}  // namespace env_vault
