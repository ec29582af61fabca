#pragma once

#include <string>
#include <vector>

namespace mock_vault {

struct KeyPair {
  std::string certificate_pem;
  std::string key_pem;
};

// A fresh EC P-256 root. No two have the same subject, so several can share a hashed CA folder.
class CertificateAuthority {
 public:
  CertificateAuthority();

  const std::string& pem() const { return root_.certificate_pem; }

  // The certificate serves for a server or for a client.
  KeyPair Issue(const std::string& common_name,
                const std::vector<std::string>& dns_names_or_ips = {}) const;

 private:
  KeyPair root_;
};

}  // namespace mock_vault
