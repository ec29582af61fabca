// What the chart does to a pod, and to a cluster that installs it.
#include <filesystem>

#include "real/chart_fixture.h"

namespace test_support::kubernetes {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(RealChart, AddsTheSameToEachControllersPodsAndAddsItOnce) {
  Install();
  for (const auto& [name, chosen] : Env{{"job", R"(["train"])"},
                                        {"jobset", R"(["train"])"},
                                        {"pytorchjob", R"(["pytorch"])"},
                                        {"raycluster", R"(["ray-worker"])"}}) {
    const std::string pod = Pod(name);
    const std::string admitted = Admit(pod);
    EXPECT_EQ(Jq(kChosen, admitted), chosen);
    EXPECT_EQ(Jq(".spec.initContainers[0] | [.name, .image]", admitted),
              R"(["nccl-vault","image:1"])");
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

TEST_F(RealChart, ChoosesContainersOrSaysWhatToAdd) {
  Install();
  const auto with_limits = [&](const std::string& limits) { return WithLimits(job_, limits); };
  for (const char* limits : {R"({"amd.com/cpx_nps4": 1})", R"({"nvidia.com/gpu.shared": 1})",
                             R"({"nvidia.com/h100": 1})", R"({"volcano.sh/vgpu-number": 1})"})
    EXPECT_EQ(Jq(kChosen, Admit(with_limits(limits))), R"(["train"])") << limits;
  for (const char* limits : {"{}", R"({"nvidia.com/gpu": 0})", R"({"nvidia.com/hostdev": 1})",
                             R"({"nvidia.com/rdma_shared": 1})", R"({"amd.com/nic": 1})"}) {
    const std::string pod = with_limits(limits);
    EXPECT_EQ(Jq(".spec", Submit(pod).out), Jq(".spec", Admit(Unannotated(pod)))) << limits;
    EXPECT_THAT(WarningFor(pod), HasSubstr("no container asks for a GPU"));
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

  EXPECT_THAT(WarningFor(Jq("del(.spec.containers[0].command)", own)),
              HasSubstr("NCCL_ENV_VAULT_NEXT"));
  EXPECT_THAT(Submit(Annotated(Unannotated(job_), "containers", "train")),
              Exits(1, "needs the annotation nccl-env-vault/path"));
  EXPECT_THAT(Submit(Annotated(job_, "containers", "train other")), Exits(1, "that the pod lacks"));
  EXPECT_THAT(Submit(Annotated(Unannotated(job_), "paths", "a/b")), Exits(1, "their spelling"));
  EXPECT_THAT(Submit(Annotated(job_, "container", "train")), Exits(1, "their spelling"));
  EXPECT_THAT(Submit(Jq(R"(.spec.resourceClaims = [{name: "a", resourceClaimName: "b"}])",
                        with_limits("{}"))),
              Exits(1, "list the containers"));
  const std::string worker = Jq(R"(.metadata.labels = {"training.kubeflow.org/job-role": "worker",
      "training.kubeflow.org/operator-name": "mpi-operator"})",
                                job_);
  EXPECT_THAT(Submit(worker), Exits(1, "before each rank"));
  EXPECT_EQ(Submit(worker).out, "");
  EXPECT_EQ(Jq(kChosen, Admit(Annotated(worker, "each-rank", "true"))), R"(["train"])");
}

TEST_F(RealChart, AdmitsAContainerWithNoCommandOrWithSshd) {
  Install();
  const std::string bare = Jq("del(.spec.containers[0].command)", job_);
  EXPECT_EQ(Jq(R"(.spec.containers[0] | [.command, .env[-1].value])", Admit(bare)),
            R"([null,"/.nccl-vault/lib/libnccl-env-vault.so"])");
  EXPECT_EQ(Jq(".spec.initContainers",
               Admit(Jq(R"(.spec.containers[0].env = [{name: "NCCL_ENV_PLUGIN", value: "none"}])",
                        bare))),
            "null");

  // NVSentinel's webhook may add its containers on either side of ours, before the policy runs
  // again.
  const std::string check =
      R"([{name: "preflight", image: "a", resources: {limits: {"nvidia.com/gpu": 8}}}])";
  EXPECT_EQ(Jq(kChosen, Admit(Jq(".spec.initContainers += " + check, Admit(job_)))),
            R"(["preflight","train"])");
  EXPECT_EQ(Jq(kChosen, Admit(Jq(".spec.initContainers |= " + check + " + .", Admit(job_)))),
            R"(["train"])");

  const std::string box =
      Jq(R"(.spec.containers[0].command = ["sh", "-c", "sshd; jupyter lab"])", job_);
  EXPECT_THAT(WarningFor(box), HasSubstr("ranks that sshd starts"));
  EXPECT_EQ(Jq(kChosen, Submit(box).out), R"(["train"])");
}

TEST_F(RealChart, TheInitContainerComesAfterAMeshsProxy) {
  Install();
  const std::string pod = Jq(R"(.spec.initContainers = [{name: "istio-validation"},
      {name: "istio-proxy", restartPolicy: "Always"}, {name: "data"} | .image = "a"])",
                             job_);
  EXPECT_EQ(Jq("[.spec.initContainers[].name]", Admit(pod)),
            R"(["istio-validation","istio-proxy","nccl-vault","data"])");
}

