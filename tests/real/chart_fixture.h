// The chart meets a real API server, with no root and so no running pod. The files of pods/ are
// written as each controller makes its pods. tests/clusters/kubernetes.sh runs real ones.
#pragma once

#include "real/configure_fixture.h"

namespace test_support::kubernetes {

inline constexpr char kChart[] = SOURCE_DIR "/deploy/kubernetes/chart";
inline constexpr char kLauncher[] = R"("/.nccl-vault/bin/nccl-vault","exec","--plugin","--")";
// Of a pod's spec, it gives what is left without our parts.
inline constexpr char kWithoutOurs[] = R"jq(.spec | walk(if type != "array" then .
    elif .[0] == "/.nccl-vault/bin/nccl-vault" then .[4:]
    else map(select(.name? // "" | test("^(nccl-vault|NCCL_ENV_)") | not)) end)
  | walk(if type == "object" then with_entries(select(.value != [])) else . end))jq";
inline constexpr char kChosen[] =
    R"([.spec | (.initContainers // [])[], .containers[] | select(any(.env[]?; .name == "NCCL_ENV_VAULT_STAGE")).name])";

inline std::string Jq(const std::string& filter, const std::string& json) {
  const Finished run = RunProcess({"jq", "-cjS", filter}, {}, json);
  if (run.status != 0) throw std::runtime_error(run.err + json);
  return run.out;
}

class RealChart : public ConfiguredVault {
 protected:
  void SetUp() override {
    REQUIRE_PEER(kVaultPeer);
    REQUIRE_PEER(kKubernetesPeer);
    cluster_ = std::make_unique<RealKubernetes>();
    cluster_->CreateServiceAccount("training", "default");
    // The token's volume would have a random name.
    Kubectl({"patch", "serviceaccount/default", R"(-p={"automountServiceAccountToken":false})"});
    job_ = Pod("job");
  }

  Finished Helm(const std::string& image, const std::vector<std::string>& more = {}) const {
    std::vector<std::string> arguments = {
        "upgrade", "--install", "nccl-env-vault", kChart,
        "--set=vault.address=https://vault.example:8200,image=" + image};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return cluster_->Helm(arguments);
  }

  // Returns once the API server goes by it.
  void Install(const std::string& image = "image:1",
               const std::vector<std::string>& more = {}) const {
    ASSERT_THAT(Helm(image, more), Exits(0, "deployed"));
    ASSERT_TRUE(WaitUntil([&] {
      return Contains(Submit(job_).out, image.c_str()) &&
             Contains(Submit(Annotated(job_, "paths", "a")).err, "their spelling");
    })) << Submit(job_).err;
  }

  // An empty value removes the annotation.
  void AnnotateNamespace(const std::string& path) const {
    const std::string key = "nccl-env-vault/path";
    Kubectl(
        {"annotate", "--overwrite", "namespace/training", key + (path.empty() ? "-" : "=" + path)});
    ASSERT_TRUE(WaitUntil([&] { return NamespacePathOf(Admit(job_)) == path; }));
  }

  static std::string NamespacePathOf(const std::string& pod) {
    return Jq(R"(.metadata.annotations["nccl-env-vault/namespace-path"] // "")", pod);
  }

  static std::string WithLimits(const std::string& pod, const std::string& limits) {
    return Jq(".spec.containers[0].resources = {limits: " + limits + "}", pod);
  }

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

  // A warning counts as a failure, but the object is printed all the same.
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

  // Gives the warning with which the object is admitted.
  std::string WarningFor(const std::string& object) const {
    const Finished run = Submit(object);
    EXPECT_THAT(run.out, testing::HasSubstr("metadata")) << run.err;
    return run.err;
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

  std::unique_ptr<RealKubernetes> cluster_;
  std::string job_;
};

}  // namespace test_support::kubernetes
