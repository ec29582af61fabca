#pragma once

#include <string>

namespace env_vault {

// This user's home folder in the user database, or nothing.
std::string DatabaseHome();

// `variable` is HOME, which a batch job may lack.
inline std::string HomeFolder(const std::string& variable) {
  return variable.empty() ? DatabaseHome() : variable;
}

}  // namespace env_vault
