#pragma once

#include <chrono>
#include <string>

namespace env_vault {

using Duration = std::chrono::nanoseconds;
using WallTime = std::chrono::sys_time<Duration>;

// The system's clocks. Tests override them, so that they need not wait.
class Clock {
 public:
  virtual Duration Monotonic() const;
  virtual WallTime Now() const;
  virtual void Sleep(Duration duration);
};

// With no destructor to run, it is safe to use while the process exits.
inline constinit Clock system_clock;

class Deadline {
 public:
  Deadline(Clock& clock, Duration total)
      : clock_(&clock), total_(total), end_(clock.Monotonic() + total) {}

  Clock& clock() const { return *clock_; }
  Duration total() const { return total_; }
  Duration Remaining() const;
  bool Passed() const { return Remaining() == Duration::zero(); }

  // Gives the deadline `duration` from now, or this one if that is sooner.
  Deadline Within(Duration duration) const;

  // Sleeps for `duration`, or to the deadline if that is sooner.
  void Sleep(Duration duration) const;

 private:
  Clock* clock_;
  Duration total_;
  Duration end_;
};

// Gives "250 ms", "1.5 s" or "30 s".
std::string FormatDuration(Duration duration);

}  // namespace env_vault
