#pragma once

#include <functional>

#include "base/clock.h"
#include "base/result.h"

namespace env_vault {

// Runs `task` on a thread of its own with all signals blocked, and joins it. That keeps libcurl's
// SIGPIPE and OpenSSL's error queue from the host's thread, and what the task leaves on its stack
// is unmapped with that stack.
//
// The task keeps its own `deadline`. One that is stuck in the kernel past it, as on a dead network
// file system, is abandoned, and so is one that the process's exit has parked. So it must own all
// that it touches.
//
// Gives the time for which the whole process stood still meanwhile, as under SIGSTOP.
Result<Duration> RunOnWorker(std::function<void()> task, Duration deadline);

}  // namespace env_vault
