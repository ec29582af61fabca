#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/wiping.h"

namespace env_vault {

// Names and encrypts the files of one request. Neither the name nor the files say anything of the
// request or its credential to someone who lacks that credential, or the hand-over's key.
//
// A file is: "NEVC", the format version, a 12-byte nonce, AES-256-GCM ciphertext, and a 16-byte
// tag.
class CacheKey {
 public:
  // `identity` holds one of those two, and all else that can change the outcome. This and Seal give
  // nothing if OpenSSL fails.
  static std::optional<CacheKey> Derive(std::string_view identity);

  // 32 hexadecimal digits.
  const std::string& name() const { return name_; }

  std::optional<std::string> Seal(std::string_view plain) const;

  // Gives nothing for a file that is damaged, of another key, or of another format version.
  std::optional<WipedText> Open(std::string_view sealed) const;

 private:
  std::string name_;
  WipedText key_;
};

}  // namespace env_vault
