#include <sys/stat.h>

#include "base/home.h"
#include "base/printable.h"
#include "vault/logins/login.h"

namespace env_vault {
namespace {

// A folder that this user may not enter, such as the HOME of another, gives no sign of a token.
Result<std::optional<Credential>> ReadUsualFile(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::optional<Credential>();
  return ReadCredentialFile(path, Quoted(path));
}

// The first place that is set counts. If it is unusable, that is no reason to go on as someone
// else.
Result<Credential> FindToken(const AuthSettings& settings, const Deadline& deadline,
                             Tracker& tracker) {
  if (const std::string& path = settings.token_file; !path.empty()) {
    return AwaitCredentialFile(path, DescribeCredentialFile("NCCL_ENV_VAULT_TOKEN_FILE", path),
                               deadline, tracker);
  }
  if (!settings.token.empty())
    return CheckCredential(settings.token.view(), settings.token_variable);

  const std::string& injected = settings.injected_token_file;
  Result<std::optional<Credential>> found = ReadUsualFile(injected);
  if (found.ok() && *found && (*found)->text.empty()) {
    return AwaitCredentialFile(injected, Quoted(injected), deadline, tracker);
  }
  if (found.ok() && !*found) found = ReadUsualFile(HomeFolder(settings.home) + "/.vault-token");
  RETURN_IF_ERROR(found);
  return *found ? std::move(**found) : Credential();
}

// Vault drops the connection on a batch token that is too short, which would look like an outage.
Result<Credential> FindWholeToken(const AuthSettings& settings, const Deadline& deadline,
                                  Tracker& tracker) {
  constexpr size_t kShortestSealedPart = 44;
  Result<Credential> token = FindToken(settings, deadline, tracker);
  const std::string_view text = token.ok() ? token->text.view() : "";
  const bool is_batch = text.starts_with("hvb.") || text.starts_with("b.");
  if (!is_batch || text.substr(text.find('.') + 1).size() >= kShortestSealedPart) return token;
  return Error{ErrorKind::kCredential,
               "the token from " + token->origin + " is cut off; copy it again, whole"};
}

}  // namespace

constinit const Login kTokenLogin = {.name = "token", .find_credential = FindWholeToken};

}  // namespace env_vault
