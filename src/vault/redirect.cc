#include "vault/redirect.h"

#include "base/text.h"

namespace env_vault {
namespace {

constexpr int kMaxRedirects = 3;

bool IsRedirect(int status) {
  return status == 301 || status == 302 || status == 307 || status == 308;
}

Error BadRedirect(std::string_view problem) {
  return {ErrorKind::kConnection,
          Concat("Vault's redirect ", problem, "; check api_addr in its configuration")};
}

Result<Url> Destination(const Url& from, const std::string& location,
                        const ConnectionSettings& settings) {
  if (settings.disable_redirects) {
    return Error{ErrorKind::kConnection,
                 "Vault redirects, as a standby does, and VAULT_DISABLE_REDIRECTS is on; turn it "
                 "off, or use the address of the active node"};
  }
  const bool same_server = location.starts_with('/') && !location.starts_with("//");
  Result<Url> to = ParseUrl(same_server ? from.Origin() + location : location);
  if (!to.ok()) return BadRedirect("has no usable Location");
  if (same_server) {
    to->socket_path = from.socket_path;
  } else if (!to->tls && (from.tls || !AllowsPlainHttp(settings, *to))) {
    return BadRedirect(Concat("leads to plain ", to->Describe(), " and was not followed"));
  }
  return to;
}

}  // namespace

Result<HttpResponse> SendFollowingRedirects(Transport& transport, HttpRequest request,
                                            const ConnectionSettings& settings,
                                            const Deadline& attempt) {
  for (int followed = 0; followed <= kMaxRedirects; ++followed) {
    Result<HttpResponse> response = transport.Send(request, attempt.Remaining());
    if (!response.ok() && followed > 0) {
      return Error{response.error().kind,
                   "after a redirect to the active node, " + response.error().message};
    }
    if (!response.ok() || !IsRedirect(response->status)) return response;
    Result<Url> next = Destination(request.url, response->location, settings);
    if (!next.ok()) return next.error();
    request.url = std::move(*next);
  }
  // Worth retrying: during an election, standbys name each other.
  return Error{ErrorKind::kUnavailable,
               "Vault redirects in a loop; check that the cluster has an active node, and that "
               "each node's api_addr is its own and not the load balancer's"};
}

}  // namespace env_vault
