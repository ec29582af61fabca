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

}  // namespace

Error ExplainOutage(const Reply& reply) {
  std::string_view meaning = "it or its load balancer is failing; check `vault status` and its log";
  if (reply.Says("sealed")) {
    meaning = "it is sealed or not initialised; unseal it, or use the address of the active node";
  } else if (reply.status == 429) {
    meaning = "a rate limit was reached; raise the quota or VAULT_CLIENT_TIMEOUT";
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

}  // namespace env_vault
