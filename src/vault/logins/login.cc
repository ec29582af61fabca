#include "vault/logins/login.h"

#include "base/text.h"

namespace env_vault {

Result<const Login*> ChooseLogin(const Settings& settings) {
  for (const Login* login :
       {&kTokenLogin, &kKubernetesLogin, &kJwtLogin, &kAppRoleLogin, &kCertLogin}) {
    if (login->name != settings.auth.method) continue;
    const char* missing = login->missing_setting ? login->missing_setting(settings) : nullptr;
    if (missing == nullptr) return login;
    return BadSetting(Concat("NCCL_ENV_VAULT_AUTH=", login->name, " needs ", missing));
  }
  return BadSetting("NCCL_ENV_VAULT_AUTH is not one of token, kubernetes, jwt, approle and cert");
}

Result<Credential> AwaitLoginFile(const AuthSettings& settings, const Deadline& deadline,
                                  Tracker& tracker) {
  const std::string& path = settings.credential_file;
  if (path.empty()) return Credential();
  return AwaitCredentialFile(path, DescribeCredentialFile("NCCL_ENV_VAULT_CREDENTIAL_FILE", path),
                             deadline, tracker);
}

}  // namespace env_vault
