#pragma once

#include <string>
#include <string_view>

#include "base/http/url.h"
#include "settings/settings.h"

// Where a request, and so the token, may go.
namespace env_vault {

// Gives Vault's address, if the settings allow it. Its target is the path prefix, with no last
// slash.
Result<Url> ParseAddress(const ConnectionSettings& settings);

struct Proxy {
  std::string url;           // Empty if there is none. May hold a password.
  std::string_view setting;  // What messages name in place of the URL.
};

// Chooses the forward proxy as the vault command does. libcurl would send loopback through one too.
Result<Proxy> ChooseProxy(const ConnectionSettings& settings, const Url& url);

// Gives the URL that a redirect leads to, if the token may go there. `address` is the configured
// one.
Result<Url> FollowRedirect(const ConnectionSettings& settings, const Url& address, const Url& from,
                           const std::string& location);

}  // namespace env_vault
