#pragma once

#include <cstdint>
#include <functional>

#include "base/clock.h"
#include "base/result.h"
#include "vault/reply.h"

// The choice of a version by time, so that ranks agree without talking to each other. It uses only
// reads of the secret, whose replies carry a version's time even when that version is deleted.
namespace env_vault {

// Reads that version of the secret, or the newest for 0.
using ReadVersion = std::function<Result<Reply>(int64_t version)>;

// If `time` has only just passed by our own clock, waits until a reply can count. That saves
// every rank a request.
void AwaitSettled(WallTime time, const Deadline& deadline);

// Finds the reply for the newest version created at or before `time`, from that for the `newest` of
// all. With N versions after it, that takes about 2 log2(N) reads.
Result<Reply> FindVersionAsOf(WallTime time, Reply newest, const ReadVersion& read,
                              const Deadline& deadline);

}  // namespace env_vault
