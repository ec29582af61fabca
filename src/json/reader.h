#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/secret.h"

namespace env_vault {

inline constexpr size_t kMaxJsonDepth = 64;
inline constexpr size_t kMaxJsonValues = 1 << 16;

// A JSON value whose text is wiped with it.
struct Json {
  enum class Type { kNull, kBoolean, kNumber, kString, kArray, kObject };

  Type type = Type::kNull;
  std::string name;            // Within its object.
  Secret text;                 // A decoded string; a number or boolean as it was written.
  std::vector<Json> children;  // In order, repeated names included.
  size_t source_bytes = 0;     // Of an object or array, from bracket to bracket.

  // The first member of that name, else a null; so look-ups chain without checks.
  const Json& operator[](std::string_view member) const;

  // Empty unless the value has that type.
  std::string_view AsString() const { return type == Type::kString ? text.view() : ""; }
  std::optional<int64_t> AsCount() const;
};

// Reads exactly one value. Strings may come out with NUL or broken UTF-8 in them, written raw or
// as escapes: whoever uses a string checks it, and can then say which one is at fault.
// An error continues a sentence about the input, and quotes none of it.
Result<Json> ParseJson(std::string_view text);

}  // namespace env_vault
