#pragma once

#include <cstddef>
#include <utility>

#include "base/result.h"

namespace env_vault {

// Zeroed pages for the table alone. They are left out of core dumps, and are locked in memory where
// RLIMIT_MEMLOCK allows.
//
// The pages are never unmapped. Destruction gives their memory back and leaves them readable as
// zeros, because another thread may still hold a pointer into them when the process exits.
class Arena {
 public:
  static Result<Arena> Create(size_t bytes);

  Arena(Arena&& other) noexcept : data_(std::exchange(other.data_, nullptr)), size_(other.size_) {}
  ~Arena();

  char* data() const { return data_; }

  // Makes the pages read-only.
  Status Seal();

 private:
  Arena(char* data, size_t size) : data_(data), size_(size) {}

  char* data_;
  size_t size_;
};

}  // namespace env_vault
