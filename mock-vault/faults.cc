#include "mock-vault/faults.h"

#include <utility>

namespace mock_vault {

void FaultQueue::Add(Fault fault) {
  if (fault.times != 0) faults_.push_back(std::move(fault));
}

std::optional<Fault> FaultQueue::Next() {
  if (faults_.empty()) return std::nullopt;
  Fault fault = faults_.front();
  if (fault.times != kAlways && --faults_.front().times == 0) faults_.pop_front();
  return fault;
}

}  // namespace mock_vault
