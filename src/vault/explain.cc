#include "vault/explain.h"

#include "base/text.h"

namespace env_vault {
namespace {

Error Answered(ErrorKind kind, const Reply& reply, std::string_view meaning) {
  return {kind, Concat("Vault answered ", reply.Summary(), ": ", meaning)};
}

Error ExplainRefusal(const Reply& reply, const Credential& token) {
  if (token.secret.empty()) {
    return Answered(ErrorKind::kRefused, reply,
                    "no token was sent; set VAULT_TOKEN or NCCL_ENV_VAULT_TOKEN_FILE, or check "
                    "the auto-auth and policy of the Agent or Proxy that should add one");
  }
  if (reply.Says("invalid token") || reply.Says("illegal base64")) {
    return Answered(ErrorKind::kRefused, reply,
                    Concat("the token from ", token.source,
                           " is wrong, expired, revoked or used up; get a new one"));
  }
  return Answered(ErrorKind::kRefused, reply,
                  Concat("the policy of the token from ", token.source,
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

// The likely causes of a refused login. Vault gives a bare 403 for several unrelated ones.
std::string_view LoginAdvice(const Reply& reply, const AuthMethod& method) {
  const bool is_bare = reply.Says("permission denied");
  if (&method == &kAppRoleAuth) {
    return is_bare ? "the role is locked out, for 15 minutes by default, after five bad logins "
                     "(see sys/locked-users), or NCCL_ENV_VAULT_AUTH_MOUNT is wrong"
                   : "the role id or secret id is wrong, expired or used up; check "
                     "NCCL_ENV_VAULT_ROLE and NCCL_ENV_VAULT_CREDENTIAL_FILE; five bad logins lock "
                     "the role, and ranks can share a single-use secret id only with "
                     "NCCL_ENV_VAULT_CACHE_DIR";
  }
  if (&method == &kKubernetesAuth) {
    return is_bare ? "the service-account token is invalid, or Vault's reviewer lacks "
                     "system:auth-delegator, or Vault cannot reach the API server, or "
                     "NCCL_ENV_VAULT_AUTH_MOUNT is wrong; Vault's log says which"
                   : "check NCCL_ENV_VAULT_ROLE, and that role's service accounts, namespaces and "
                     "audience";
  }
  if (is_bare) return "check NCCL_ENV_VAULT_AUTH_MOUNT and VAULT_NAMESPACE";
  if (&method == &kJwtAuth) {
    return "check NCCL_ENV_VAULT_ROLE, and the JWT's expiry, audience and signing key";
  }
  return "check that VAULT_CLIENT_CERT matches the role in NCCL_ENV_VAULT_ROLE, and that no load "
         "balancer or proxy ends TLS before Vault";
}

}  // namespace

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

Error ExplainOddReply(const Reply& reply) {
  if (reply.Says("HTTP request to an HTTPS server")) {
    return Answered(ErrorKind::kConnection, reply, "use https:// in the address");
  }
  std::string problem = "is not what was asked for";
  if (!reply.malformed.empty()) problem = reply.malformed;
  return {ErrorKind::kBadReply,
          Concat("the reply (", reply.Summary(), ") ", problem,
                 "; check that the address is that of Vault's API, with no /ui or /v1 at its end")};
}

Error ExplainFailedRead(const Reply& reply, int64_t version, const Credential& token) {
  if (reply.status == 401 || reply.status == 403 || reply.Says("illegal base64")) {
    return ExplainRefusal(reply, token);
  }
  if (reply.status == 404 && reply.malformed.empty()) return ExplainNotFound(reply, version);
  return ExplainOddReply(reply);
}

Error ExplainFailedLogin(const Reply& reply, const AuthMethod& method) {
  if (reply.body["auth"]["mfa_requirement"].type == Json::Type::kObject) {
    return {ErrorKind::kLoginRefused,
            "the login needs a second factor, which a job cannot give; exempt its role from MFA"};
  }
  if (reply.status < 400 || !reply.malformed.empty()) return ExplainOddReply(reply);
  return {ErrorKind::kLoginRefused, Concat("Vault refused the ", method.name, " login with ",
                                           reply.Summary(), ": ", LoginAdvice(reply, method))};
}

}  // namespace env_vault
