#include "vault/client.h"

#include "base/text.h"
#include "vault/explain.h"
#include "vault/retry.h"
#include "vault/route.h"

namespace env_vault {
namespace {

constexpr size_t kMaxEnvelopeBytes = 256 << 10;
constexpr int kMaxRedirects = 3;

struct Call {
  std::string_view path;
  std::string_view query;
  std::function<Json()> body;  // None for a GET.
  bool is_login = false;
  bool spends = false;
};

bool IsRedirect(int status) {
  return status == 301 || status == 302 || status == 307 || status == 308;
}

HttpRequest NewRequest(const Client& client, const Call& call) {
  HttpRequest request{.url = client.address,
                      .max_body_bytes = client.max_secret_bytes + kMaxEnvelopeBytes};
  request.url.target += Concat("/v1/", EncodePath(call.path), call.query);
  const auto add_header = [&](std::string_view name, std::string_view value) {
    if (!value.empty()) request.headers.emplace_back(name).Append(": ").Append(value);
  };
  add_header("X-Vault-Request", "true");  // An Agent may insist on it.
  add_header("X-Vault-Namespace", client.settings.vault_namespace);
  add_header("X-Correlation-Id", client.settings.correlation_id);
  add_header("X-Vault-Token", client.token.text.view());
  for (const auto& [name, value] : client.settings.headers) {
    if (value.empty()) request.headers.emplace_back(name + ";");  // libcurl spells an empty one so.
    add_header(name, value.view());
  }
  if (call.body) {
    add_header("Content-Type", "application/json");
    request.post_body = CompactJson(call.body());
  }
  return request;
}

// libcurl could follow redirects, but it would carry the token anywhere, plain HTTP included.
Result<HttpResponse> Attempt(const Client& client, const Call& call, HttpRequest request,
                             const Deadline& attempt) {
  for (int followed = 0; followed <= kMaxRedirects; ++followed) {
    const Result<Proxy> proxy = ChooseProxy(client.settings, request.url);
    RETURN_IF_ERROR(proxy);
    request.proxy = proxy->url;
    request.timeout = (call.is_login ? client.deadline : attempt).Remaining();
    // A standby goes on naming an active node whose machine is down.
    request.connect_timeout =
        (followed > 0 ? attempt.Within(client.deadline.total() / 4) : attempt).Remaining();
    Result<HttpResponse, TransferError> response = client.transport.Send(request);
    if (!response.ok()) {
      Error error = ExplainTransfer(response.error(), request.url, *proxy, client.trust_origin);
      if (followed > 0) error.message.insert(0, "after a redirect to the active node, ");
      const bool is_lost = call.spends && response.error().body_was_sent && IsOutage(error.kind);
      return is_lost ? ExplainLostLogin(error) : error;
    }
    if (!IsRedirect(response->status)) return std::move(*response);
    Result<Url> next =
        FollowRedirect(client.settings, client.address, request.url, response->location);
    RETURN_IF_ERROR(next);
    request.url = std::move(*next);
  }
  // Standbys name each other during an election, so another try may succeed.
  return Error{ErrorKind::kUnavailable,
               "Vault redirects in a loop; check that the cluster has an active node, and that "
               "each node's api_addr is its own and not the load balancer's"};
}

SentSecrets SecretsOf(const Client& client) {
  SentSecrets sent = {client.token.text.view()};
  for (const WipedText& secret : client.secrets) sent.push_back(secret.view());
  for (const Header& header : client.settings.headers) sent.push_back(header.value.view());
  return sent;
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

Result<Reply> SendWithRetries(const Client& client, const Call& call) {
  const Deadline& deadline = client.deadline;
  const Phase callers_phase = client.tracker.Enter(Phase::kConnection);
  if (deadline.Passed()) {
    return Error{ErrorKind::kUnavailable, "no time was left to ask; raise VAULT_CLIENT_TIMEOUT"};
  }
  RetrySchedule schedule(deadline, client.settings.max_retries, RandomSeed());
  std::optional<Error> failure;
  for (bool fresh_connection = false;; client.before_retry()) {
    HttpRequest request = NewRequest(client, call);
    request.fresh_connection = fresh_connection;
    const Result<HttpResponse> response =
        Attempt(client, call, std::move(request), schedule.AttemptDeadline());
    std::optional<Duration> retry_after;
    if (response.ok()) {
      Reply reply = ReadReply(*response, SecretsOf(client));
      reply.through_agent |= !client.settings.agent_address.empty();
      if (!IsWorthRetrying(reply)) {
        if (!reply.Says(kPlainHttpComplaint)) client.tracker.Enter(callers_phase);
        return reply;
      }
      failure = ExplainOutage(reply);
      if (call.spends && MayHaveReachedVault(reply)) return ExplainLostLogin(*failure);
      retry_after = response->retry_after;
      // A load balancer keeps a connection on its failing node. A node that is only busy would
      // pay for another handshake.
      fresh_connection = reply.status != 429;
    } else if (response.error().kind != ErrorKind::kUnavailable) {
      if (response.error().kind == ErrorKind::kBadReply) client.tracker.Enter(callers_phase);
      return response.error();
    } else if (!failure || !deadline.Passed()) {
      // An attempt that the deadline cut short says less than the one before it.
      failure = response.error();
    }

    const std::optional<Duration> pause = schedule.NextPause(retry_after);
    if (!pause) return GiveUp(*failure, schedule.attempts(), retry_after, deadline);
    client.tracker.Inform(Concat("retries in ", FormatDuration(*pause), ": ", failure->message));
    deadline.Sleep(*pause);
  }
}

}  // namespace

Result<Reply> Client::Get(std::string_view path, std::string_view query) const {
  return SendWithRetries(*this, {path, query});
}

Result<Reply> Client::Post(std::string_view path, const Json& body) const {
  return SendWithRetries(*this, {path, "", [&] { return body; }});
}

Result<Reply> Client::LogIn(std::string_view path, const std::function<Json()>& body,
                            bool spends) const {
  return SendWithRetries(*this, {path, "", body, true, spends});
}

}  // namespace env_vault
