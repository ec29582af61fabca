#pragma once

#include "nccl/types.h"

namespace env_vault {

// Gets the plugin's lines to the user: through the host's logger where that prints them, and
// otherwise on stderr. Each line gets the prefix "ENV/Plugin: ncclEnvVault ". Allocates nothing,
// so that it can report a lack of memory.
class Log {
 public:
  // `logger` is null under ABI v1.
  explicit Log(ncclDebugLogger_t logger) : logger_(logger) {}

  // Seen exactly once, whatever NCCL_DEBUG says.
  void Warn(const char* message) const;

  // Seen when NCCL_DEBUG asks for INFO.
  void Inform(const char* message) const;

 private:
  ncclDebugLogger_t logger_;
};

}  // namespace env_vault
