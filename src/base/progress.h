#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace env_vault {

// The stages of a load, in order. `nccl-vault check` prints a line for each.
enum class Stage { kSettings, kCredential, kConnection, kRead, kPayload, kDone };

// This is what a load has done so far. Every line obeys the rules for Error::message.
struct Progress {
  Stage stage = Stage::kSettings;          // The stage that it is in, or failed in.
  std::map<Stage, std::string> summaries;  // What a stage has found, such as the token's origin.
  std::vector<std::string> warnings;       // Something is wrong, but the load goes on.
  std::vector<std::string> details;        // These are for someone who asked for them.
};

// Collects the progress of a load. Another thread may read it while the load is stuck.
class Reporter {
 public:
  // A listener hears each warning and detail at once, on the thread that does the load.
  using Listener = void (*)(const std::string& line, bool is_warning);
  explicit Reporter(Listener listener = nullptr) : listener_(listener) {}

  void Warn(const std::string& line) { Add(line, true); }
  void Inform(const std::string& line) { Add(line, false); }
  void Summarize(Stage stage, std::string summary);

  // Returns the stage that the load was in before.
  Stage Enter(Stage stage);

  Progress progress() const;

 private:
  void Add(const std::string& line, bool is_warning);

  Listener listener_;
  mutable std::mutex mutex_;
  Progress progress_;
};

}  // namespace env_vault
