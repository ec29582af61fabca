#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include "base/progress.h"
#include "base/result.h"
#include "base/text.h"
#include "base/unicode.h"

namespace env_vault {

// Defined by each fuzzer.
void Fuzz(std::string_view input);

inline void Require(bool holds, const char* claim) {
  if (holds) return;
  fprintf(stderr, "not true: %s\n", claim);
  abort();
}

inline void RequireOneLine(const std::string& message) {
  Require(!message.empty() && message.size() < 2000, "a message is bounded");
  Require(IsValidUtf8(message) && !HasControlCharacter(message), "a message is printable");
}

// Whether `result` is a success. An error's message is checked on the way.
template <typename T>
bool Passed(const Result<T>& result) {
  if (!result.ok()) RequireOneLine(result.error().message);
  return result.ok();
}

inline void CheckLine(const std::string& line, bool /*is_warning*/) { RequireOneLine(line); }

}  // namespace env_vault
