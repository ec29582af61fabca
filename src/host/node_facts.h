#pragma once

#include <string>
#include <vector>

#include "settings/facts.h"

namespace env_vault {

// Gives this node's value of the fact, or none if the node does not tell. Tags and versions are not
// its to tell. `root` is the folder that holds proc/ and sys/.
std::vector<std::string> ReadNodeFact(Fact fact, const std::string& root = "");

}  // namespace env_vault
