#pragma once

#include <openssl/types.h>

#include <chrono>
#include <memory>
#include <string>

namespace test_support {

// Signs RS256 JWTs with a fresh key, as a site's identity provider would.
class JwtIssuer {
 public:
  static constexpr char kAudience[] = "vault";

  JwtIssuer();

  std::string PublicKeyPem() const;

  // A negative `lifetime` gives one that has expired.
  std::string Sign(std::chrono::seconds lifetime = std::chrono::hours(1)) const;

 private:
  std::shared_ptr<EVP_PKEY> key_;
};

}  // namespace test_support
