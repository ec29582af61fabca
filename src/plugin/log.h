#pragma once

#include "nccl/types.h"

namespace env_vault {

// Gets the plugin's lines to the user: through the host's logger where that prints them, and
// otherwise on stderr. Each line gets the prefix "ENV/Plugin: ncclEnvVault ". Allocates nothing,
// so that it can report a lack of memory.
class Log {
 public:
  // `logger` is null under ABI v1. NCCL has fixed its log level by now, and so does this: an
  // exported NCCL_DEBUG changes neither.
  explicit Log(ncclDebugLogger_t logger);

  // Of two copies of NCCL, either may be unloaded first. With a second logger, lines go to stderr.
  void KeepLoggerOnlyIfSame(ncclDebugLogger_t other) {
    if (logger_ != other) logger_ = nullptr;
  }

  // Seen exactly once, whatever NCCL_DEBUG says.
  void Warn(const char* message) const;

  // Seen when NCCL_DEBUG asks for INFO.
  void Inform(const char* message) const;

 private:
  ncclDebugLogger_t logger_;
  bool logger_prints_warnings_;
  bool info_is_wanted_;
};

}  // namespace env_vault
