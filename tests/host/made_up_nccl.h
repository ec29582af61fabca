#pragma once

#include <cstdint>

namespace test_support {

// Among the tags of a communicator, it stands for the one that this process sends.
inline constexpr int32_t kOwnTag = -1;

// The symbol MadeUpNccl of libmade-up-nccl.so. That library uses an env plugin and a profiler as
// NCCL does, but its communicators are made up, and have no other process in them.
struct MadeUpNccl {
  // Loads the plugin of NCCL_ENV_PLUGIN, and gives the result of its init.
  int (*start)(int32_t version);
  const char* (*ask)(const char* name);
  // Makes a communicator, runs a collective, and destroys it. Gives the thread's last error, or
  // null. `milliseconds` is the time that went to the plugins while it was made.
  const char* (*communicate)(const int32_t* tags, int ranks, int rank, double* milliseconds);
};

}  // namespace test_support
