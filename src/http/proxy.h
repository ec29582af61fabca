#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "http/url.h"
#include "settings/settings.h"

namespace env_vault {

struct Proxy {
  std::string url;           // May hold a password: never print it.
  std::string_view setting;  // Where it came from, for messages.
};

// The forward proxy for `url`, by the rules of the vault command. libcurl's own rules differ: they
// send loopback through the proxy, and read NO_PROXY another way in each release.
Result<std::optional<Proxy>> ChooseProxy(const ConnectionSettings& settings, const Url& url);

}  // namespace env_vault
