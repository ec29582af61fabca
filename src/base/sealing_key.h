#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/wiping.h"

namespace env_vault {

// Names and encrypts files. Neither the name nor a file says anything to someone who lacks the text
// that the key was made from.
//
// A file is: "NEVC", the format version, a 12-byte nonce, AES-256-GCM ciphertext, and a 16-byte
// tag.
class SealingKey {
 public:
  explicit SealingKey(std::string_view text);

  // 32 hexadecimal digits.
  const std::string& name() const { return name_; }

  std::string Seal(std::string_view plain) const;

  // Gives nothing for a file that is damaged, of another key, or of another format version.
  std::optional<WipedText> Open(std::string_view sealed) const;

 private:
  std::string name_;
  WipedText key_;
};

}  // namespace env_vault
