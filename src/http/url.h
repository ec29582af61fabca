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
  std::string target;       // Path and query, percent-encoded.
  std::string socket_path;  // If set, connect there and not to the host.

  std::string Origin() const;    // "https://host:port"
  std::string Describe() const;  // The origin or the socket, for messages.
};

// An absolute http or https URL without a user name. An error continues a sentence about it.
Result<Url> ParseUrl(const std::string& text);

// Vault's address, if the settings allow it. The target is the path prefix, with no last slash.
Result<Url> ParseAddress(const ConnectionSettings& settings);

// The host of a proxy's URL, which may lack a scheme and hold a password. Empty if it is no URL.
std::string ProxyHost(const std::string& text);

bool AllowsPlainHttp(const ConnectionSettings& settings, const Url& url);
bool IsLoopback(std::string_view host);

// Percent-encodes all of `path` but its slashes.
std::string EncodePath(std::string_view path);

}  // namespace env_vault
