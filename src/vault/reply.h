#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "http/transport.h"
#include "json/reader.h"

namespace env_vault {

// An answer from Vault, or from whatever stands at its address.
struct Reply {
  int status = 0;
  Json body;              // Null if it is not JSON.
  std::string malformed;  // Why it is not.
  std::string complaint;  // The error text, redacted and printable.

  bool Says(std::string_view text) const;

  // `HTTP 403 "permission denied"`
  std::string Summary() const;
};

// `sent` is the token or credential of the request, which a server may echo.
Reply ReadReply(const HttpResponse& response, std::string_view sent);

bool IsWorthRetrying(const Reply& reply);

}  // namespace env_vault