TEST_F(RealChart, ANamespaceCoversItsGpuPodsGentlyAndRefusesNone) {
  Install();
  const std::string plain = Unannotated(job_);
  const std::string untouched = Jq(".spec", Admit(plain));
  AnnotateNamespace("secret/nccl@7");
  const std::string covered = Admit(plain);
  EXPECT_EQ(NamespacePathOf(covered), "secret/nccl@7");
  EXPECT_EQ(Jq(".spec.containers[0].command", covered),
            R"(["/.nccl-vault/lib/nccl-vault-try",)" + std::string(kLauncher) + R"(,"torchrun"])");
  const std::string gentle =
      R"([.spec.containers[0].env[] | select(.name | test("STRICT|PRECEDENCE")).value])";
  EXPECT_EQ(Jq(gentle, covered), R"(["0","env"])");
  EXPECT_EQ(Jq(gentle, Admit(job_)), "[]");
  EXPECT_EQ(Jq(".spec", Admit(covered)), Jq(".spec", covered));
  EXPECT_EQ(Jq(".spec", Admit(Annotated(plain, "path", "none"))), untouched);

  for (
      const char* shape :
      {".spec.containers[0].resources = {}",
       R"(.spec.containers[0].resources = {} | .spec.resourceClaims = [{name: "a", resourceClaimName: "b"}])",
       R"(.metadata.labels = {"training.kubeflow.org/operator-name": "mpi-operator",
                               "training.kubeflow.org/job-role": "worker"})",
       R"(.spec.containers[0].name = "nccl-vault")",
       R"(.spec.containers[0].env = [{name: "NCCL_ENV_VAULT_PATH", value: "secret/own"}])",
       R"(.spec.os.name = "windows" | del(.spec.securityContext, .spec.containers[0].securityContext))",
       R"(.metadata.ownerReferences = [{apiVersion: "batch/v1", kind: "Job", name: "older", uid: "1"}])"}) {
    const Finished run = Submit(Jq(shape, plain));
    ASSERT_NE(run.out, "") << shape << run.err;
    EXPECT_EQ(Jq(".spec.initContainers", run.out), "null") << shape;
  }
}

TEST_F(RealChart, ItsValuesReachThePodAsText) {
  EXPECT_THAT(Helm("image:1", {"--set=vault.adress=a"}), Exits(1, "adress"));
  EXPECT_THAT(Helm("image:1", {"--set=vault.caCert=ca.pem"}), Exits(1, "caCert"));
  EXPECT_THAT(Helm(""), Exits(1, "image"));
  const std::string values = R"yaml(
imagePullSecrets: [ours]
vault: {caCert: "-----BEGIN CERTIFICATE-----\nab+/=\n-----END CERTIFICATE-----\n"}
settings: {NCCL_ENV_VAULT_FACTS: "tag:it's \"$(NODE)\" <\\>", VAULT_MAX_RETRIES: 3, NCCL_ENV_VAULT_REPORT: none}
initContainer: {user: cluster, resources: {limits: {cpu: 1, memory: 64Mi}}}
gpuResources: {match: "^nvidia|^example.com/card$"}
injector: {enabled: true, annotations: {tls-secret: vault-ca}}
)yaml";
  Install("image:2", {"--values=" + dir_.Write("values.yaml", values)});
  const std::string pod = Admit(Jq(R"(.spec.imagePullSecrets = [{name: "theirs"}])",
                                   WithLimits(job_, R"({"example.com/card": 1})")));
  EXPECT_EQ(Jq("[.spec.imagePullSecrets[].name]", pod), R"(["theirs","ours"])");
  EXPECT_EQ(Jq(".spec.initContainers[0] | [.securityContext.runAsUser, .resources.limits]", pod),
            R"([null,{"cpu":"1","memory":"64Mi"}])");
  const auto value_of = [&](const std::string& name) {
    return Jq(".spec.initContainers[0].env[] | select(.name == \"" + name + "\").value", pod);
  };
  EXPECT_EQ(value_of("VAULT_CACERT_BYTES"),
            "-----BEGIN CERTIFICATE-----\nab+/=\n-----END CERTIFICATE-----\n");
  EXPECT_EQ(value_of("NCCL_ENV_VAULT_FACTS"), R"text(tag:it's "$$(NODE)" <\>)text")
      << "kubelet halves the $";
  EXPECT_EQ(value_of("VAULT_MAX_RETRIES") + value_of("NCCL_ENV_VAULT_REPORT") +
                value_of("NCCL_ENV_VAULT_AUTH"),
            "3nonetoken");
  EXPECT_EQ(
      Jq(R"(.metadata.annotations | [.["vault.hashicorp.com/" + ("role", "tls-secret", "agent-inject")]])",
         pod),
      R"(["nccl-injector","vault-ca","true"])");
}

