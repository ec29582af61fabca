#pragma once

#include <chrono>
#include <string>

namespace env_vault {

using Duration = std::chrono::nanoseconds;
using WallTime = std::chrono::sys_time<Duration>;

// Injected wherever code waits, so that tests need not.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual Duration Monotonic() const = 0;
  virtual WallTime Now() const = 0;
  virtual void Sleep(Duration duration) = 0;
};

class SystemClock final : public Clock {
 public:
  Duration Monotonic() const override;
  WallTime Now() const override;
  void Sleep(Duration duration) override;
};

class Deadline {
 public:
  Deadline(Clock& clock, Duration total)
      : clock_(&clock), total_(total), end_(clock.Monotonic() + total) {}

  Clock& clock() const { return *clock_; }
  Duration total() const { return total_; }
  Duration Remaining() const;
  bool Passed() const { return Remaining() == Duration::zero(); }

  // A deadline `duration` from now, or this one if that is sooner.
  Deadline Within(Duration duration) const;

  // Sleeps for `duration`, or to the deadline if that is sooner.
  void Sleep(Duration duration) const;

 private:
  Clock* clock_;
  Duration total_;
  Duration end_;
};

// "250 ms", "1.5 s" or "30 s".
std::string FormatDuration(Duration duration);

}  // namespace env_vault
