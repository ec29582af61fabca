#include "base/clock.h"

#include <algorithm>
#include <thread>

#include "base/text.h"

namespace env_vault {

Duration Clock::Monotonic() const { return std::chrono::steady_clock::now().time_since_epoch(); }

WallTime Clock::Now() const { return std::chrono::system_clock::now(); }

void Clock::Sleep(Duration duration) { std::this_thread::sleep_for(duration); }

Duration Deadline::Remaining() const {
  return std::max(end_ - clock_->Monotonic(), Duration::zero());
}

Deadline Deadline::Within(Duration duration) const {
  return {*clock_, std::min(duration, Remaining())};
}

void Deadline::Sleep(Duration duration) const { clock_->Sleep(std::min(duration, Remaining())); }

std::string FormatDuration(Duration duration) {
  const int64_t milliseconds = std::chrono::round<std::chrono::milliseconds>(duration).count();
  if (milliseconds < 1000) return Concat(milliseconds, " ms");
  const int64_t tenths = (milliseconds + 50) / 100;
  if (tenths % 10 == 0) return Concat(tenths / 10, " s");
  return Concat(tenths / 10, ".", tenths % 10, " s");
}

}  // namespace env_vault
