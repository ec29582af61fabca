// deploy/kubernetes/ meets a real API server, real Vault and real NCCL, with no root and so no
// pod. tests/clusters/kubernetes.sh runs the pods.
#include <filesystem>

#include "real/configure_fixture.h"
#include "real/local_pod.h"

namespace test_support::kubernetes {

namespace fs = std::filesystem;
using mock_vault::JsonObject;
using mock_vault::JsonString;
using testing::ElementsAre;

constexpr char kNccl[] = "nccl-v2/lib/libnccl.so.2";
constexpr char kUsedThePin[] = "address 127.0.0.1:23456";

// The parameter is the overlay.
class RealManifests : public ConfiguredVault, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    REQUIRE_PEER(kVaultPeer);
    REQUIRE_PEER(kKubernetesPeer);
    REQUIRE_PEER(kNccl);
    ConfiguredVault::SetUp();
    cluster_ = std::make_unique<RealKubernetes>();
    cluster_->Apply(R"({"apiVersion":"v1","kind":"Namespace","metadata":{"name":"training",
        "labels":{"pod-security.kubernetes.io/enforce":"restricted",
                  "pod-security.kubernetes.io/warn":"restricted"}}})");
    fs::copy(SOURCE_DIR "/deploy/kubernetes", dir_.Path("recipe"), fs::copy_options::recursive);
    Edit("recipe/base/settings.env", {{"https://vault.example:8200", vault_->address()}});
  }

  void Edit(const std::string& file, const Env& replacements) const {
    dir_.Write(file, LocalPod::ReplaceAll(ReadWholeFile(dir_.Path(file)), replacements));
  }

  std::string Kubectl(std::vector<std::string> arguments) const {
    arguments.emplace_back("--namespace=training");
    const Finished run = cluster_->Kubectl(arguments);
    if (run.status != 0) throw std::runtime_error(run.err);
    return run.out;
  }

  std::string Render() const { return Kubectl({"kustomize", dir_.Path("recipe/" + GetParam())}); }

  Finished Submit(const std::string& manifests, const std::string& dry_run = "server") const {
    return cluster_->Kubectl({"create", "--filename=-", "--namespace=training", "--validate=strict",
                              "--warnings-as-errors", "--dry-run=" + dry_run},
                             manifests);
  }

  // Pod security only warns about a Job, so its template is submitted as a Pod too.
  void ExpectAccepted(const std::string& manifests) const {
    EXPECT_THAT(Submit(LocalPod::ReplaceAll(manifests, {{"subdomain:", "subdomian:"}})),
                Exits(1, "unknown field"));
    ASSERT_THAT(Submit(manifests, "none"), Exits(0, "job.batch/train created"));
    const std::string pod =
        R"({"apiVersion":"v1","kind":"Pod","metadata":{"name":"train-0"},"spec":)" +
        Kubectl({"get", "job/train", "--output=jsonpath={.spec.template.spec}"}) + "}";
    EXPECT_THAT(Submit(pod), Exits(0, "pod/train-0 created"));
    EXPECT_THAT(Submit(LocalPod::ReplaceAll(
                    pod, {{R"("allowPrivilegeEscalation":false)", R"("privileged":true)"}})),
                Exits(1, R"(forbidden: violates PodSecurity "restricted)"));
  }

  void ConfigureTwice() const {
    cluster_->CreateServiceAccount("vault", "reviewer");
    Kubectl({"create", "clusterrolebinding", "reviewer", "--clusterrole=system:auth-delegator",
             "--serviceaccount=vault:reviewer"});
    const std::string reviewer = cluster_->IssueToken("vault", "reviewer") + "\n";
    const std::vector<std::string> arguments = {
        "--kubernetes=training/trainer", "--kubernetes-host=" + cluster_->address(),
        "--kubernetes-ca=" + dir_.Write("cluster.pem", cluster_->ca_pem()),
        "--reviewer-token=" + dir_.Write("reviewer", reviewer)};
    ASSERT_THAT(Configure(arguments), Exits(0, "nccl-" + GetParam()));
    ASSERT_THAT(Configure(arguments), Exits(0, "nccl-" + GetParam()));
  }

  // The Job's second pod, with the volumes that the kubelet would fill.
  std::unique_ptr<LocalPod> Schedule() const {
    FlatJson spec = FlattenJson(Kubectl({"get", "job/train", "-o=jsonpath={.spec.template}"}));
    const std::string settings = spec.at("spec.containers.0.envFrom.0.configMapRef.name");
    const Env env = FlattenJson(Kubectl({"get", "configmap", settings, "-o=jsonpath={.data}"}));
    auto pod = std::make_unique<LocalPod>(spec, With(env, {{"JOB_COMPLETION_INDEX", "1"}}));
    pod->Write("vault-ca", "ca.crt", ReadWholeFile(vault_->ca_file()));
    const std::string source = "projected.sources.0.serviceAccountToken.";
    pod->Write("vault-identity", pod->VolumeField("vault-identity", source + "path"),
               Kubectl({"create", "token", pod->Field("spec.serviceAccountName"),
                        "--audience=" + pod->VolumeField("vault-identity", source + "audience")}));
    return pod;
  }

  // Runs real Agent with the configuration that the injector derives from the annotations.
  void Inject(const LocalPod& pod) const {
    const auto annotation = [&pod](const std::string& name) {
      return pod.Field("metadata.annotations.vault.hashicorp.com/" + name);
    };
    for (const char* name : {"agent-inject", "agent-inject-token", "agent-pre-populate-only",
                             "agent-run-as-same-user"}) {
      EXPECT_EQ(annotation(name), "true") << name;
    }
    EXPECT_EQ(pod.Field("spec.containers.0.securityContext.runAsUser"),
              pod.Field("spec.securityContext.runAsUser"));
    EXPECT_EQ(annotation("tls-secret"), pod.VolumeField("vault-ca", "secret.secretName"));
    ASSERT_EQ(annotation("service"), vault_->address());
    const std::string ca =
        LocalPod::ReplaceAll(annotation("ca-cert"), {{"/vault/tls", pod.Volume("vault-ca")}});
    const std::string identity = pod.Volume(annotation("agent-service-account-token-volume-name"));
    const std::string sink = pod.Volume("vault-secrets") + "/token";
    const std::string config =
        R"({"exit_after_auth":true,"vault":)" +
        JsonObject({{"address", annotation("service")}, {"ca_cert", ca}}) +
        R"(,"auto_auth":{"method":{"type":"kubernetes","mount_path":)" +
        JsonString(annotation("auth-path")) + R"(,"config":)" +
        JsonObject({{"role", annotation("role")}, {"token_path", identity + "/token"}}) +
        R"(},"sink":[{"type":"file","config":)" + JsonObject({{"path", sink}}) + "}]}}";
    ASSERT_THAT(
        RunProcess({PeerPath(kVaultPeer), "agent", "-config=" + dir_.Write("agent.json", config)}),
        Exits(0, "token written"));
    EXPECT_EQ(ExpectLeastPrivilege(ReadWholeFile(sink)), 24 * 60 * 60);
  }

  void Initialize(const LocalPod& pod) const {
    fs::create_directories(dir_.Path("package/bin"));
    fs::create_directories(dir_.Path("package/lib"));
    fs::copy(BUILD_DIR "/bin/nccl-vault", dir_.Path("package/bin"));
    fs::copy(kPlugin, dir_.Path("package/lib"));
    ASSERT_THAT(pod.Run("spec.initContainers.0", {{"/package", dir_.Path("package")}}),
                Exits(0, ""));
    if (GetParam() == "injector") Inject(pod);
  }

  // Its torchrun prints the arguments and starts real NCCL.
  Finished Train(const LocalPod& pod, const Env& changes = {}) const {
    fs::permissions(dir_.Write("image/torchrun", "#!/bin/sh\necho \"$@\"\n\"$HOST\" \"$NCCL\"\n"),
                    fs::perms::owner_all);
    const Env image =
        With(PathStartingWith(dir_.Path("image")), {{"HOST", BUILD_DIR "/bin/nccl-host"},
                                                    {"NCCL", PeerPath(kNccl)},
                                                    {"NCCL_SOCKET_IFNAME", "lo"},
                                                    {"NCCL_COMM_ID", "127.0.0.1:34567"}});
    return pod.Run("spec.containers.0", {{"/vault/secrets", pod.Volume("vault-secrets")}},
                   With(image, changes));
  }

  void ExpectOthersRefused() const {
    cluster_->CreateServiceAccount("training", "other");
    const std::string role = "nccl-" + GetParam();
    const std::string other = Kubectl({"create", "token", "other", "--audience=vault"});
    ExpectFailed(Load(Direct(LoginBy("kubernetes", role, other))), "not authorized", other);
    const std::string for_api = cluster_->IssueToken("training", "trainer");
    ExpectFailed(Load(Direct(LoginBy("kubernetes", role, for_api))), "audience", for_api);
  }

  std::unique_ptr<RealKubernetes> cluster_;
};

