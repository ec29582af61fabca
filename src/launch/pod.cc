#include "launch/pod.h"

#include "base/text.h"

namespace env_vault {
namespace {

// The labels by which a controller names a job of several pods. One that makes Jobs or StatefulSets
// comes before those.
struct Controller {
  std::string_view name;
  std::string_view run;  // What tells apart jobs of one name.
};
constexpr Controller kControllers[] = {
    {"jobset.sigs.k8s.io/jobset-name", "jobset.sigs.k8s.io/jobset-uid"},
    {"training.kubeflow.org/job-name"},
    {"ray.io/cluster"},
    {"leaderworkerset.sigs.k8s.io/name", "leaderworkerset.sigs.k8s.io/group-index"},
    {"volcano.sh/job-name"},
    {"kueue.x-k8s.io/pod-group-name"},
    {"scheduling.k8s.io/group-name"},
    {"scheduling.x-k8s.io/pod-group"}};

}  // namespace

Pod Pod::From(std::string_view fields) {
  const std::string lines = Concat("\n", fields);
  const auto field = [&](std::string_view key) {
    return Trim(RestOfLineAfter(Concat("\n", key, "="), lines), "\"");
  };
  const auto name_of = [&](const Controller& controller) {
    const std::string_view run = field(controller.run);
    return Concat(field(controller.name), run.empty() ? "" : "-", run);
  };
  for (const Controller& controller : kControllers) {
    if (!field(controller.name).empty()) return {name_of(controller), true};
  }
  if (const std::string_view own = field("statefulset.kubernetes.io/pod-name"); !own.empty())
    return {std::string(own.substr(0, own.rfind('-'))), true};
  // A Job's pods do not say how many they are, but those that work together have an index.
  return {name_of({"job-name", "controller-uid"}),
          !field("batch.kubernetes.io/job-completion-index").empty()};
}

}  // namespace env_vault
