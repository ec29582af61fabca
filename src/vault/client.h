#pragma once

#include <string>

#include "base/clock.h"
#include "base/reporter.h"
#include "base/result.h"
#include "http/transport.h"
#include "settings/settings.h"
#include "vault/credential.h"
#include "vault/reply.h"

namespace env_vault {

// Sends requests to Vault's API, and retries them within one deadline. Each attempt starts at
// the configured address: a redirect may name a node that has just died.
class Client {
 public:
  Client(Transport& transport, Url address, const ConnectionSettings& settings,
         const Deadline& deadline, Reporter& reporter)
      : transport_(transport),
        address_(std::move(address)),
        settings_(settings),
        deadline_(deadline),
        reporter_(reporter) {}

  const Credential& token() const { return token_; }
  void set_token(Credential token) { token_ = std::move(token); }
  const Deadline& deadline() const { return deadline_; }
  void set_deadline(const Deadline& deadline) { deadline_ = deadline; }

  // `path` follows /v1/, and is not yet encoded. Any answer that another attempt would not change
  // is a Reply, whatever its status.
  Result<Reply> Get(std::string_view path, std::string_view query = "");
  Result<Reply> Post(std::string_view path, Secret body, SentSecrets sent = {});

 private:
  HttpRequest NewRequest(std::string_view path, std::string_view query) const;
  Result<Reply> SendWithRetries(HttpRequest request, SentSecrets sent);

  Transport& transport_;
  Url address_;
  const ConnectionSettings& settings_;
  Deadline deadline_;
  Reporter& reporter_;
  Credential token_;
};

}  // namespace env_vault