TEST_P(RealManifests, AreAcceptedAndServeThePinnedVersion) {
  const int version = vault_->Put("secret/nccl", {{"NCCL_COMM_ID", "127.0.0.1:23456"}});
  vault_->Put("secret/nccl", {{"NCCL_COMM_ID", "127.0.0.1:45678"}});
  ASSERT_NO_FATAL_FAILURE(ConfigureTwice());
  ASSERT_NO_FATAL_FAILURE(ExpectAccepted(Render()));
  const auto unpinned = Schedule();

  Kubectl({"delete", "job/train", "service/train", "serviceaccount/trainer", "--wait=false"});
  Edit("recipe/base/pin.env", {{"replace-me", "secret/nccl@" + std::to_string(version)}});
  Edit("recipe/base/job.yaml", {{"completions: 2", "completions: 3"}});
  ASSERT_THAT(Submit(Render(), "none"), Exits(0, ""));
  EXPECT_EQ(Kubectl({"get", "job/train", "-o=jsonpath={.spec.parallelism}"}), "3");
  const auto pod = Schedule();
  ASSERT_NO_FATAL_FAILURE(Initialize(*pod));

  // The launcher and NCCL share one read.
  vault_->MarkAuditLog();
  const Finished trained = Train(*pod);
  EXPECT_THAT(trained, Exits(0, kUsedThePin));
  EXPECT_THAT(trained, Exits(0, "--nnodes=3 --node-rank=1 "));
  const std::string uid = Kubectl({"get", "job/train", "-o=jsonpath={.metadata.uid}"});
  EXPECT_THAT(trained.err, testing::HasSubstr(R"("job":"train-)" + uid));
  if (GetParam() == "direct") {
    EXPECT_THAT(vault_->AuditedRequests(), ElementsAre("update auth/kubernetes/login", kRead));
  } else {
    EXPECT_THAT(vault_->AuditedRequests(), ElementsAre(kRead));
  }

  fs::copy(pod->Volume("plugin"), unpinned->Volume("plugin"), fs::copy_options::recursive);
  EXPECT_THAT(Train(*unpinned), Exits(1, "the output of `nccl-vault pin`"));
  const Finished emptied = Train(*pod, {{"NCCL_ENV_VAULT_PINNED", ""}});
  EXPECT_THAT(emptied.err, testing::HasSubstr("NCCL_ENV_VAULT_PATH has an empty path"));
  EXPECT_EQ(emptied.out, "");
  EXPECT_THAT(Train(*unpinned, {{"NCCL_ENV_PLUGIN", "none"}}), Exits(0, "127.0.0.1:34567"));
  fs::remove(pod->Volume("plugin") + "/lib/libnccl-env-vault.so");
  EXPECT_THAT(Train(*pod), Exits(1, "libnccl-env-vault.so"));
  ExpectOthersRefused();
}

INSTANTIATE_TEST_SUITE_P(Overlay, RealManifests, testing::Values("direct", "injector"),
                         [](const auto& overlay) { return overlay.param; });

}  // namespace test_support::kubernetes
