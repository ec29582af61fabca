#include "vault/login.h"

#include "base/text.h"
#include "json/writer.h"
#include "vault/explain.h"

namespace env_vault {
namespace {

Secret LoginBody(const AuthSettings& settings, const Credential& credential) {
  const AuthMethod& method = *settings.method;
  JsonWriter body(JsonWriter::Style::kCompact);
  body.BeginObject();
  if (!settings.role.empty()) body.Key(method.role_field).String(settings.role);
  if (!credential.secret.empty())
    body.Key(method.credential_field).String(credential.secret.view());
  return body.EndObject().text();
}

}  // namespace

Result<TokenOwner> Authenticate(Client& client, const AuthSettings& settings,
                                const Credential& credential) {
  if (settings.method == &kTokenAuth) {
    client.set_token(credential);
    return TokenOwner::kSomeoneElse;
  }
  std::vector<std::string_view> sent = {credential.secret.view()};
  if (settings.method == &kAppRoleAuth) sent.emplace_back(settings.role);
  const std::string_view mount = settings.mount.empty() ? settings.method->name : settings.mount;
  const Result<Reply> reply =
      client.Post(Concat("auth/", mount, "/login"), LoginBody(settings, credential), sent);
  if (!reply.ok()) return reply.error();

  const Json& auth = reply->body["auth"];
  const std::string_view token = auth["client_token"].AsString();
  if (reply->status != 200 || token.empty() || HasControlCharacter(token)) {
    return ExplainFailedLogin(*reply, *settings.method);
  }
  client.set_token({Secret(token), Concat("the ", settings.method->name, " login")});

  // An Agent or Proxy may hand one cached login to every rank, or swap in its own token and have
  // that revoked. A batch token cannot be revoked, and costs Vault nothing.
  const bool is_batch = auth["token_type"].AsString() == "batch";
  return reply->through_agent || is_batch ? TokenOwner::kSomeoneElse : TokenOwner::kThisLoad;
}

void RevokeToken(Client& client, Reporter& reporter) {
  const Result<Reply> reply = client.Post("auth/token/revoke-self", Secret("{}"));
  // A token that is already invalid has spent its last use.
  if (reply.ok() && (reply->status / 100 == 2 || reply->Says("invalid token"))) return;
  reporter.Inform(Concat("left its login's token to expire, as revoking it failed: ",
                         reply.ok() ? reply->Summary() : reply.error().message,
                         "; give the role the default policy, or token_type=batch"));
}

}  // namespace env_vault
