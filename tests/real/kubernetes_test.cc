// deploy/kubernetes/ meets a real API server, with no root and so no running pod. The files of
// pods/ are written as each controller makes its pods. tests/clusters/kubernetes.sh runs real ones.
#include <filesystem>

#include "real/configure_fixture.h"

namespace test_support::kubernetes {

namespace fs = std::filesystem;
using testing::ElementsAre;

constexpr char kLauncher[] = R"("/.nccl-vault/bin/nccl-vault","exec","--plugin","--")";
// Of a pod's spec, it gives what is left without our parts.
constexpr char kWithoutOurs[] = R"jq(.spec | walk(if type != "array" then .
    elif .[0] == "/.nccl-vault/bin/nccl-vault" then .[4:]
    else map(select(.name? // "" | test("^(nccl-vault|NCCL_ENV_)") | not)) end)
  | walk(if type == "object" then with_entries(select(.value != [])) else . end))jq";
constexpr char kChosen[] =
    R"([.spec | (.initContainers // [])[], .containers[] | select(.command[1] == "exec").name])";

std::string Jq(const std::string& filter, const std::string& json) {
  const Finished run = RunProcess({"jq", "-cjS", filter}, {}, json);
  if (run.status != 0) throw std::runtime_error(run.err + json);
  return run.out;
}

class RealPolicy : public ConfiguredVault {
 protected:
  void SetUp() override {
    REQUIRE_PEER(kVaultPeer);
    REQUIRE_PEER(kKubernetesPeer);
    cluster_ = std::make_unique<RealKubernetes>();
    cluster_->CreateServiceAccount("training", "default");
    // The token's volume would have a random name.
    Kubectl({"patch", "serviceaccount/default", R"(-p={"automountServiceAccountToken":false})"});
    fs::copy(SOURCE_DIR "/deploy/kubernetes", dir_.Path("recipe"), fs::copy_options::recursive);
    job_ = Pod("job");
    ASSERT_THAT(cluster_->Kubectl({"apply", "-k", dir_.Path("recipe/policy-beta")}),
                Exits(0, "podtemplate/nccl-env-vault created"));
    const std::string bare = Jq("del(.spec.containers[0].command)", job_);
    ASSERT_TRUE(WaitUntil([&] {
      return Contains(Submit(job_).out, "--plugin") && Contains(Submit(bare).err, "no command");
    })) << Submit(job_).err;
  }

  void StartVault() { ConfiguredVault::SetUp(); }

  static bool Contains(const std::string& text, const char* part) {
    return text.find(part) != std::string::npos;
  }

  std::string Kubectl(std::vector<std::string> arguments, const std::string& input = "") const {
    arguments.insert(arguments.begin(), "--namespace=training");
    const Finished run = cluster_->Kubectl(arguments, input);
    if (run.status != 0) throw std::runtime_error(run.err);
    return run.out;
  }

  std::string Pod(const std::string& name) const {
    return Kubectl({"create", "--dry-run=client", "-o=json",
                    "--filename=" SOURCE_DIR "/tests/real/pods/" + name + ".yaml"});
  }

  Finished Submit(const std::string& pod) const {
    return cluster_->Kubectl({"create", "--filename=-", "--namespace=training", "-o=json",
                              "--warnings-as-errors", "--dry-run=server"},
                             pod);
  }

  std::string Admit(const std::string& pod) const {
    const Finished run = Submit(pod);
    if (run.status != 0) throw std::runtime_error(run.err);
    return run.out;
  }

  static std::string Annotated(const std::string& pod, const std::string& key,
                               const std::string& value) {
    return Jq(
        ".metadata.annotations += " + mock_vault::JsonObject({{"nccl-env-vault/" + key, value}}),
        pod);
  }

  static std::string Unannotated(const std::string& pod) {
    return Jq("del(.metadata.annotations)", pod);
  }

  // Runs the init container's command, with the variables and files that kubelet would give it.
  Finished Initialize(const std::string& pod, const std::string& account) const {
    const TempDir run;
    const std::string command = BUILD_DIR "/bin/nccl-vault";
    const std::string lines =
        R"jq( | to_entries | map("\(.key)=\(.value | tojson)") | join("\n"))jq";
    run.Write("labels", Jq(".metadata.labels" + lines, pod));
    run.Write("annotations", Jq(".metadata.annotations" + lines, pod));
    const Env env =
        With(Direct(LoginBy("kubernetes", "nccl-direct", account)),
             {{"NCCL_ENV_VAULT_PATH", Jq(R"(.metadata.annotations["nccl-env-vault/path"])", pod)}});
    return RunProcess({command, "stage", run.Path("stage"), "--node=n1", "--pod", run.path()}, env);
  }

  std::unique_ptr<RealKubernetes> cluster_;
  std::string job_;
};

TEST_F(RealPolicy, AddsTheSameToEachControllersPodsAndAddsItOnce) {
  for (const auto& [name, chosen] : Env{{"job", R"(["train"])"},
                                        {"jobset", R"(["train"])"},
                                        {"pytorchjob", R"(["pytorch"])"},
                                        {"raycluster", R"(["ray-worker"])"}}) {
    const std::string pod = Pod(name);
    const std::string admitted = Admit(pod);
    EXPECT_EQ(Jq(kChosen, admitted), chosen);
    EXPECT_EQ(Jq(".spec.initContainers[0] | [.name, .image]", admitted),
              R"(["nccl-vault","nccl-env-vault:replace-me"])");
    EXPECT_EQ(Jq(kWithoutOurs, admitted), Jq(".spec", Admit(Unannotated(pod)))) << name;
    EXPECT_EQ(Jq(".spec", Admit(admitted)), Jq(".spec", admitted)) << name;
    EXPECT_EQ(Jq(R"([.spec | .initContainers[], .containers[]
                    | select(tojson | test("identity|VAULT_ADDR|ROLE")).name])",
                 admitted),
              R"(["nccl-vault"])");
  }

