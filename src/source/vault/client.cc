#include "source/vault/client.h"

#include "base/text.h"
#include "snapshot/payload.h"
#include "source/vault/explain.h"
#include "source/vault/retry.h"
#include "source/vault/route.h"

namespace env_vault {
namespace {

constexpr size_t kMaxEnvelopeBytes = 256 << 10;
constexpr int kMaxRedirects = 3;

bool IsRedirect(int status) {
  return status == 301 || status == 302 || status == 307 || status == 308;
}

WipedText Header(std::string_view name, std::string_view value) {
  WipedText header(name);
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

Result<Reply> Client::Post(std::string_view path, const Json& body, SentSecrets sent) {
  HttpRequest request = NewRequest(path, "");
  request.headers.push_back(Header("Content-Type", "application/json"));
  request.post_body = CompactJson(body);
  return SendWithRetries(std::move(request), std::move(sent));
}

HttpRequest Client::NewRequest(std::string_view path, std::string_view query) const {
  HttpRequest request{.url = address_, .max_body_bytes = kMaxPayloadBytes + kMaxEnvelopeBytes};
  request.url.target += Concat("/v1/", EncodePath(path), query);
  request.headers.push_back(Header("X-Vault-Request", "true"));  // An Agent may insist on it.
  if (!settings_.vault_namespace.empty()) {
    request.headers.push_back(Header("X-Vault-Namespace", settings_.vault_namespace));
  }
  if (!token_.text.empty()) {
    request.headers.push_back(Header("X-Vault-Token", token_.text.view()));
  }
  return request;
}

Result<Reply> Client::SendWithRetries(HttpRequest request, SentSecrets sent) {
  const Stage callers_stage = reporter_.Enter(Stage::kConnection);
  if (deadline_.Passed()) {
    return Error{ErrorKind::kUnavailable, "no time was left to ask; raise VAULT_CLIENT_TIMEOUT"};
  }
  sent.push_back(token_.text.view());
  RetrySchedule schedule(deadline_, settings_.max_retries, RandomSeed());
  std::optional<Error> failure;
  while (true) {
    const Result<HttpResponse> response = SendFollowingRedirects(request, schedule.StartAttempt());
    std::optional<Duration> retry_after;
    if (response.ok()) {
      Reply reply = ReadReply(*response, sent);
      reply.through_agent |= !settings_.agent_address.empty();
      if (!IsWorthRetrying(reply)) {
        if (!reply.Says(kPlainHttpComplaint)) reporter_.Enter(callers_stage);
        return reply;
      }
      failure = ExplainOutage(reply);
      retry_after = response->retry_after;
      // A load balancer keeps a connection on its failing node. A node that is only busy would
      // pay for another handshake.
      request.fresh_connection = reply.status != 429;
    } else if (response.error().kind != ErrorKind::kUnavailable) {
      if (response.error().kind == ErrorKind::kBadReply) reporter_.Enter(callers_stage);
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

// libcurl could follow redirects, but it would carry the token anywhere, plain HTTP included.
Result<HttpResponse> Client::SendFollowingRedirects(HttpRequest request, const Deadline& attempt) {
  for (int followed = 0; followed <= kMaxRedirects; ++followed) {
    const Result<Proxy> proxy = ChooseProxy(settings_, request.url);
    if (!proxy.ok()) return proxy.error();
    request.proxy = proxy->url;
    Result<HttpResponse, TransferError> response = transport_.Send(request, attempt.Remaining());
    if (!response.ok()) {
      Error error = ExplainTransfer(response.error(), request.url, *proxy, trust_origin_);
      if (followed > 0) error.message.insert(0, "after a redirect to the active node, ");
      return error;
    }
    if (!IsRedirect(response->status)) return std::move(*response);
    Result<Url> next = FollowRedirect(settings_, request.url, response->location);
    if (!next.ok()) return next.error();
    request.url = std::move(*next);
  }
  // This is worth retrying, because standbys name each other during an election.
  return Error{ErrorKind::kUnavailable,
               "Vault redirects in a loop; check that the cluster has an active node, and that "
               "each node's api_addr is its own and not the load balancer's"};
}

}  // namespace env_vault
