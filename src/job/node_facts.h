#pragma once

#include <string>
#include <vector>

#include "settings/facts.h"

namespace env_vault {

std::string HostName();

// Gives this node's value of the fact, or none. Tags and versions are not its to tell. `root` is
// the folder that holds dev/, proc/ and sys/.
std::vector<std::string> ReadNodeFact(Fact fact, const std::string& root = "");

// Says whether the node has such a thing, even if it cannot name it.
bool NodeHas(Fact fact, const std::string& root = "");

}  // namespace env_vault