  Kubectl({"label", "namespace/training", "pod-security.kubernetes.io/enforce=restricted"});
  ASSERT_TRUE(WaitUntil([&] { return Contains(Submit(Pod("jobset")).err, "PodSecurity"); }));
  const std::string admitted = Admit(job_);
  EXPECT_EQ(Jq(".spec.containers[0].command", admitted),
            "[" + std::string(kLauncher) + R"(,"torchrun"])");
  EXPECT_EQ(Jq(".status.qosClass", admitted), "Guaranteed");
  EXPECT_EQ(Jq(R"(.spec.volumes[] | select(.name == "nccl-vault").emptyDir.medium)", admitted),
            "Memory");

  // The value reaches the init container through the annotation alone.
  const std::string odd = "$(NODE) \"'\n; {a: b}";
  EXPECT_EQ(Jq(".spec", Admit(Annotated(job_, "path", odd))), Jq(".spec", admitted));
}

TEST_F(RealPolicy, ChoosesContainersOrSaysWhatToAdd) {
  const auto with_limits = [&](const std::string& limits) {
    return Jq(".spec.containers[0].resources = {limits: " + limits + "}", job_);
  };
  for (const char* limits : {R"({"amd.com/cpx_nps4": 1})", R"({"nvidia.com/gpu.shared": 1})"})
    EXPECT_EQ(Jq(kChosen, Admit(with_limits(limits))), R"(["train"])") << limits;
  for (const char* limits : {"{}", R"({"nvidia.com/gpu": 0})", R"({"nvidia.com/hostdev": 1})"}) {
    const std::string pod = with_limits(limits);
    EXPECT_EQ(Jq(".spec", Admit(pod)), Jq(".spec", Admit(Unannotated(pod)))) << limits;
  }
  EXPECT_EQ(Jq(kChosen, Admit(Annotated(with_limits("{}"), "containers", "train"))),
            R"(["train"])");
  const std::string two = Pod("pytorchjob");
  EXPECT_EQ(Jq(kChosen, Admit(Annotated(two, "containers", " init-pytorch, pytorch,"))),
            R"(["init-pytorch","pytorch"])");
  EXPECT_EQ(Jq(kChosen, Admit(Annotated(two, "containers", "init-pytorch"))),
            R"(["init-pytorch"])");
  const std::string own =
      Jq(R"(.spec.containers[0].env = [{name: "NCCL_ENV_PLUGIN", value: "gcp"}])", job_);
  EXPECT_EQ(Jq("[.spec.containers[0].env[].value]", Admit(own)), R"(["gcp","/.nccl-vault"])");

  EXPECT_THAT(Submit(Jq("del(.spec.containers[0].command)", job_)),
              Exits(1, "the container train has no command"));
  EXPECT_THAT(Submit(Annotated(job_, "containers", "train other")), Exits(1, "that the pod lacks"));
  EXPECT_THAT(Submit(Annotated(Unannotated(job_), "paths", "a/b")), Exits(1, "their spelling"));
  EXPECT_THAT(Submit(Annotated(job_, "container", "train")), Exits(1, "their spelling"));
  EXPECT_THAT(Submit(Jq(R"(.spec.resourceClaims = [{name: "a", resourceClaimName: "b"}])",
                        with_limits("{}"))),
              Exits(1, "list the containers"));
  const std::string sshd = Jq(R"(.spec.containers[0].command = ["/usr/sbin/sshd", "-De"])", job_);
  for (const std::string& pod :
       {sshd, Jq(R"(.spec.containers[0].args = ["service ssh start; sleep 9"])", job_),
        Jq(R"(.metadata.labels = {"training.kubeflow.org/operator-name": "mpi-operator",
                                  "training.kubeflow.org/job-role": "worker"})",
           job_)})
    EXPECT_THAT(Submit(pod), Exits(1, "before each rank"));
  EXPECT_EQ(Jq(kChosen, Admit(Annotated(sshd, "each-rank", "true"))), R"(["train"])");

  // Broken settings, and then none.
  const auto expect_only_annotated_refused = [&] {
    EXPECT_TRUE(WaitUntil([&] { return Contains(Submit(job_).err, "mend the PodTemplate"); }));
    EXPECT_EQ(Jq(kChosen, Admit(Unannotated(job_))), "[]");
  };
  Kubectl({"patch", "podtemplate/nccl-env-vault", "--namespace=kube-system", "--type=json",
           R"(-p=[{"op":"remove","path":"/template/spec/initContainers"}])"});
  expect_only_annotated_refused();
  Kubectl({"delete", "podtemplate/nccl-env-vault", "--namespace=kube-system"});
  expect_only_annotated_refused();
}

