#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "settings/settings.h"

namespace env_vault {

// The certificate authorities that may vouch for the server. None of libcurl's or OpenSSL's
// built-in locations count: those are of the machine that built the library, or of a conda prefix.
struct Trust {
  std::string source;  // For messages: the setting, or the system's store.
  std::string pem;

  // A store is searched by hash first, where it has hashed names, because parsing a whole bundle
  // costs more than the rest of init. Its files are read only if that finds no issuer.
  std::string hashed_folders;  // Separated by colons.
  std::vector<std::string> unread;
};

struct SystemStore {
  std::vector<std::string> bundles = {
      "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Alpine
      "/etc/pki/tls/certs/ca-bundle.crt",                   // Red Hat, Amazon Linux
      "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora
      "/etc/ssl/ca-bundle.pem",                             // SUSE
  };
  std::vector<std::string> folders = {
      "/etc/ssl/certs",
      "/etc/pki/tls/certs",
      "/etc/pki/ca-trust/extracted/pem/directory-hash",
  };
};

Result<Trust> LoadTrust(const TlsSettings& settings, const SystemStore& system = {});

// Moves the certificates of `trust.unread` into `trust.pem`.
void ReadWholeStore(Trust& trust);

}  // namespace env_vault
