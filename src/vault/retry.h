#pragma once

#include <cstdint>
#include <optional>
#include <random>

#include "base/clock.h"

namespace env_vault {

// Paces the attempts at one request.
class RetrySchedule {
 public:
  RetrySchedule(const Deadline& deadline, std::optional<int64_t> max_retries, uint32_t seed)
      : deadline_(deadline), max_retries_(max_retries), random_(seed) {}

  int64_t attempts() const { return retries_ + 1; }

  // Gives the deadline of an attempt that starts now. A server that is only slow must get through,
  // and one that never replies must leave time for another attempt. So it gets most of what is
  // left.
  Deadline AttemptDeadline() const;

  // Moves on to the next attempt and gives the pause before it, or nothing if there is none.
  std::optional<Duration> NextPause(std::optional<Duration> retry_after);

 private:
  bool IsLastAttempt() const { return max_retries_ && retries_ >= *max_retries_; }

  const Deadline& deadline_;
  std::optional<int64_t> max_retries_;
  std::mt19937 random_;
  int64_t retries_ = 0;
};

// The seed differs between ranks that start in the same instant, on one node or on many.
uint32_t RandomSeed();

}  // namespace env_vault
