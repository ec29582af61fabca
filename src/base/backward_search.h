#pragma once

#include <algorithm>
#include <cstdint>

namespace env_vault {

// Finds where numbered things turn from early to late, in about 2 log2(N) looks if N are late.
// Strides back double until one lands on an early thing; then the gap is halved.
struct BackwardSearch {
  bool IsDone() const { return late - early <= 1; }

  int64_t Next() const {
    return has_landed ? early + (late - early) / 2 : std::max(late - stride, early + 1);
  }

  void Take(int64_t number, bool is_early) {
    (is_early ? early : late) = number;
    has_landed |= is_early;
    stride = std::min(2 * stride, late);
  }

  int64_t late;       // All from this number on are late.
  int64_t early = 0;  // None up to this number is.
  int64_t stride = 1;
  bool has_landed = false;
};

}  // namespace env_vault
