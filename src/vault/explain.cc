#include "vault/explain.h"

#include "base/text.h"

namespace env_vault {
namespace {

Error Answered(ErrorKind kind, const Reply& reply, std::string_view meaning) {
  return {kind, Concat("Vault answered ", reply.Summary(), ": ", meaning)};
}

// Explains the replies that mean the same for a read and for a login.
std::optional<Error> ExplainObstacle(const Reply& reply) {
  if ((reply.status == 401 || reply.status == 403) && reply.IsForeignError()) {
    return Error{
        ErrorKind::kRefused,
        Concat("a proxy in front of Vault refused the request with HTTP ", reply.status,
               ", in a reply that is not Vault's; give it what it needs in VAULT_HEADERS or ",
               "VAULT_CLIENT_CERT, or check the address")};
  }
  if (reply.Says("DR secondary")) {
    return Answered(ErrorKind::kConnection, reply,
                    "this cluster is a disaster-recovery secondary, which serves nothing until it "
                    "is promoted; use the primary's address");
  }
  if (reply.Says("namespace not found")) {
    return Answered(ErrorKind::kNotFound, reply,
                    "there is no such namespace; check VAULT_NAMESPACE");
  }
  if (IsWrapped(reply)) {
    return Error{ErrorKind::kRefused,
                 "Vault holds its reply back in a wrapping token, as under a control group; a job "
                 "cannot wait for approval, so exempt this path in its policy"};
  }
  return std::nullopt;
}

Error ExplainRefusal(const Reply& reply, const Credential& token) {
  const auto refused = [&](std::string_view meaning) {
    return Answered(ErrorKind::kRefused, reply, meaning);
  };
  if (token.text.empty()) {
    return refused(
        "no token was sent; set VAULT_TOKEN or NCCL_ENV_VAULT_TOKEN_FILE, or check the auto-auth "
        "and policy of the Agent or Proxy that should add one");
  }
  const std::string its = "the token from " + token.origin;
  if (reply.DisownsToken()) {
    return refused(
        its + (reply.status == 500
                   ? " is damaged, or is another cluster's; get a new one from this Vault"
                   : " is wrong, expired, revoked or used up; get a new one, and copy it whole"));
  }
  // Vault lists a policy's refusal among "errors that occurred". OpenBao gives a dead token no more
  // than this.
  const bool is_bare = Trim(reply.complaint.view()) == "permission denied";
  return refused(Concat(
      is_bare ? its + " is wrong or expired, which OpenBao does not say, or its policy"
              : "the policy of " + its,
      " does not allow this read, or the secret or its mount does not exist, or the mount has "
      "another KV version; check the policy, NCCL_ENV_VAULT_PATH and VAULT_NAMESPACE"));
}

Error ExplainNotFound(const Reply& reply, int64_t version) {
  const Json& metadata = reply.body["data"]["metadata"];
  if (const std::optional<int64_t> found = metadata["version"].AsCount()) {
    const bool destroyed = metadata["destroyed"].text.view() == "true";
    return {ErrorKind::kNotFound,
            Concat("version ", *found, " of the secret was ",
                   destroyed ? "destroyed; " : "deleted; run `vault kv undelete`, ",
                   "write a new version or pin another")};
  }
  if (reply.Says("no handler for route")) {
    return Answered(ErrorKind::kNotFound, reply,
                    "there is no such mount; check NCCL_ENV_VAULT_PATH, NCCL_ENV_VAULT_MOUNT and "
                    "VAULT_NAMESPACE, and that the address does not end in /v1");
  }
  if (version != 0) {
    return Answered(ErrorKind::kNotFound, reply,
                    Concat("there is no such secret, or its version ", version,
                           " was never written or has been pruned; check the pin, and raise the "
                           "secret's max_versions"));
  }
  return Answered(ErrorKind::kNotFound, reply,
                  "there is no such secret; create it with `nccl-vault apply`, or check "
                  "NCCL_ENV_VAULT_PATH and NCCL_ENV_VAULT_KV_VERSION");
}

Error ExplainOddReply(const Reply& reply) {
  if (reply.Says(kPlainHttpComplaint)) {
    return Answered(ErrorKind::kConnection, reply, "use https:// in the address");
  }
  const std::string problem =
      reply.malformed.empty() ? "is not what was asked for" : reply.malformed;
  return {ErrorKind::kBadReply,
          Concat("the reply (", reply.Summary(), ") ", problem,
                 "; check that the address is that of Vault's API, with no /ui or /v1 at its end")};
}

}  // namespace

Error ExplainTransfer(const TransferError& error, const Url& url, const Proxy& proxy,
                      std::string_view trust_origin) {
  using enum TransferError::Cause;
  using enum ErrorKind;
  const bool proxied = !proxy.url.empty();
  const std::string peer =
      Concat(url.Describe(), proxied ? Concat(" through the proxy in ", proxy.setting) : "");
  const auto say = [&](ErrorKind kind, std::string_view what, std::string_view advice) {
    return Error{kind, Concat(what, " ", peer, " (", error.detail, "); ", advice)};
  };
  switch (error.cause) {
    case kNameLookUp:
      return say(kUnavailable, "cannot look up", "check the host name and this node's DNS");
    case kNoConnection:
      return say(kUnavailable, "cannot connect to",
                 proxied ? "check that the proxy is up, or bypass it"
                         : "check the address, and that the server is up");
    case kTimeOut:
      return say(kUnavailable, "no timely answer from",
                 "check that Vault is up and reachable, or raise VAULT_CLIENT_TIMEOUT");
    case kCutOff:
      return say(kUnavailable, "a reply was cut off from", "check Vault and its load balancer");
    case kConnectionLost:  // Under TLS 1.3 a server's reset can overtake the alert that says why.
      return say(kUnavailable, "lost the connection to",
                 "check Vault and its load balancer, and whether they want a client certificate");
    case kProxyRefusal:
      return say(kConnection, "may not reach",
                 "check the proxy's rules and password, or bypass it");
    case kNoTls:
      return {kConnection, peer + " does not speak TLS; check the scheme and port of the address"};
    case kUntrusted:
      return {kConnection,
              Concat("the certificate of ", peer, " is not trusted by ", trust_origin, " (",
                     error.detail,
                     "); set VAULT_CACERT to the CA that signed it, and check its dates")};
    case kNamesakeIssuer:
      return {kConnection, Concat("the certificate of ", peer,
                                  " was not signed by the CA of its issuer's name that ",
                                  trust_origin, " has first (", error.detail,
                                  "); of two CAs with one name, keep only Vault's")};
    case kWeakCertificate:
      return {kConnection,
              Concat("the certificate of ", peer, " or of its CA is too weak for OpenSSL (",
                     error.detail,
                     "); issue it again with SHA-256 and an RSA key of 2,048 bits, or better")};
    case kOtherHostName:
      return {
          kConnection,
          Concat("the certificate of ", peer, " is for another host name; use a name ",
                 "from its subject alternative names in the address, or in VAULT_TLS_SERVER_NAME")};
    case kNoHostName:
      return {kConnection,
              Concat("the certificate of ", peer, " names no host, and its common name does not ",
                     "count; issue it again with Vault's names as subject alternative names")};
    case kForeignTls:
      return {
          kConnection,
          "this process's libcurl is not built on the plugin's OpenSSL, so its TLS cannot be "
          "made safe; use the packaged plugin, or start the job with `nccl-vault exec --plugin`"};
    case kClientCertificateWanted:
      return {kConnection, Concat(peer, " wants a client certificate that it trusts (",
                                  error.detail, "); check VAULT_CLIENT_CERT and VAULT_CLIENT_KEY")};
    case kDamagedTrust:
      return {kSettings,
              Concat(trust_origin, " holds a damaged certificate; replace it with the PEM ",
                     "file of Vault's CA")};
    case kTooLarge:
      return say(kBadReply, "gave up on the reply of", "shorten the secret, or check the address");
    case kOutOfResources:
      return {kSystem, "libcurl is out of memory or descriptors"};
    case kOther:
      break;
  }
  return say(kConnection, "cannot talk to", "check that this is Vault's API");
}

Error ExplainOutage(const Reply& reply) {
  std::string_view meaning = "it or its load balancer is failing; check `vault status` and its log";
  if (reply.Says("sealed")) {
    meaning = "it is sealed or not initialised; unseal it, or use the address of the active node";
  } else if (reply.status == 429) {
    meaning =
        "a rate limit was reached; raise the quota or VAULT_CLIENT_TIMEOUT, or share reads with "
        "NCCL_ENV_VAULT_CACHE_DIR";
  } else if (reply.Says("active")) {
    meaning =
        "the cluster has no active node; check its quorum, or raise VAULT_CLIENT_TIMEOUT to "
        "outlast an election";
  } else if (reply.Says(kUpgradeComplaint)) {
    meaning = "the mount is being upgraded to KV v2; wait, or raise VAULT_CLIENT_TIMEOUT";
  } else if (reply.status == 412) {
    meaning = "this node is behind the active one; check replication, or use the active node";
  }
  if (!reply.IsForeignError()) return Answered(ErrorKind::kUnavailable, reply, meaning);
  return {ErrorKind::kUnavailable,
          Concat("Vault or a proxy in front of it answered ", reply.Summary(), ": ", meaning)};
}

Error ExplainFailedRead(const Reply& reply, int64_t version, const Credential& token) {
  if (std::optional<Error> obstacle = ExplainObstacle(reply)) return *obstacle;
  if (reply.status == 401 || reply.status == 403 || reply.DisownsToken()) {
    return ExplainRefusal(reply, token);
  }
  if (reply.status == 404 && reply.malformed.empty()) return ExplainNotFound(reply, version);
  return ExplainOddReply(reply);
}

Error ExplainFailedLogin(const Reply& reply, const Login& login,
                         const ConnectionSettings& settings) {
  if (std::optional<Error> obstacle = ExplainObstacle(reply)) return *obstacle;
  if (reply.body["auth"]["mfa_requirement"].type == Json::Type::kObject) {
    return {ErrorKind::kLoginRefused,
            "the login needs a second factor, which a job cannot give; exempt its role from MFA"};
  }
  if (reply.status < 400 || !reply.malformed.empty()) return ExplainOddReply(reply);
  std::string advice(login.advice);
  if (reply.Says("permission denied")) {
    advice = Concat(settings.vault_namespace.empty()
                        ? "VAULT_NAMESPACE is not set, as it must be on HCP or in any namespace"
                        : "VAULT_NAMESPACE may be wrong",
                    "; otherwise ", login.advice_if_bare);
  }
  return {ErrorKind::kLoginRefused,
          Concat("Vault refused the ", login.name, " login with ", reply.Summary(), ": ", advice)};
}

Error ExplainLostLogin(const Error& outage) {
  return {ErrorKind::kLoginLost,
          Concat("the login was sent and may have spent its secret id, so "
                 "it was not repeated, which could lock the role out: ",
                 outage.message,
                 "; then start the job again, with a new secret id if it is single-use")};
}

}  // namespace env_vault
