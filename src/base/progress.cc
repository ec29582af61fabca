#include "base/progress.h"

#include <utility>

namespace env_vault {

void Reporter::Add(const std::string& line, bool is_warning) {
  if (listener_ != nullptr) listener_(line, is_warning);
  const std::lock_guard lock(mutex_);
  (is_warning ? progress_.warnings : progress_.details).push_back(line);
}

void Reporter::Summarize(Stage stage, std::string summary) {
  const std::lock_guard lock(mutex_);
  progress_.summaries[stage] = std::move(summary);
}

Stage Reporter::Enter(Stage stage) {
  const std::lock_guard lock(mutex_);
  return std::exchange(progress_.stage, stage);
}

Progress Reporter::progress() const {
  const std::lock_guard lock(mutex_);
  return progress_;
}

}  // namespace env_vault
