#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/secret.h"

namespace env_vault {

// Writes JSON into a wiped buffer. Strings must be valid UTF-8.
class JsonWriter {
 public:
  enum class Style { kCompact, kIndented };

  explicit JsonWriter(Style style);
  ~JsonWriter();

  JsonWriter& BeginObject();
  JsonWriter& EndObject();
  JsonWriter& BeginArray();
  JsonWriter& EndArray();
  JsonWriter& Key(std::string_view name);
  JsonWriter& String(std::string_view text);
  JsonWriter& Number(int64_t number);
  JsonWriter& Boolean(bool value);
  JsonWriter& Null();

  const Secret& text() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace env_vault
