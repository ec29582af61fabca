#pragma once

#include <string>

namespace env_vault {

// Hears what a load has to say besides its result. The same rules hold as for Error::message.
class Reporter {
 public:
  virtual ~Reporter() = default;

  // Something is wrong, but the load goes on.
  virtual void Warn(const std::string& message) = 0;

  // Detail for someone who asked for it.
  virtual void Inform(const std::string& message) = 0;
};

}  // namespace env_vault
