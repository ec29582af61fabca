#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/wiping.h"

namespace env_vault {

inline constexpr size_t kMaxJsonDepth = 64;
inline constexpr size_t kMaxJsonValues = 1 << 16;

// A JSON value, whose text is wiped with it.
struct Json {
  enum class Type { kNull, kBoolean, kNumber, kString, kArray, kObject };

  Type type = Type::kNull;
  std::string name;            // Only for a member of an object.
  WipedText text;              // A decoded string, or a number or boolean as written.
  std::vector<Json> children;  // In their order, with any repeated names.
  size_t source_offset = 0;    // The parser's position when it came to the value.
  size_t source_bytes = 0;     // The size of an object or array, brackets included.

  static Json String(std::string_view text);
  static Json Number(int64_t number);
  static Json Boolean(bool value);
  static Json Array() { return {Type::kArray}; }
  static Json Object(std::initializer_list<std::pair<std::string_view, Json>> members = {});

  // Adds an element to an array, or with a name a member to an object.
  void Add(Json child, std::string_view member = "");

  // Gives the first member of that name, or else a null, so that look-ups chain without checks.
  const Json& operator[](std::string_view member) const;

  // Each gives nothing unless the value has that type.
  std::string_view AsString() const { return type == Type::kString ? text.view() : ""; }
  std::optional<int64_t> AsCount() const;
};

// A path, or a value from the environment, may hold any bytes. JSON may not, so these are escaped.
Json AsJsonString(std::string_view text);

template <typename Strings>
Json StringsAsJson(const Strings& strings) {
  Json list = Json::Array();
  for (const auto& text : strings) list.Add(AsJsonString(text));
  return list;
}

// Each gives null for nothing.
Json NumberOrNull(std::optional<int64_t> number);
Json StringOrNull(std::string_view text);

// Reads exactly one value. Strings may come out with NUL or broken UTF-8 in them, written raw or
// as escapes: whoever uses a string checks it, and can then say which one is at fault.
// An error continues a sentence about the input, and quotes none of it.
Result<Json> ParseJson(std::string_view text);

struct JsonError : Error {
  std::optional<size_t> offset;  // The byte at which the syntax breaks; none for a passed limit.
};

Result<Json, JsonError> ParseJsonWithErrorOffset(std::string_view text);

// Strings are written as they are, so they must be UTF-8 for any other reader than ParseJson.
WipedText CompactJson(const Json& value);
WipedText IndentedJson(const Json& value);  // With a final line end.

}  // namespace env_vault