TEST_F(RealChart, OutlastsAnUpgradeAnUninstallAndAReinstall) {
  Install("image:1");
  Install("image:2");
  ASSERT_THAT(cluster_->Helm({"uninstall", "nccl-env-vault"}), Exits(0, "uninstalled"));
  ASSERT_TRUE(
      WaitUntil([&] { return Submit(job_).status == 0 && Jq(kChosen, Submit(job_).out) == "[]"; }));
  Install("image:3");

  // A policy that fails blocks no pod.
  Kubectl({"patch", "mutatingadmissionpolicy/nccl-env-vault-pods", "--type=json",
           R"(-p=[{"op":"replace","path":"/spec/mutations/0/jsonPatch/expression",
                   "value":"[JSONPatch{op: 'add', path: object.spec.missing, value: 1}]"}])"});
  ASSERT_TRUE(WaitUntil([&] { return Submit(job_).status != 0; }));
  EXPECT_THAT(WarningFor(job_), HasSubstr("did not add its init container"));
  EXPECT_EQ(Jq(kChosen, Admit(Unannotated(job_))), "[]");
}

TEST_F(RealChart, TakesOverFromTheLastReleasesPolicyWithNoGap) {
  const std::string policy = SOURCE_DIR "/tests/released/policy-0.3.0/policy-beta";
  ASSERT_THAT(cluster_->Kubectl({"apply", "-k", policy}), Exits(0, "created"));
  ASSERT_TRUE(WaitUntil([&] { return Contains(Submit(job_).out, "--plugin"); }));
  const std::string containers = Jq(".spec.containers", Admit(job_));
  const auto is_served_by = [&](const char* image) {
    const std::string pod = Admit(job_);
    EXPECT_EQ(Jq(".spec.containers", pod), containers);
    EXPECT_EQ(Jq("[.spec.initContainers[].name]", pod), R"(["nccl-vault"])");
    return Contains(pod, image);
  };
  ASSERT_THAT(Helm("image:1"), Exits(0, "deployed"));
  ASSERT_TRUE(WaitUntil([&] {
    is_served_by("");
    return Contains(Submit(WithLimits(job_, R"({"nvidia.com/h100": 1})")).out, "image:1");
  }));
  ASSERT_THAT(cluster_->Kubectl({"delete", "-k", policy}), Exits(0, "deleted"));
  EXPECT_TRUE(WaitUntil([&] { return is_served_by("image:1"); }));
}

TEST_F(RealChart, TheComponentGivesTheSamePod) {
  Install();
  fs::copy(SOURCE_DIR "/deploy/kubernetes", dir_.Path("recipe"), fs::copy_options::recursive);
  const std::string without_site = R"(.spec | .initContainers[0] |= (del(.image) |
      .env |= (map(select(.name != "VAULT_CACERT_BYTES")) | sort)))";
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
    EXPECT_EQ(Jq(without_site, Admit(Unannotated(of_job))), Jq(without_site, Admit(pod))) << name;
  }
  EXPECT_THAT(build(Jq("del(.spec.containers[0].command)", job_)), Exits(1, "command"));
}

