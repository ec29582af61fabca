// The files of deploy/slurm, as shipped, on real Slurm with real Vault and real NCCL.

#include <atomic>
#include <thread>

#include "real/slurm_fixture.h"
#include "real/support/http_client.h"

namespace test_support {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

TEST_F(SlurmRecipe, AllTasksAgreeWhileTheSecretChanges) {
  vault_->MarkAuditLog();
  std::atomic<int> newest = 1;
  std::jthread writer([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      PutVersion(++newest);
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
  });
  vault_->SetMaxVersions("secret/nccl", 10000);  // However slow the machine is.
  const Finished job = slurm_->Wait(SubmitExample({{"NCCL_VAULT_NCCL", env_.at("NCCL")},
                                                   {"SLURM_EXPORT_ENV", "NONE"},
                                                   {"SRUN_EXPORT_ENV", "NONE"}}));
  writer = {};

  ASSERT_EQ(job.status, 0) << job.out;
  const std::vector<int> used = VersionsUsed(job.out);
  ASSERT_THAT(used, SizeIs(4)) << job.out;
  EXPECT_THAT(used, Each(used[0]));
  EXPECT_LT(used[0], newest);
  EXPECT_THAT(job.out, HasSubstr("uses secret/nccl@" + std::to_string(used[0]) + "\n"));
  EXPECT_THAT(job.out, HasSubstr("used the plugin through ABI v2"));
  EXPECT_TRUE(std::filesystem::is_empty(CacheRoot()));

  std::vector<std::string> requests = vault_->AuditedRequests();
  std::erase_if(requests, [](const std::string& request) {  // The writer's.
    return request.starts_with("update secret/") || request.starts_with("read sys/internal/ui/");
  });
  EXPECT_THAT(requests, ElementsAre("update auth/approle/login", "read secret/data/nccl"));
}

TEST_F(SlurmRecipe, ANestedJobStartsAfreshAndQueuesNoToken) {
  Script("child", R"(source "$PROLOGUE" || exit
echo "$ENV_VAULT_HANDOVER_KEY" >"$FILES/child-key"
ranks)");
  const std::string parent = slurm_->Submit({Script("parent", R"(source "$PROLOGUE" || exit
export VAULT_TOKEN=hvs.scripts
echo "$ENV_VAULT_HANDOVER_KEY" >"$FILES/key"
pause
ranks
sh -c 'sbatch --parsable --hold "$FILES/child"' >"$FILES/held"
PATH=${PATH#*:} NCCL_ENV_VAULT_AS_OF=1 sbatch --parsable "$FILES/child" >"$FILES/direct")")},
                                            env_);
  ASSERT_TRUE(Pauses(parent)) << slurm_->Output(parent);
  PutVersion(2);
  Resume();
  EXPECT_THAT(VersionsUsed(slurm_->Wait(parent).out), ElementsAre(1, 1));

  // Submitted past the shim, this one inherits everything.
  const Finished direct = slurm_->Wait(Saved("direct"));
  EXPECT_THAT(slurm_->StoredEnvironment(Saved("direct")), HasSubstr("hvs.scripts"));
  EXPECT_THAT(direct.out, AllOf(HasSubstr("ignores the VAULT_TOKEN"),
                                HasSubstr("ignores the pin of job " + parent),
                                HasSubstr("ignores the NCCL_ENV_VAULT_AS_OF")));
  EXPECT_THAT(VersionsUsed(direct.out), ElementsAre(2, 2)) << direct.out;
  EXPECT_NE(Saved("child-key"), Saved("key"));

  EXPECT_THAT(
      slurm_->StoredEnvironment(Saved("held")),
      AllOf(HasSubstr("VAULT_ADDR="), Not(HasSubstr("hvs.scripts")), Not(HasSubstr(secret_id_)),
            Not(HasSubstr("PINNED")), Not(HasSubstr(Saved("key")))));
  PutVersion(3);
  slurm_->Run({"scontrol", "release", Saved("held")});
  const Finished held = slurm_->Wait(Saved("held"));
  EXPECT_THAT(VersionsUsed(held.out), ElementsAre(3, 3)) << held.out;
  EXPECT_THAT(held.out, Not(HasSubstr("ignores")));
}

TEST_F(SlurmRecipe, ALaterStepOutlivesTheTokenAndTheShellIsLeftAlone) {
  const std::string token = vault_->CreateTokenWithPolicy("nccl-read", 0, std::chrono::hours(1));
  const std::string job =
      slurm_->Submit({Script("job", R"(set -euxo pipefail
trap 'echo "my trap saw $?"' EXIT
options=$SHELLOPTS
source "$PROLOGUE"
[[ $SHELLOPTS == "$options" ]]
stat -c 'folder mode %a' "$NCCL_VAULT_CACHE_ROOT"/*
pause
ranks
exit 7)")},
                     With(env_, {{"NCCL_VAULT_SECRET_ID_FILE", ""},
                                 {"NCCL_VAULT_TOKEN_FILE", files_.Write("token", token + "\n")}}));
  ASSERT_TRUE(Pauses(job)) << slurm_->Output(job);
  // Its life is cut short only now, so that a slow start cannot use it up.
  vault_->Api("POST", "auth/token/renew",
              mock_vault::JsonObject({{"token", token}, {"increment", "1s"}}));
  ASSERT_TRUE(WaitUntil([&] {
    return SendHttp({.url = vault_->address() + "/v1/secret/data/nccl",
                     .headers = {"X-Vault-Token: " + token},
                     .ca_file = vault_->ca_file()})
               .status == 403;
  }));
  Resume();

  const Finished run = slurm_->Wait(job);
  EXPECT_EQ(run.status, 7) << run.out;
  EXPECT_THAT(VersionsUsed(run.out), ElementsAre(1, 1));
  EXPECT_THAT(run.out, AllOf(HasSubstr("folder mode 700\n"), HasSubstr("my trap saw 7\n"),
                             Not(HasSubstr(token))));
  EXPECT_TRUE(std::filesystem::is_empty(CacheRoot()));
}

TEST_F(SlurmRecipe, APinCountsOnlyIfTheScriptSetsIt) {
  PutVersion(2);
  const std::string body = "source \"$PROLOGUE\" || exit\nranks";
  const Env pinned = With(env_, {{"NCCL_ENV_VAULT_PINNED", "secret/nccl@1"}});
  const Finished submitted = slurm_->Wait(slurm_->Submit({Script("submitted", body)}, pinned));
  EXPECT_THAT(VersionsUsed(submitted.out), ElementsAre(2, 2));
  EXPECT_THAT(submitted.out, HasSubstr("ignores the NCCL_ENV_VAULT_PINNED that was submitted"));
  const std::string script = Script("own", "NCCL_ENV_VAULT_PINNED=secret/nccl@1\n" + body);
  EXPECT_THAT(VersionsUsed(slurm_->Wait(slurm_->Submit({script}, env_)).out), ElementsAre(1, 1));
}

TEST_F(SlurmRecipe, AFailureEndsTheJobClearlyAndDrainsNoNode) {
  const auto expect_failure = [&](const Env& changes, const std::string& cause) {
    const Finished job = slurm_->Wait(SubmitExample(changes));
    EXPECT_EQ(job.status, 1);
    EXPECT_THAT(job.out, AllOf(HasSubstr(cause), HasSubstr("cannot get its settings"),
                               Not(HasSubstr("result ")), Not(HasSubstr(secret_id_))));
  };
  expect_failure({{"NCCL_VAULT_SECRET_ID_FILE", files_.Path("none")}},
                 "cannot read the file named in NCCL_VAULT_SECRET_ID_FILE");
  expect_failure({{"NCCL_VAULT_NCCL", files_.Path("none.so")}}, "cannot be loaded as NCCL");
  vault_->MarkAuditLog();
  expect_failure({{"NCCL_VAULT_SECRET_ID_FILE", files_.Write("bad", "a\"b")}}, "invalid role or");
  EXPECT_EQ(std::ranges::count(vault_->AuditedRequests(), "update auth/approle/login"), 1);

  vault_->SetSealed(true);
  expect_failure({{"VAULT_CLIENT_TIMEOUT", "2"}}, "Vault is sealed");
  EXPECT_EQ(slurm_->NodeState(), "idle");
  EXPECT_TRUE(std::filesystem::is_empty(CacheRoot()));

  const Finished without = slurm_->Wait(SubmitExample({{"NCCL_ENV_PLUGIN", "none"}}));
  EXPECT_EQ(without.status, 0) << without.out;
}

TEST_F(SlurmRecipe, TheTaskPrologHandsOverToJobsThatAskAndKillsNoTask) {
  const Env asking = With(env_, {{"NCCL_VAULT_ENABLE", "1"}});
  vault_->MarkAuditLog();
  EXPECT_THAT(slurm_->Wait(slurm_->Submit({Script("show", "srun --ntasks=1 env")}, env_)).out,
              AllOf(HasSubstr("SLURM_JOB_ID"), Not(HasSubstr("NCCL_ENV_"))));
  EXPECT_THAT(vault_->AuditedRequests(), IsEmpty());

  const Finished tokenless =
      slurm_->Wait(slurm_->Submit({Script("both", "srun echo ran; ranks")}, asking));
  EXPECT_THAT(tokenless.out, AllOf(testing::StartsWith("ran\nran\n"),
                                   HasSubstr("no token was sent"), HasSubstr("result 5")));

  PutVersion(2);
  const std::string token = vault_->CreateTokenWithPolicy("nccl-read");
  const std::string job =
      slurm_->Submit({Script("job", "pause; ranks")},
                     With(asking, {{"NCCL_ENV_VAULT_TOKEN_FILE", files_.Write("token", token)}}));
  ASSERT_TRUE(Pauses(job)) << slurm_->Output(job);
  PutVersion(3);
  vault_->SetSealed(true);
  Resume();
  const Finished run = slurm_->Wait(job);
  EXPECT_THAT(VersionsUsed(run.out), ElementsAre(2, 2)) << run.out;
}

}  // namespace
}  // namespace test_support
