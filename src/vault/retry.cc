#include "vault/retry.h"

#include <sys/random.h>
#include <unistd.h>

#include <algorithm>

namespace env_vault {
namespace {

constexpr Duration kFirstPause = std::chrono::milliseconds(125);
constexpr int64_t kMaxDoublings = 5;  // Up to 4 s.
constexpr Duration kShortestAttempt = std::chrono::milliseconds(50);

}  // namespace

Deadline RetrySchedule::AttemptDeadline() const {
  const Duration left = deadline_.Remaining();
  const bool gets_all = IsLastAttempt() || left < deadline_.total() / 10;
  return gets_all ? deadline_ : deadline_.Within(left / 10 * 7);
}

std::optional<Duration> RetrySchedule::NextPause(std::optional<Duration> retry_after) {
  const Duration required = retry_after.value_or(Duration::zero());
  const Duration spare = deadline_.Remaining() - required;
  if (IsLastAttempt() || spare < 2 * kShortestAttempt) return std::nullopt;

  // Jitter is added to Retry-After too, or all ranks would come back together. Near the deadline
  // the pause shrinks, so that the attempt after it still has time.
  const Duration backoff = kFirstPause * (1 << std::min(retries_, kMaxDoublings));
  const int64_t longest = std::min(backoff, spare / 2).count();
  ++retries_;
  return required + Duration(std::uniform_int_distribution<int64_t>(longest / 2, longest)(random_));
}

uint32_t RandomSeed() {
  // The seed in a sandbox that has no getrandom.
  auto seed = static_cast<uint32_t>(system_clock.Monotonic().count() ^ getpid());
  [[maybe_unused]] const ssize_t filled = getrandom(&seed, sizeof(seed), GRND_NONBLOCK);
  return seed;
}

}  // namespace env_vault
