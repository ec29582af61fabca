#include "http/curl_errors.h"

#include "base/printable.h"
#include "base/text.h"

namespace env_vault {
namespace {

Error ExplainCertificate(const FailedTransfer& transfer, const std::string& peer,
                         const std::string& detail) {
  if (Contains(transfer.detail, "subject name")) {
    return {ErrorKind::kConnection,
            Concat("the certificate of ", peer,
                   " is for another host name; use a name that it lists in the address, or in ",
                   "VAULT_TLS_SERVER_NAME")};
  }
  return {ErrorKind::kConnection,
          Concat("the certificate of ", peer, " is not trusted by ", transfer.trust_source, " (",
                 detail, "); set VAULT_CACERT to the CA that signed it, and check its dates")};
}

}  // namespace

Error ExplainTransfer(const FailedTransfer& transfer) {
  std::string peer = transfer.url.Describe();
  if (transfer.proxy) peer += Concat(" through the proxy in ", transfer.proxy->setting);
  // With a proxy, libcurl's own text can quote its URL, password and all.
  const bool may_quote_proxy = transfer.proxy && Contains(transfer.detail, "@");
  const std::string detail = transfer.detail.empty() || may_quote_proxy
                                 ? curl_easy_strerror(transfer.code)
                                 : Printable(transfer.detail);
  const auto unavailable = [&](std::string_view what, std::string_view advice) {
    return Error{ErrorKind::kUnavailable, Concat(what, " ", peer, " (", detail, "); ", advice)};
  };

  if (Contains(transfer.detail, "wrong version number")) {
    return {ErrorKind::kConnection,
            Concat(peer, " does not speak TLS; check the scheme and port of the address")};
  }
  if (Contains(transfer.detail, " alert ") &&
      (Contains(transfer.detail, "certificate") || Contains(transfer.detail, "unknown ca"))) {
    return {ErrorKind::kConnection,
            Concat(peer, " wants a client certificate that it trusts (", detail,
                   "); check VAULT_CLIENT_CERT and VAULT_CLIENT_KEY")};
  }
  if (transfer.tunnel_status == 403 || transfer.tunnel_status == 407) {
    return {ErrorKind::kConnection,
            Concat("may not reach ", peer, " (HTTP ", transfer.tunnel_status,
                   "); check the proxy's rules and password, or bypass it")};
  }
  switch (transfer.code) {
    case CURLE_PEER_FAILED_VERIFICATION:
      return ExplainCertificate(transfer, peer, detail);
    case CURLE_SSL_CACERT_BADFILE:
      return {ErrorKind::kSettings, Concat(transfer.trust_source, " holds a damaged certificate; ",
                                           "replace it with the PEM file of Vault's CA")};
    case CURLE_OUT_OF_MEMORY:
    case CURLE_WRITE_ERROR:
      return {ErrorKind::kSystem, "libcurl is out of memory or descriptors"};
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
      return unavailable("cannot look up", "check the host name and this node's DNS");
    case CURLE_COULDNT_CONNECT:
      return unavailable("cannot connect to", transfer.proxy
                                                  ? "check that the proxy is up, or bypass it"
                                                  : "check the address, and that the server is up");
    case CURLE_OPERATION_TIMEDOUT:
      return unavailable("no timely answer from",
                         "check that Vault is up and reachable, or raise VAULT_CLIENT_TIMEOUT");
    case CURLE_PARTIAL_FILE:
      return unavailable("a reply was cut off from", "check Vault and its load balancer");
    case CURLE_GOT_NOTHING:
    case CURLE_HTTP2:
    case CURLE_PROXY:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_SSL_CONNECT_ERROR:
      // Under TLS 1.3 a server's reset can overtake the alert that gives its reason.
      return unavailable(
          "lost the connection to",
          "check Vault and its load balancer, and whether they want a client certificate");
    default:
      return {ErrorKind::kConnection,
              Concat("cannot talk to ", peer, " (", detail, "); check that this is Vault's API")};
  }
}

}  // namespace env_vault
