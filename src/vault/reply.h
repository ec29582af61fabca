#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/http/transport.h"
#include "base/json.h"

namespace env_vault {

// Go's server says this, in plain text, to a client that should have used TLS.
inline constexpr std::string_view kPlainHttpComplaint =
    "Client sent an HTTP request to an HTTPS server";

// A reply from Vault, or from whatever stands at its address.
struct Reply {
  int status = 0;
  Json body;                   // Null if the body is not JSON.
  std::string malformed;       // Why the body is not JSON.
  WipedText complaint;         // The error text as it was sent, which may echo a token.
  std::string safe_complaint;  // The same, redacted and printable, for messages.
  bool through_agent = false;
  std::optional<WallTime> date;  // By the server's clock.

  bool Says(std::string_view text) const;

  // An error without one of Vault's members comes from something in front of it.
  bool IsForeignError() const;

  // Vault cannot make sense of the token. It may say so with the status of an outage.
  bool DisownsToken() const;

  // Gives, for example, `HTTP 403 "permission denied"`.
  std::string Summary() const;
};

// The tokens and credentials of a request, which a server may echo.
using SentSecrets = std::vector<std::string_view>;

Reply ReadReply(const HttpResponse& response, const SentSecrets& sent);

bool IsWorthRetrying(const Reply& reply);

// Says whether a gateway gave up on a request that it may have passed on.
bool MayHaveReachedVault(const Reply& reply);

bool IsWrapped(const Reply& reply);

// Vault says this for a moment after a KV v2 mount is made or upgraded.
inline constexpr std::string_view kUpgradeComplaint = "non-versioned to versioned data";

// The version that a KV v2 reply is about, deleted or not, and when it was written.
std::optional<int64_t> VersionOf(const Reply& reply);
std::optional<WallTime> CreationOf(const Reply& reply);
std::optional<WallTime> DeletionOf(const Reply& reply);

// Gives the secret's object if the reply is a successful read of that KV version, and else null.
const Json* SecretIn(const Reply& reply, int kv_version);

}  // namespace env_vault