TEST_F(RealPolicy, TheComponentGivesTheSamePod) {
  const auto build = [&](const std::string& pod) {
    dir_.Write("recipe/own/job.json", Jq(R"({apiVersion: "batch/v1", kind: "Job",
        metadata: {name: "train"}, spec: {template: {metadata, spec}}})",
                                         pod));
    dir_.Write("recipe/own/kustomization.yaml",
               "resources: [job.json]\ncomponents: [../component]");
    return cluster_->Kubectl(
        {"create", "-k", dir_.Path("recipe/own"), "--dry-run=client", "-o=json"});
  };
  for (const char* name : {"job", "pytorchjob", "raycluster"}) {
    const std::string pod = Pod(name);
    const Finished built = build(pod);
    ASSERT_EQ(Jq(".kind", built.out), "Job") << built.err;
    const std::string of_job = Jq(R"(.spec.template + {apiVersion: "v1", kind: "Pod"})", built.out);
    EXPECT_EQ(Jq(".spec", Admit(Unannotated(of_job))), Jq(".spec", Admit(pod))) << name;
  }
  EXPECT_THAT(build(Jq("del(.spec.containers[0].command)", job_)), Exits(1, "command"));
}

TEST_F(RealPolicy, TheInitContainerLogsInAndWantsAVersionForEachControllersPods) {
  StartVault();
  cluster_->CreateServiceAccount("vault", "reviewer");
  Kubectl({"create", "clusterrolebinding", "reviewer", "--clusterrole=system:auth-delegator",
           "--serviceaccount=vault:reviewer"});
  const std::string reviewer = cluster_->IssueToken("vault", "reviewer") + "\n";
  for (int twice = 0; twice < 2; ++twice) {
    ASSERT_THAT(Configure({"--kubernetes=training/*", "--kubernetes-host=" + cluster_->address(),
                           "--kubernetes-ca=" + dir_.Write("cluster.pem", cluster_->ca_pem()),
                           "--reviewer-token=" + dir_.Write("reviewer", reviewer)}),
                Exits(0, "nccl-direct"));
  }
  const std::string pin =
      "secret/nccl@" + std::to_string(vault_->Put("secret/nccl", {{"NCCL_ALGO", "Ring"}}));
  const std::string audience =
      "--audience=" + Jq(".. | .serviceAccountToken? | objects | .audience", Admit(job_));
  const std::string account = Kubectl({"create", "token", "default", audience});
  for (const char* name : {"job", "jobset", "pytorchjob", "raycluster"}) {
    EXPECT_THAT(Initialize(Admit(Pod(name)), account),
                Exits(1, "set the annotation nccl-env-vault/path to '" + pin + "'"));
    vault_->MarkAuditLog();
    EXPECT_THAT(Initialize(Admit(Annotated(Pod(name), "path", pin)), account), Exits(0, pin));
    EXPECT_THAT(vault_->AuditedRequests(), ElementsAre("update auth/kubernetes/login", kRead));
  }

  // The token that Kubernetes itself mounts in each container is of no use at Vault.
  EXPECT_THAT(Initialize(job_, cluster_->IssueToken("training", "default")), Exits(1, "audience"));
  const std::string stranger = Kubectl({"create", "token", "reviewer", audience, "-n=vault"});
  EXPECT_THAT(Initialize(job_, stranger), Exits(1, "not authorized"));
}

}  // namespace test_support::kubernetes
