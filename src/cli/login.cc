#include "cli/commands.h"
#include "cli/console.h"
#include "source/vault/vault_source.h"

namespace env_vault {

Status RunLogin(const Job& job) {
  Reporter reporter(SayProgress);
  Settings settings;
  Status status = ParseSettings(job.environment, reporter, settings);
  const auto print_token = [](Client& client) -> Status {
    if (client.token.text.empty())
      return BadSetting("there is no token; set NCCL_ENV_VAULT_AUTH, or NCCL_ENV_VAULT_TOKEN_FILE");
    Status printed = Print(WipedText(client.token.text).Append('\n').view());
    if (printed.ok()) client.token = {};
    return printed;
  };
  if (status.ok()) status = WithVault(settings, reporter, print_token);
  if (status.ok()) return status;
  return Error{status.error().kind,
               "could not log in: " + WithNamesAsSet(status.error().message, settings)};
}

}  // namespace env_vault
