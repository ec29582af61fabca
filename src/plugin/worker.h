#pragma once

#include <functional>

#include "base/clock.h"
#include "base/result.h"

namespace env_vault {

// Runs `task`, which must not throw, on a thread of its own with all signals blocked, and joins it.
// That keeps libcurl's SIGPIPE and OpenSSL's error queue from the host's thread, and what the task
// leaves on its stack is unmapped with that stack.
//
// A task that is stuck in the kernel, as on a dead network file system, is abandoned after `limit`.
// So it must own all that it touches.
Status RunOnWorker(std::function<void()> task, Duration limit);

}  // namespace env_vault
