#pragma once

#include <string_view>
#include <vector>

#include "job/library.h"
#include "nccl/types.h"

namespace env_vault {

// Gets the plugin's lines to the user: through the host's logger where that prints them, and
// otherwise on stderr. Each line gets the prefix "ENV/Plugin: ncclEnvVault ". Warn and Inform
// allocate nothing, so that they can report a lack of memory.
class Log {
 public:
  // `logger` is null under ABI v1. NCCL has fixed its log level by now, and so does this.
  Log(ncclDebugLogger_t logger, Library library);

  // For when NCCL has restarted its log.
  void TakeLevelAnew() { *this = Log(logger_, library_); }

  // Of two copies of NCCL, either may be unloaded first. With a second logger, lines go to stderr.
  void KeepLoggerOnlyIfSame(ncclDebugLogger_t other) {
    if (logger_ != other) logger_ = nullptr;
  }

  // Gives the host's logger, or under ABI v1 one that writes to stderr.
  ncclDebugLogger_t LoggerForNext() const;

  // A warning is seen exactly once, whatever NCCL_DEBUG says.
  void Warn(const char* message) const;

  // A detail is seen when NCCL_DEBUG asks for INFO.
  void Inform(const char* message) const;

  // Says "`heading`: A, B, C", over as many lines as NCCL's logger needs. This is only a courtesy,
  // so it says nothing if there is no memory for it.
  void InformOfNames(std::string_view heading,
                     const std::vector<std::string_view>& names) const noexcept;

 private:
  ncclDebugLogger_t logger_;
  Library library_;
  bool logger_prints_warnings_;
  bool info_is_wanted_;
};

}  // namespace env_vault
