#include "base/secret.h"

namespace env_vault {

Secret& Secret::Append(std::string_view text) {
  if (text.empty()) return *this;
  const size_t start = size();
  Resize(start + text.size());
  memcpy(data() + start, text.data(), text.size());
  return *this;
}

void Secret::Resize(size_t size) {
  bytes_.resize(size + 1);
  bytes_[size] = '\0';
}

}  // namespace env_vault
