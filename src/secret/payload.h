#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/result.h"
#include "base/wiping.h"
#include "secret/parameters.h"

namespace env_vault {

// The limits of the reference JSON plugin.
inline constexpr size_t kMaxNameBytes = 255;
inline constexpr size_t kMaxValueBytes = 4095;
inline constexpr size_t kMaxEntries = 256;
inline constexpr size_t kMaxPayloadBytes = 1 << 20;

struct Entry {
  std::string name;
  WipedText value;
};

// The entries of one secret, in order. It holds only what the payload rules allow, and each name
// once. After an error the whole payload must be dropped.
class Payload {
 public:
  // A repeated name counts towards the limit and is checked, but the first value stays.
  Status Add(std::string_view name, std::string_view value);

  const std::vector<Entry>& entries() const { return entries_; }
  const Entry* Find(std::string_view name) const;

 private:
  std::vector<Entry> entries_;
  size_t added_ = 0;
};

// `bytes` is the size of the secret's JSON object as sent.
Status CheckPayloadSize(size_t bytes);

// Applies the payload rules to a secret's object.
Result<Payload> ReadPayload(const Json& object);

Json ToJson(const Payload& payload);

}  // namespace env_vault
