#include "base/console.h"
#include "job/load.h"
#include "tools/commands.h"

namespace env_vault {

Status RunLogin(const Job& job) {
  const auto print_token = [](Client& client, const Settings& /*settings*/) -> Status {
    if (client.token.text.empty())
      return BadSetting("there is no token; set NCCL_ENV_VAULT_AUTH, or NCCL_ENV_VAULT_TOKEN_FILE");
    Status printed = Print(WipedText(client.token.text).Append('\n').view());
    if (printed.ok()) client.token = {};
    return printed;
  };
  const auto failed = [](const std::string& /*paths*/) { return "could not log in"; };
  return WithVault(job, SayProgress, nullptr, failed, print_token);
}

}  // namespace env_vault
