#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace env_vault {

// The phases of a load, in order. `nccl-vault check` prints a line for each.
enum class Phase { kSettings, kCredential, kConnection, kRead, kPayload, kDone };

// What a load has done so far. Every line obeys the rules for Error::message.
struct Progress {
  Phase phase = Phase::kSettings;          // The phase that it is in, or failed in.
  std::map<Phase, std::string> summaries;  // What a phase has found, such as the token's origin.
  std::vector<std::string> warnings;       // Problems that do not stop the load.
  std::vector<std::string> details;        // Lines for NCCL_DEBUG=INFO.
};

// Collects the progress of a load. Another thread may read it while the load is stuck.
class Tracker {
 public:
  // A listener hears each warning and detail at once, on the thread that does the load.
  using Listener = void (*)(const std::string& line, bool is_warning);
  explicit Tracker(Listener listener = nullptr) : listener_(listener) {}

  void Warn(const std::string& line) { Add(line, true); }
  void Inform(const std::string& line) { Add(line, false); }
  void Summarize(Phase phase, std::string summary);

  // Returns the phase that the load was in before.
  Phase Enter(Phase phase);

  Progress progress() const;

 private:
  void Add(const std::string& line, bool is_warning);

  Listener listener_;
  mutable std::mutex mutex_;
  Progress progress_;
};

}  // namespace env_vault
