#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace env_vault {

struct Url {
  bool tls = true;
  std::string host;  // In lower case. An IPv6 address keeps its brackets.
  int port = 0;
  std::string target;       // The path and query, percent-encoded.
  std::string socket_path;  // A socket to connect to in place of the host.

  std::string Origin() const;    // "https://host:port"
  std::string Describe() const;  // The origin or the socket, for messages.
};

// Reads an http or https URL without a user name. An error continues a sentence about the URL.
Result<Url> ParseUrl(const std::string& text);

// Gives the host of a proxy's URL, which may lack a scheme and hold a password. Other text has
// none.
std::string ProxyHost(const std::string& text);

std::string PercentEncode(std::string_view text);
std::string PercentDecode(std::string_view text);

// Percent-encodes all of `path` but its slashes.
std::string EncodePath(std::string_view path);

}  // namespace env_vault
