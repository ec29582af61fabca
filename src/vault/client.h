#pragma once

#include <functional>
#include <string>

#include "base/http/transport.h"
#include "base/progress.h"
#include "secret/payload.h"
#include "settings/settings.h"
#include "vault/credential.h"
#include "vault/reply.h"

namespace env_vault {

// Sends requests to Vault's API, and retries them within one deadline. Each attempt starts at the
// configured address, because a redirect may name a node that has just died.
struct Client {
  // `path` follows /v1/, and is not yet encoded. A response that another attempt would not change
  // is a Reply, whatever its status. Until there is one, the load is in Phase::kConnection.
  Result<Reply> Get(std::string_view path, std::string_view query = "") const;
  // A POST may arrive more than once.
  Result<Reply> Post(std::string_view path, const Json& body = Json::Object()) const;

  // A login that may have arrived gets all the time that is left. If it `spends` its credential, it
  // is then repeated only after a reply from Vault itself. `body` is asked anew for each attempt.
  Result<Reply> LogIn(std::string_view path, const std::function<Json()>& body, bool spends) const;

  // Gives a client with the same connection and token, and another deadline.
  Client Until(const Deadline& other) const {
    Client copy = *this;
    copy.deadline = other;
    return copy;
  }

  Transport& transport;
  Url address;
  std::string trust_origin;
  const ConnectionSettings& settings;
  Deadline deadline;
  Tracker& tracker;
  Credential& token;  // One that a command takes out is not revoked.
  std::function<void()> before_retry = [] {};

  std::vector<WipedText> secrets;  // A server may echo these, as it may the token and the headers.
  size_t max_secret_bytes = kMaxPayloadBytes;
};

}  // namespace env_vault
