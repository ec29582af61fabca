// Each line gives a setting its value: as NAME=VALUE, or else by its first byte.

#include <algorithm>
#include <vector>

#include "base/http/host_rules.h"
#include "fuzz/fuzz.h"
#include "settings/settings.h"
#include "vault/route.h"

namespace env_vault {

void Fuzz(std::string_view input) {
  const std::vector<Setting>& names = AllSettings();
  Environment environment;
  for (const std::string_view line : Split(input, '\n')) {
    if (const Setting* named = FindSetting(line.substr(0, line.find('=')))) {
      environment.emplace(named->name, RestOfLineAfter("=", line.substr(0, line.find('\0'))));
      continue;
    }
    const size_t choice = static_cast<uint8_t>(line[0]) % (names.size() + 1);
    const std::string_view text = line.substr(1, line.find('\0', 1) - 1);
    if (choice < names.size()) environment.emplace(names[choice].name, text);
    if (choice == names.size()) environment.emplace(Concat("NCCL_ENV_VAULT_", text), "1");
  }
  environment.emplace("VAULT_ADDR", "https://vault.example");

  Tracker tracker(CheckLine);
  const ParsedSettings parsed = ParseSettings(environment, tracker);
  const Settings& settings = parsed.settings;
  RequireOneLine(parsed.printable_paths);
  if (!Passed(parsed.status)) return;

  const std::vector<SecretPath>& paths = settings.kv.paths;
  const Result<std::vector<SecretPath>> again = ParseSecretPaths(FormatSecretPaths(paths));
  Require(!paths.empty() || !settings.file.empty(), "only a launcher's file does without a secret");
  Require(paths.empty() || (again.ok() && *again == paths),
          "what `pin` prints names the same secrets");
  if (!environment.contains("NCCL_ENV_VAULT_REQUIRED")) {
    const auto is_pinned = [](const SecretPath& path) { return path.version != 0; };
    Require(settings.required ==
                (settings.kv.as_of || std::any_of(paths.begin(), paths.end(), is_pinned)),
            "a pin or AS_OF, and nothing else, turns REQUIRED on");
  }
  Require(settings.timeout > Duration::zero(), "there is time");
  const Result<Url> address = ParseAddress(settings.connection);
  if (!Passed(address)) return;
  Require(address->tls || settings.connection.allow_http || IsLoopback(address->host),
          "the token is not exposed");
  Require(!HasControlCharacter(address->Origin() + address->target), "the URL is one line");
  Passed(ChooseProxy(settings.connection, *address));
}

}  // namespace env_vault
