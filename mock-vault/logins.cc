#include "mock-vault/logins.h"

#include <set>
#include <sstream>
#include <stdexcept>

#include "mock-vault/fields.h"

namespace mock_vault {
namespace {

constexpr int kLockOutThreshold = 5;
constexpr std::chrono::minutes kLockOutTime(15);
constexpr std::chrono::seconds kLoginTokenTtl = std::chrono::days(32);
constexpr char kBadAppRole[] = "invalid role or secret ID";

std::string Trimmed(const std::string& text) {
  constexpr char kSpace[] = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string::npos) return "";
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

Reply IssueToken(const Role& role, TokenStore& tokens, Time now) {
  const std::string id = (role.batch ? "hvb." : "hvs.") + RandomHex(24);
  tokens.Add(id, {.readable = role.readable, .ttl = kLoginTokenTtl, .may_write = role.may_write},
             now, role.batch ? Token::kBatchLogin : Token::kServiceLogin);
  std::ostringstream auth;
  auth << std::boolalpha << R"({"client_token":")" << id << R"(","accessor":")"
       << (role.batch ? "" : RandomHex(24))
       << R"(","policies":["default","read"],"token_policies":["default","read"],"metadata":{},)"
       << R"("lease_duration":)" << kLoginTokenTtl.count() << R"(,"renewable":)" << !role.batch
       << R"(,"entity_id":"","token_type":")" << (role.batch ? "batch" : "service")
       << R"(","orphan":true,"mfa_requirement":null,"num_uses":0})";
  return EnvelopeReply(200, {.auth = auth.str()});
}

}  // namespace

void Logins::Add(Role role) {
  if (!std::set<std::string>{"approle", "jwt", "kubernetes", "cert"}.contains(role.method)) {
    throw std::invalid_argument("there is no auth method " + role.method);
  }
  if (role.credential_uses != 0 && role.method != "approle") {
    throw std::invalid_argument("only a secret id has a limit on its uses");
  }
  if (role.mount.empty()) role.mount = role.method;
  Method& method = mounts_.try_emplace(role.mount, Method{role.method}).first->second;
  if (method.type != role.method) throw std::invalid_argument(role.mount + " is " + method.type);
  Account& account = method.accounts[role.name];
  account.role = std::move(role);
  account.spent_uses = 0;
}

Reply Logins::LogIn(const std::string& mount, const Request& request, TokenStore& tokens,
                    Time now) {
  const auto found = mounts_.find(mount);
  if (found == mounts_.end()) return ErrorReply(403, "permission denied");
  Method& method = found->second;
  auto fields = ParseFields(request.body);
  if (!fields) return ErrorReply(500, "malformed JSON, unclosed containers");

  const Verdict verdict = method.type == "approle" ? CheckAppRole(method, *fields, now)
                          : method.type == "jwt"   ? CheckJwt(method, *fields)
                          : method.type == "cert"  ? CheckCertificate(method, *fields, request)
                                                   : CheckKubernetes(method, *fields);
  return verdict.account ? IssueToken(verdict.account->role, tokens, now) : verdict.refusal;
}

Logins::Account* Logins::Method::Find(const std::string& name) {
  const auto found = accounts.find(name);
  return found == accounts.end() ? nullptr : &found->second;
}

Logins::Verdict Logins::CheckAppRole(Method& method, Data& fields, Time now) {
  const std::string role_id = Trimmed(fields["role_id"]);
  const std::string secret_id = Trimmed(fields["secret_id"]);
  if (role_id.empty()) {
    return {.refusal = ErrorReply(500, "failed to determine alias name from login request")};
  }
  Account* account = method.Find(role_id);
  if (account == nullptr) return {.refusal = ErrorReply(400, kBadAppRole)};
  if (now >= account->last_failure + kLockOutTime) account->failures = 0;
  if (account->failures >= kLockOutThreshold) {
    return {.refusal = ErrorReply(403, "permission denied")};
  }
  if (secret_id.empty()) return {.refusal = ErrorReply(400, "missing secret_id")};

  const int uses = account->role.credential_uses;
  if (secret_id != account->role.credential || (uses > 0 && account->spent_uses >= uses)) {
    ++account->failures;
    account->last_failure = now;
    return {.refusal = ErrorReply(400, kBadAppRole)};
  }
  ++account->spent_uses;
  account->failures = 0;
  return {account};
}

Logins::Verdict Logins::CheckJwt(Method& method, Data& fields) {
  const std::string name = fields["role"];
  if (name.empty()) return {.refusal = ErrorReply(400, "missing role")};
  Account* account = method.Find(name);
  if (account == nullptr) {
    return {.refusal = ErrorReply(400, "role \"" + name + "\" could not be found")};
  }
  if (fields["jwt"].empty()) return {.refusal = ErrorReply(400, "missing token")};
  if (Trimmed(fields["jwt"]) == account->role.credential) return {account};
  return {.refusal = ErrorReply(400,
                                "error validating token: error verifying token signature: no known "
                                "key successfully validated the token signature")};
}

Logins::Verdict Logins::CheckKubernetes(Method& method, Data& fields) {
  const std::string name = fields["role"];
  if (name.empty()) return {.refusal = ErrorReply(400, "missing role")};
  if (fields["jwt"].empty()) return {.refusal = ErrorReply(400, "missing jwt")};
  Account* account = method.Find(name);
  if (account == nullptr) return {.refusal = ErrorReply(400, "invalid role name \"" + name + "\"")};
  if (Trimmed(fields["jwt"]) == account->role.credential) return {account};
  return {.refusal = ErrorReply(403, "permission denied")};
}

// With no name, any role that accepts the certificate will do.
Logins::Verdict Logins::CheckCertificate(Method& method, Data& fields, const Request& request) {
  const auto& certificate = request.client_certificate;
  if (!certificate) return {.refusal = ErrorReply(400, "client certificate must be supplied")};
  for (auto& [name, account] : method.accounts) {
    const bool wanted = fields["name"].empty() || fields["name"] == name;
    if (wanted && certificate->trusted && certificate->common_name == account.role.credential) {
      return {&account};
    }
  }
  return {.refusal = ErrorReply(400, "failed to match all constraints for this login certificate")};
}

}  // namespace mock_vault
