#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "http/transport.h"
#include "json/reader.h"

namespace env_vault {

// An answer from Vault, or from whatever stands at its address.
struct Reply {
  int status = 0;
  Json body;                     // Null if it is not JSON.
  std::string malformed;         // Why it is not.
  std::string complaint;         // The error text, redacted and printable.
  bool through_agent = false;    // It came by way of a Vault Agent or Proxy.
  std::optional<WallTime> date;  // By the server's clock.

  bool Says(std::string_view text) const;

  // `HTTP 403 "permission denied"`
  std::string Summary() const;
};

// The tokens and credentials of a request, which a server may echo.
using SentSecrets = std::vector<std::string_view>;

Reply ReadReply(const HttpResponse& response, const SentSecrets& sent);

bool IsWorthRetrying(const Reply& reply);

}  // namespace env_vault
