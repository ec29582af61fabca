// What the chart does to a workload. The operators' kinds are defined here with no schema, and no
// operator runs.
#include "real/chart_fixture.h"

namespace test_support::kubernetes {

struct Kind {
  std::string name;
  std::string api;
  std::string spec;  // For jq, with $t as a pod template.
  int templates;
  bool is_stamped;
};

std::vector<Kind> Kinds() {
  const std::string selector =
      R"(selector: {matchLabels: {a: "b"}}, template: ($t | .metadata.labels.a = "b" | del(.spec.restartPolicy)))";
  return {{"Job", "batch/v1", "{template: $t}", 1, true},
          {"JobSet", "jobset.x-k8s.io/v1alpha2",
           "{replicatedJobs: [{template: {spec: {template: ($t, $t)}}}]}", 2, true},
          {"PyTorchJob", "kubeflow.org/v1",
           "{pytorchReplicaSpecs: {Master: {template: $t}, Worker: {template: $t}}}", 2, true},
          {"MPIJob", "kubeflow.org/v2beta1",
           "{mpiReplicaSpecs: {Launcher: {template: $t}, Worker: {template: $t}}}", 2, true},
          {"RayCluster", "ray.io/v1",
           "{headGroupSpec: {template: $t}, workerGroupSpecs: [{template: ($t, $t)}]}", 3, true},
          {"Deployment", "apps/v1", "{" + selector + "}", 1, false},
          {"StatefulSet", "apps/v1", "{" + selector + "}", 1, false},
          {"LeaderWorkerSet", "leaderworkerset.x-k8s.io/v1",
           "{leaderWorkerTemplate: {workerTemplate: $t}}", 1, false},
          {"CronJob", "batch/v1", R"({schedule: "0 0 * * *", jobTemplate: {spec: {template: $t}}})",
           1, false}};
}

class RealWorkloads : public RealChart {
 protected:
  void SetUp() override {
    RealChart::SetUp();
    if (IsSkipped()) return;
    for (const Kind& kind : Kinds()) {
      if (!Contains(kind.api, ".")) continue;
      cluster_->Apply(
          Jq(R"((.api / "/") as [$group, $version] | (.kind | ascii_downcase + "s") as $plural |
          {apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition",
           metadata: {name: ($plural + "." + $group)},
           spec: {$group, scope: "Namespaced", names: {kind, $plural}, versions: [{name: $version,
             served: true, storage: true,
             schema: {openAPIV3Schema: {type: "object", "x-kubernetes-preserve-unknown-fields": true}}}]}})",
             mock_vault::JsonObject({{"kind", kind.name}, {"api", kind.api}})));
    }
    Kubectl({"wait", "--for=condition=Established", "crd", "--all"});
    Install();
  }

  // Its templates are made from the pod by the filter `pod_template`.
  std::string Workload(const Kind& kind, const std::string& name,
                       const std::string& pod_template = "{spec}") const {
    return Jq("(" + pod_template + ") as $t | " +
                  mock_vault::JsonObject({{"apiVersion", kind.api}, {"kind", kind.name}}) +
                  " + {metadata: {name: \"" + name + "\"}, spec: " + kind.spec + "}",
              job_);
  }

  std::string Apply(const std::string& workload, bool is_server_side) const {
    return Kubectl({"apply", "--filename=-", "-o=json",
                    is_server_side ? "--server-side" : "--server-side=false"},
                   workload);
  }

  // The API server learns the kinds' schemas a little later than the policy.
  void AwaitStamps(const std::string& path) const {
    AnnotateNamespace(path);
    for (const Kind& kind : Kinds()) {
      ASSERT_TRUE(WaitUntil([&] {
        return !kind.is_stamped || Contains(Submit(Workload(kind, "probe")).out, path.c_str());
      })) << kind.name
          << Submit(Workload(kind, "probe")).err;
    }
  }

  static std::string Stamps(const std::string& workload) {
    return Jq(R"(.spec | .. | .["nccl-env-vault/namespace-path"]? // empty)", workload);
  }

  static std::string Repeated(const std::string& path, const Kind& kind) {
    std::string all;
    for (int at = 0; kind.is_stamped && at < kind.templates; ++at) all += path;
    return all;
  }
};

TEST_F(RealWorkloads, AJobKeepsItsStampThroughAMoveAndEitherWayToApplyItAgain) {
  const std::string first = "secret/nccl@1";
  const std::string second = "secret/nccl@2";
  AwaitStamps(first);
  std::vector<std::string> created;
  for (const Kind& kind : Kinds()) {
    for (const bool is_server_side : {false, true}) {
      created.push_back(
          Apply(Workload(kind, is_server_side ? "server" : "client"), is_server_side));
      EXPECT_EQ(Stamps(created.back()), Repeated(first, kind)) << kind.name;
    }
  }
  AnnotateNamespace(second);
  auto before = created.begin();
  for (const Kind& kind : Kinds()) {
    for (const bool is_server_side : {false, true}) {
      const std::string again =
          Apply(Workload(kind, is_server_side ? "server" : "client"), is_server_side);
      EXPECT_EQ(Jq("[.spec, .metadata.generation]", again),
                Jq("[.spec, .metadata.generation]", *before++))
          << kind.name << " " << is_server_side;
    }
    EXPECT_EQ(Stamps(Admit(Workload(kind, "new"))), Repeated(second, kind)) << kind.name;
  }
  EXPECT_EQ(NamespacePathOf(Admit(Annotated(Unannotated(job_), "namespace-path", first))), first);
}

TEST_F(RealWorkloads, AChildHasItsParentsStampOrNone) {
  const Kind job = Kinds().front();
  const std::string older = Workload(job, "older");
  Apply(older, false);
  AwaitStamps("secret/nccl@2");
  EXPECT_EQ(Stamps(Apply(Jq(R"(.metadata.labels.a = "b")", older), false)), "");
  const auto child_of = [&](const std::string& kind, const std::string& pod_template) {
    return Stamps(Admit(
        Jq(R"(.metadata.ownerReferences = [{apiVersion: "a/v1", name: "a", uid: "1", kind: ")" +
               kind + "\"}]",
           Workload(job, "child", pod_template))));
  };
  EXPECT_EQ(
      child_of(
          "JobSet",
          R"({spec, metadata: {annotations: {"nccl-env-vault/namespace-path": "secret/nccl@1"}}})"),
      "secret/nccl@1");
  EXPECT_EQ(child_of("JobSet", "{spec}"), "");
  EXPECT_EQ(child_of("CronJob", "{spec}"), "secret/nccl@2");
}

TEST_F(RealWorkloads, OneThatAsksInVainIsWarnedOf) {
  const std::string asking =
      R"({spec, metadata: {annotations: {"nccl-env-vault/path": "secret/nccl"}}})";
  for (const Kind& kind : Kinds()) {
    const std::string misplaced = Annotated(Workload(kind, "a"), "path", "secret/nccl");
    ASSERT_TRUE(WaitUntil([&] {
      return Contains(Submit(misplaced).err, "workload's own metadata");
    })) << kind.name;
    EXPECT_THAT(WarningFor(Workload(kind, "a", asking + " | del(.spec.containers[0].resources)")),
                testing::HasSubstr("no container asks for a GPU"));
    EXPECT_EQ(WarningFor(Workload(kind, "a", asking)), "") << kind.name;
  }
}

}  // namespace test_support::kubernetes
