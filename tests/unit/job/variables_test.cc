#include "job/variables.h"

#include <gtest/gtest.h>

namespace env_vault {
namespace {

TEST(WithoutHandOver, LeavesOnlyTheUsersVariables) {
  const Environment users = {{"APPTAINERENV_MINE", "a"}, {"NCCL_ALGO", "Ring"}};
  Environment process = {{"NCCL_GRAPH_FILE", "/nccl-env-vault-was-not-loaded"},
                         {"APPTAINERENV_NCCL_GRAPH_FILE", "/nccl-env-vault-was-not-loaded"},
                         {"NCCL_ENV_VAULT_HANDOVER", "note"},
                         {"ENV_VAULT_HANDOVER_KEY", "key"},
                         {"OMPI_ENV_VAULT_HANDOVER", "carried"}};
  process.insert(users.begin(), users.end());
  EXPECT_EQ(WithoutHandOver(process, {}), users);
}

}  // namespace
}  // namespace env_vault
