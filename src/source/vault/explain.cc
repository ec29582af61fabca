#include "source/vault/explain.h"

#include "base/text.h"

namespace env_vault {
namespace {

Error Answered(ErrorKind kind, const Reply& reply, std::string_view meaning) {
  return {kind, Concat("Vault answered ", reply.Summary(), ": ", meaning)};
}

Error ExplainRefusal(const Reply& reply, const Credential& token) {
  if (token.text.empty()) {
    return Answered(ErrorKind::kRefused, reply,
                    "no token was sent; set VAULT_TOKEN or NCCL_ENV_VAULT_TOKEN_FILE, or check "
                    "the auto-auth and policy of the Agent or Proxy that should add one");
  }
  if (reply.Says("invalid token") || reply.Says("illegal base64")) {
    return Answered(ErrorKind::kRefused, reply,
                    Concat("the token from ", token.origin,
                           " is wrong, expired, revoked or used up; get a new one"));
  }
  return Answered(ErrorKind::kRefused, reply,
                  Concat("the policy of the token from ", token.origin,
                         " does not allow this read, or the secret or its mount does not exist, "
                         "or the mount has another KV version; check the policy, "
                         "NCCL_ENV_VAULT_PATH and VAULT_NAMESPACE"));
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
                  "there is no such secret; create it with `vault kv put`, or check "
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
    case kOtherHostName:
      return {kConnection,
              Concat("the certificate of ", peer, " is for another host name; use a name ",
                     "that it lists in the address, or in VAULT_TLS_SERVER_NAME")};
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
  } else if (reply.status == 412) {
    meaning = "this node is behind the active one; check replication, or use the active node";
  }
  return Answered(ErrorKind::kUnavailable, reply, meaning);
}

Error ExplainFailedRead(const Reply& reply, int64_t version, const Credential& token) {
  if (reply.status == 401 || reply.status == 403 || reply.Says("illegal base64")) {
    return ExplainRefusal(reply, token);
  }
  if (reply.status == 404 && reply.malformed.empty()) return ExplainNotFound(reply, version);
  return ExplainOddReply(reply);
}

Error ExplainFailedLogin(const Reply& reply, const Login& login) {
  if (reply.body["auth"]["mfa_requirement"].type == Json::Type::kObject) {
    return {ErrorKind::kLoginRefused,
            "the login needs a second factor, which a job cannot give; exempt its role from MFA"};
  }
  if (reply.status < 400 || !reply.malformed.empty()) return ExplainOddReply(reply);
  const std::string_view advice =
      reply.Says("permission denied") ? login.advice_if_bare : login.advice;
  return {ErrorKind::kLoginRefused,
          Concat("Vault refused the ", login.name, " login with ", reply.Summary(), ": ", advice)};
}

}  // namespace env_vault
