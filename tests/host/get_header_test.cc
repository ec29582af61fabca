// include/nccl_env_vault/get.h, in a C program.
#include "host/host_fixture.h"

namespace test_support {

class GetHeader : public HostTest {
 protected:
  std::string Answers(std::vector<std::string> arguments, const Env& changes = {}) const {
    arguments.insert(arguments.begin(), BUILD_DIR "/bin/get-host");
    const Finished host = RunProcess(
        arguments,
        JobEnv(With({{"NCCL_ALGO", "Tree"}, {"NCCL_ENV_VAULT_EXPORT", "none"}}, changes)));
    EXPECT_EQ(host.status, 0);
    return host.out;
  }

  const Env on_loader_path_ = {{"LD_LIBRARY_PATH", kLibraryDir}};
};

TEST_F(GetHeader, FindsThePluginUnderAnyName) {
  const std::string secret_while_initialised = "Tree Ring Tree loaded\n";
  EXPECT_EQ(Answers({kPlugin}), secret_while_initialised);
  EXPECT_EQ(Answers({BUILD_DIR "/lib/librccl-env-vault.so"}), secret_while_initialised);
  EXPECT_EQ(Answers({"librccl-env-vault.so"}, on_loader_path_), secret_while_initialised);
}

TEST_F(GetHeader, IsGetenvWithoutThePluginAndNeverLoadsIt) {
  EXPECT_EQ(Answers({}), "Tree not loaded\n");
  EXPECT_EQ(Answers({}, on_loader_path_), "Tree not loaded\n");
  EXPECT_THAT(vault.requests(), IsEmpty());
}

}  // namespace test_support
