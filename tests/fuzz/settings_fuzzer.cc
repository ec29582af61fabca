// Each line gives a setting its value: its first byte chooses which.

#include <algorithm>
#include <vector>

#include "fuzz/fuzz.h"
#include "http/proxy.h"
#include "http/url.h"
#include "settings/settings.h"

namespace env_vault {

void Fuzz(std::string_view input) {
  static const std::vector<std::string_view> names = SettingNames();
  std::vector<std::string> assignments;
  for (const std::string_view line : Split(input, '\n')) {
    const size_t choice = static_cast<uint8_t>(line[0]) % (names.size() + 1);
    assignments.push_back(choice == names.size() ? Concat("NCCL_ENV_VAULT_", line.substr(1))
                                                 : Concat(names[choice], "=", line.substr(1)));
  }
  assignments.emplace_back("VAULT_ADDR=https://vault.example");
  std::vector<const char*> pointers(assignments.size() + 1);
  for (size_t i = 0; i < assignments.size(); ++i) pointers[i] = assignments[i].c_str();
  const Environment environment(pointers.data());

  RequireOneLine(DescribeRequest(environment));
  const bool required = IsRequired(environment);
  CheckingReporter reporter;
  const Result<Settings> settings = ParseSettings(environment, reporter);
  if (!Passed(settings)) return;

  const std::vector<SecretPath>& paths = settings->kv.paths;
  const Result<std::vector<SecretPath>> again = ParseSecretPaths(FormatSecretPaths(paths));
  Require(again.ok() && *again == paths, "what `pin` prints names the same secrets");
  if (!environment.Find("NCCL_ENV_VAULT_REQUIRED")) {
    const auto is_pinned = [](const SecretPath& path) { return path.version != 0; };
    Require(required == (settings->kv.as_of || std::any_of(paths.begin(), paths.end(), is_pinned)),
            "a pin or AS_OF, and nothing else, turns REQUIRED on");
  }
  Require(settings->timeout > Duration::zero(), "there is time");
  const Result<Url> address = ParseAddress(settings->connection);
  if (!Passed(address)) return;
  Require(address->tls || AllowsPlainHttp(settings->connection, *address),
          "the token is not exposed");
  Require(!HasControlCharacter(address->Origin() + address->target), "the URL is one line");
  Passed(ChooseProxy(settings->connection, *address));
}

}  // namespace env_vault
