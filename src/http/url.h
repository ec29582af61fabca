#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "settings/settings.h"

namespace env_vault {

struct Url {
  bool tls = true;
  std::string host;  // Lower case; an IPv6 address keeps its brackets.
  int port = 0;
  std::string target;  // Path and query, percent-encoded.

  // "https://host:port", safe to print.
  std::string Origin() const;
};

// An absolute http or https URL without a user name. An error continues a sentence about it.
Result<Url> ParseUrl(const std::string& text);

// Vault's address, if the settings allow it. The target is the path prefix, with no last slash.
Result<Url> ParseAddress(const ConnectionSettings& settings);

bool IsLoopback(std::string_view host);

// Percent-encodes all of `path` but its slashes.
std::string EncodePath(std::string_view path);

}  // namespace env_vault
