#include "base/progress.h"

#include <utility>

namespace env_vault {

void Tracker::Add(const std::string& line, bool is_warning) {
  if (listener_ != nullptr) listener_(line, is_warning);
  const std::lock_guard lock(mutex_);
  (is_warning ? progress_.warnings : progress_.details).push_back(line);
}

void Tracker::Summarize(Phase phase, std::string summary) {
  const std::lock_guard lock(mutex_);
  progress_.summaries[phase] = std::move(summary);
}

Phase Tracker::Enter(Phase phase) {
  const std::lock_guard lock(mutex_);
  return std::exchange(progress_.phase, phase);
}

Progress Tracker::progress() const {
  const std::lock_guard lock(mutex_);
  return progress_;
}

}  // namespace env_vault
