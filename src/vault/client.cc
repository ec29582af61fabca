#include "vault/client.h"

#include "base/text.h"
#include "table/payload.h"
#include "vault/explain.h"
#include "vault/redirect.h"
#include "vault/retry.h"

namespace env_vault {
namespace {

constexpr size_t kMaxEnvelopeBytes = 256 << 10;

Secret Header(std::string_view name, std::string_view value) {
  Secret header(name);
  header.Append(": ").Append(value);
  return header;
}

Error GiveUp(Error failure, int64_t attempts, std::optional<Duration> retry_after,
             const Deadline& deadline) {
  failure.message += Concat(" (gave up after ", attempts, attempts == 1 ? " attempt" : " attempts");
  if (retry_after && *retry_after >= deadline.Remaining()) {
    failure.message += Concat(": Retry-After asks for ", FormatDuration(*retry_after),
                              ", which is beyond VAULT_CLIENT_TIMEOUT");
  }
  failure.message += ")";
  return failure;
}

}  // namespace

Result<Reply> Client::Get(std::string_view path, std::string_view query) {
  return SendWithRetries(NewRequest(path, query), {});
}

Result<Reply> Client::Post(std::string_view path, Secret body, SentSecrets sent) {
  HttpRequest request = NewRequest(path, "");
  request.headers.push_back(Header("Content-Type", "application/json"));
  request.post_body = std::move(body);
  return SendWithRetries(std::move(request), std::move(sent));
}

HttpRequest Client::NewRequest(std::string_view path, std::string_view query) const {
  HttpRequest request{.url = address_, .max_reply_bytes = kMaxPayloadBytes + kMaxEnvelopeBytes};
  request.url.target += Concat("/v1/", EncodePath(path), query);
  request.headers.push_back(Header("X-Vault-Request", "true"));  // An Agent may insist on it.
  if (!settings_.vault_namespace.empty()) {
    request.headers.push_back(Header("X-Vault-Namespace", settings_.vault_namespace));
  }
  if (!token_.secret.empty()) {
    request.headers.push_back(Header("X-Vault-Token", token_.secret.view()));
  }
  return request;
}

Result<Reply> Client::SendWithRetries(HttpRequest request, SentSecrets sent) {
  if (deadline_.Passed()) {
    return Error{ErrorKind::kUnavailable, "no time was left to ask; raise VAULT_CLIENT_TIMEOUT"};
  }
  sent.push_back(token_.secret.view());
  RetrySchedule schedule(deadline_, settings_.max_retries, RandomSeed());
  std::optional<Error> failure;
  while (true) {
    const Result<HttpResponse> response =
        SendFollowingRedirects(transport_, request, settings_, schedule.StartAttempt());
    std::optional<Duration> retry_after;
    if (response.ok()) {
      Reply reply = ReadReply(*response, sent);
      reply.through_agent |= !settings_.agent_address.empty();
      if (!IsWorthRetrying(reply)) return reply;
      failure = ExplainOutage(reply);
      retry_after = response->retry_after;
      // A load balancer keeps a connection on its failing node. A node that is only busy would
      // pay for another handshake.
      request.fresh_connection = reply.status != 429;
    } else if (response.error().kind != ErrorKind::kUnavailable) {
      return response.error();
    } else if (!failure || !deadline_.Passed()) {
      // An attempt that the deadline cut short says less than the one before it.
      failure = response.error();
    }

    const std::optional<Duration> pause = schedule.NextPause(retry_after);
    if (!pause) return GiveUp(*failure, schedule.attempts(), retry_after, deadline_);
    reporter_.Inform(Concat("retries in ", FormatDuration(*pause), ": ", failure->message));
    deadline_.Sleep(*pause);
  }
}

}  // namespace env_vault
