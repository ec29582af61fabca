#pragma once

#include "job/load.h"
#include "mock-vault/server.h"
#include "secret/resolve.h"
#include "support/fakes.h"

namespace env_vault {

using mock_vault::Fault;

inline Env ValuesOf(const Snapshot& snapshot) {
  Env values;
  const Resolved resolution(snapshot);
  for (const Answer& answer : resolution->answers) values[answer.name] = answer.value.value_or("");
  return values;
}

inline std::string PathsOf(const Result<Snapshot>& snapshot) {
  return snapshot.ok() ? FormatSecretPaths(snapshot->Paths()) : snapshot.error().message;
}

MATCHER_P(Loads, values, "") { return arg.ok() && ValuesOf(*arg) == Env(values); }

// Runs the loading code in this process, against the mock.
class MockTest : public testing::Test {
 protected:
  explicit MockTest(const mock_vault::Options& options = {}) : vault(options) {
    vault.Put("secret/nccl", stored);
  }

  Env BaseEnv() const {
    return {{"HOME", folder.path()},
            {"VAULT_ADDR", vault.address()},
            {"VAULT_CACERT", vault.ca_file()},
            {"VAULT_TOKEN", mock_vault::Server::kRootToken}};
  }

  Result<Snapshot> LoadWith(const Env& changes = {}) {
    LoadResult load = Load({With(BaseEnv(), changes)}, {.clock = &clock});
    progress = std::move(load.progress);
    return std::move(load.snapshot);
  }

  Result<Snapshot> LoadPath(const std::string& path, const Env& changes = {}) {
    return LoadWith(With({{"NCCL_ENV_VAULT_PATH", path}}, changes));
  }

  // The targets of the requests since the last call.
  std::vector<std::string> TakeTargets() {
    std::vector<std::string> targets;
    for (const mock_vault::Request& request : vault.requests()) targets.push_back(request.target);
    vault.ClearRequests();
    return targets;
  }

  const Env stored = {{"NCCL_ALGO", "Ring"}};
  mock_vault::Server vault;
  TempDir folder;
  FakeClock clock;    // Pauses take no time; the network's time-outs are real.
  Progress progress;  // Of the last load.
};

}  // namespace env_vault
