#pragma once

#include <string>
#include <vector>

#include "job/library.h"
#include "secret/resolve.h"
#include "tools/edit/lint/finding.h"

namespace env_vault {

// The devices that NCCL could use on a node.
struct Devices {
  static Devices OfThisNode();

  std::vector<std::string> interfaces;  // Only those that run and have an address.
  std::vector<std::string> adapters;
};

// Finds the values that name an interface, an adapter, a file or a plugin which this node lacks,
// among all that NCCL will get.
std::vector<Finding> FindMissingOnNode(const Resolution& resolution, const Variables& variables,
                                       const Devices& devices, Library library);

}  // namespace env_vault
