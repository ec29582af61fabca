#pragma once

#include <gmock/gmock.h>

#include <algorithm>

#include "mock-vault/server.h"
#include "support/plugin_run.h"

namespace test_support {

using mock_vault::Fault;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

inline int64_t CountLines(const std::string& text) {
  return std::count(text.begin(), text.end(), '\n');
}

// Runs the built plugin in another process, against the mock in this one.
class HostTest : public testing::Test {
 protected:
  HostTest() { vault.Put("secret/nccl", {{"NCCL_ALGO", "Ring"}}); }

  Env JobEnv(const Env& changes = {}) const {
    return With({{"VAULT_ADDR", vault.address()},
                 {"VAULT_CACERT", vault.ca_file()},
                 {"VAULT_TOKEN", mock_vault::Server::kRootToken}},
                changes);
  }

  // Gives plugin-host these steps.
  Finished RunSteps(std::vector<std::string> steps, const Env& changes = {}) const {
    steps.insert(steps.begin(), {kPluginHost, kPlugin});
    return RunProcess(steps, JobEnv(changes));
  }

  mock_vault::Server vault;
  TempDir folder;
};

}  // namespace test_support
