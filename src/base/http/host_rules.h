#pragma once

#include <string_view>

#include "base/http/url.h"

namespace env_vault {

bool IsLoopback(std::string_view host);

// Reads a list of hosts that need no proxy as Go does. libcurl reads it another way in each
// release.
bool IsExemptFromProxy(const Url& url, std::string_view list);

}  // namespace env_vault
