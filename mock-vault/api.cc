#include "mock-vault/api.h"

#include <algorithm>

#include "mock-vault/target.h"

namespace mock_vault {
namespace {

constexpr std::string_view kApiPrefix = "/v1/";
constexpr std::string_view kMountsPrefix = "sys/internal/ui/mounts/";
constexpr std::string_view kAuthPrefix = "auth/";
constexpr std::string_view kLoginSuffix = "/login";
constexpr char kDeniedByPolicy[] = "1 error occurred:\n\t* permission denied\n\n";
constexpr char kPlainText[] = "text/plain; charset=utf-8";

bool IsCanonical(const std::string& path) {
  const std::string folder = path + "/";
  return path.find("//") == std::string::npos && folder.find("/./") == std::string::npos &&
         folder.find("/../") == std::string::npos;
}

bool HasControlCharacter(const std::string& path) {
  return std::any_of(path.begin(), path.end(), [](unsigned char c) { return c < ' ' || c == 127; });
}

std::string PresentedToken(const Headers& headers) {
  constexpr std::string_view kBearer = "Bearer ";
  if (headers.contains("x-vault-token")) return headers.at("x-vault-token");
  if (headers.contains("authorization") && headers.at("authorization").starts_with(kBearer)) {
    return headers.at("authorization").substr(kBearer.size());
  }
  return "";
}

// Needs no rule of its own, and spends no use of the token.
Reply LookUpMount(const KvStore& kv, const Token& token, const std::string& path) {
  const auto mount = kv.MountOf(path);
  if (mount && token.MayReadUnder(*mount)) return kv.DescribeMount(*mount);
  return ErrorReply(403,
                    "preflight capability check returned 403, please ensure client's policies "
                    "grant access to path \"" +
                        path + (path.ends_with('/') ? "\"" : "/\""));
}

bool IsWrite(const Request& request) { return request.method == "POST" || request.method == "PUT"; }

std::optional<std::string> LoginMount(std::string_view path) {
  if (!path.starts_with(kAuthPrefix)) return std::nullopt;
  path.remove_prefix(kAuthPrefix.size());
  if (!path.ends_with(kLoginSuffix)) return std::nullopt;
  path.remove_suffix(kLoginSuffix.size());
  return std::string(path);
}

Reply RevokeSelf(TokenStore& tokens, const std::string& id, Token& token) {
  ++token.spent_uses;
  if (token.origin == Token::kCreated) return ErrorReply(403, kDeniedByPolicy);
  if (token.origin == Token::kBatchLogin) return ErrorReply(400, "batch tokens cannot be revoked");
  tokens.Revoke(id);
  return {204, ""};
}

Reply AnswerWithToken(State& state, const Request& request, const Target& target) {
  const std::string id = PresentedToken(request.headers);
  if (id.empty()) return ErrorReply(403, "permission denied");
  Token* token = state.tokens.Find(id, state.Now());
  if (token == nullptr) {
    return ErrorReply(403, "2 errors occurred:\n\t* permission denied\n\t* invalid token\n\n");
  }
  if (IsWrite(request) && target.path == "auth/token/revoke-self") {
    return RevokeSelf(state.tokens, id, *token);
  }
  if (request.method != "GET" && !IsWrite(request))
    return ErrorReply(405, "the mock does not serve this method");
  if (target.path.starts_with(kMountsPrefix)) {
    return LookUpMount(state.kv, *token, target.path.substr(kMountsPrefix.size()));
  }
  ++token->spent_uses;  // Even on a request that is then denied.
  if (!token->MayRead(target.path) || (IsWrite(request) && !token->options.may_write))
    return ErrorReply(403, kDeniedByPolicy);
  if (IsWrite(request)) return state.kv.Write(target.path, request.body, state.Now());
  return state.kv.Read(target, state.Now());
}

}  // namespace

Reply Answer(State& state, const Request& request) {
  auto target = ParseTarget(request.target);
  if (!target) return {400, "400 Bad Request", kPlainText};
  if (HasControlCharacter(target->path)) return {400, "", kPlainText};
  if (!IsCanonical(target->path)) {
    return ErrorReply(400, "vault request paths must be canonical and not relative");
  }
  if (!target->path.starts_with(kApiPrefix)) return {404, "404 page not found\n", kPlainText};
  target->path.erase(0, kApiPrefix.size());
  if (state.sealed) return ErrorReply(503, "Vault is sealed");
  if (const auto mount = LoginMount(target->path); mount && IsWrite(request)) {
    return state.logins.LogIn(*mount, request, state.tokens, state.Now());
  }
  return AnswerWithToken(state, request, *target);
}

}  // namespace mock_vault