class RealChartAndVault : public RealChart {
 protected:
  void SetUp() override {
    RealChart::SetUp();
    if (IsSkipped()) return;
    ConfiguredVault::SetUp();  // NOLINT(bugprone-parent-virtual-call)
    Install();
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
  }

  // What kubelet would project for the pod.
  std::string TokenOf(const std::string& pod) const {
    return Kubectl({"create", "token", "default", "--namespace=" + Jq(".metadata.namespace", pod),
                    "--audience=" + Jq(R"(.spec.volumes[] | select(.name == "nccl-vault-identity") |
                                          .. | .audience? // empty)",
                                       pod)});
  }

  // Runs the init container's command, with the variables and files that kubelet would give it.
  Finished Initialize(const std::string& pod, const std::string& token) const {
    const TempDir run;
    const std::string lines =
        R"jq( | to_entries | map("\(.key)=\(.value | tojson)") | join("\n"))jq";
    run.Write("labels", Jq(".metadata.labels" + lines, pod));
    run.Write("annotations", Jq(".metadata.annotations" + lines, pod));
    const std::string role = Jq(".spec.initContainers[0].env[-1].value", pod);
    const std::string path = Jq(R"(.metadata.annotations["nccl-env-vault/path"] // "")", pod);
    const std::string command = BUILD_DIR "/bin/nccl-vault";
    return RunProcess(
        {command, "stage", run.Path("stage"), "--node=n1", "--pod", run.path(), "--namespace-path",
         NamespacePathOf(pod)},
        With(Direct(LoginBy("kubernetes", role, token)), {{"NCCL_ENV_VAULT_PATH", path}}));
  }
};

TEST_F(RealChartAndVault, TheInitContainerLogsInAndTakesTheNamespacesVersion) {
  const std::string newest =
      "secret/nccl@" + std::to_string(vault_->Put("secret/nccl", {{"NCCL_ALGO", "Ring"}}));
  const std::string token = TokenOf(Admit(job_));
  vault_->MarkAuditLog();
  EXPECT_THAT(Initialize(Admit(job_), token), Exits(0, "read " + newest));
  EXPECT_THAT(vault_->AuditedRequests(), ElementsAre("update auth/kubernetes/login", kRead));
  AnnotateNamespace("secret/nccl@1");
  for (const std::string& pod : {job_, Unannotated(job_)})
    EXPECT_THAT(Initialize(Admit(pod), token), Exits(0, "read secret/nccl@1"));
  EXPECT_THAT(Initialize(Admit(Annotated(job_, "path", newest)), token),
              Exits(0, "read " + newest));

  // The token that Kubernetes itself mounts in each container is of no use at Vault.
  EXPECT_THAT(Initialize(Admit(job_), cluster_->IssueToken("training", "default")),
              Exits(1, "audience"));
}

TEST_F(RealChartAndVault, TwoNamespacesHaveTheirOwnSecretsAndCannotReadEachOthers) {
  for (const std::string team : {"a", "b"}) {
    cluster_->CreateServiceAccount(team, "default");
    vault_->Put("secret/" + team, {{"NCCL_ALGO", team}});
    ASSERT_THAT(Configure({"--name=" + team, "--path=secret/" + team + ",secret/nccl",
                           "--kubernetes=" + team + "/*"}),
                Exits(0, team + "-direct"));
    Kubectl({"annotate", "namespace/" + team, "nccl-env-vault/role=" + team + "-direct",
             "nccl-env-vault/path=secret/" + team + "@1,secret/nccl@1"});
  }
  for (const auto& [team, other] : Env{{"a", "b"}, {"b", "a"}}) {
    std::string pod;
    ASSERT_TRUE(WaitUntil([&, &name = team] {
      pod =
          Kubectl({"create", "--filename=-", "--namespace=" + name, "-o=json", "--dry-run=server"},
                  Jq("del(.metadata.namespace)", Unannotated(job_)));
      return !NamespacePathOf(pod).empty();
    }));
    const std::string token = TokenOf(pod);
    EXPECT_THAT(Initialize(pod, token), Exits(0, "read secret/" + team + "@1,secret/nccl@1"));
    const std::string prying = Annotated(pod, "path", "secret/" + other);
    EXPECT_THAT(Initialize(prying, token), Exits(1, "403"));
    EXPECT_THAT(
        Initialize(Jq(".spec.initContainers[0].env[-1].value = \"" + other + "-direct\"", prying),
                   token),
        Exits(1, "not authorized"));
  }
}

}  // namespace test_support::kubernetes
