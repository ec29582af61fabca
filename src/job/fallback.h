#pragma once

#include <string>
#include <string_view>

// The fallback is the end of a conf file, where `nccl-vault refresh` keeps a node's values for the
// processes that cannot load the plugin.
namespace env_vault {

// A conf file's text in two parts, each byte for byte.
struct ConfParts {
  std::string own;       // The lines that people wrote.
  std::string fallback;  // From NCCL_ENV_VAULT_FALLBACK on, without the comments around it.
  bool is_torn = false;  // Its first line or its last comment is gone, so its extent is unknown.
};

ConfParts SplitOffFallback(std::string_view text);

// Gives `own`, and below it the fallback of these versions with these lines.
std::string WithFallback(std::string own, std::string_view versions, std::string_view lines);

}  // namespace env_vault
