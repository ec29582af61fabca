#pragma once

#include <string>

#include "base/clock.h"
#include "base/progress.h"
#include "base/result.h"
#include "http/transport.h"
#include "settings/settings.h"
#include "source/vault/credential.h"
#include "source/vault/reply.h"

namespace env_vault {

// Sends requests to Vault's API, and retries them within one deadline. Each attempt starts at
// the configured address: a redirect may name a node that has just died.
class Client {
 public:
  Client(Transport& transport, Url address, std::string trust_origin,
         const ConnectionSettings& settings, const Deadline& deadline, Reporter& reporter)
      : transport_(transport),
        address_(std::move(address)),
        trust_origin_(std::move(trust_origin)),
        settings_(settings),
        deadline_(deadline),
        reporter_(reporter) {}

  const Credential& token() const { return token_; }
  void set_token(Credential token) { token_ = std::move(token); }
  const Deadline& deadline() const { return deadline_; }
  void set_deadline(const Deadline& deadline) { deadline_ = deadline; }

  // `path` follows /v1/, and is not yet encoded. A response that another attempt would not change
  // is a Reply, whatever its status. Until there is one, the load is in Stage::kConnection.
  Result<Reply> Get(std::string_view path, std::string_view query = "");
  Result<Reply> Post(std::string_view path, const Json& body, SentSecrets sent = {});

 private:
  HttpRequest NewRequest(std::string_view path, std::string_view query) const;
  Result<Reply> SendWithRetries(HttpRequest request, SentSecrets sent);
  Result<HttpResponse> SendFollowingRedirects(HttpRequest request, const Deadline& attempt);

  Transport& transport_;
  Url address_;
  std::string trust_origin_;
  const ConnectionSettings& settings_;
  Deadline deadline_;
  Reporter& reporter_;
  Credential token_;
};

}  // namespace env_vault
