#include "base/console.h"
#include "base/text.h"
#include "tools/commands.h"
#include "tools/edit/difference.h"
#include "tools/edit/plan.h"

namespace env_vault {

Status RunDiff(const Job& job, const ChangeOptions& options, bool& differs) {
  const Result<Proposal> proposal = Proposal::Read(options.file);
  RETURN_IF_ERROR(proposal);
  return StoredSecret::Open(job, options.path, [&](StoredSecret& secret) -> Status {
    const Version& stored = secret.newest();
    const Result<Plan> plan = Plan::For(secret, *proposal, options);
    RETURN_IF_ERROR(plan);
    if (const Result<Payload> payload = plan->AsPayload(); !payload.ok())
      SayProgress(payload.error().message, true);
    const std::vector<Change> changes = Compare(stored.entries, plan->entries);
    const Status decided = plan->CheckDecided(*proposal);
    if (!decided.ok()) Say(decided.error().message);
    differs = !changes.empty() || !decided.ok();
    if (!differs) Say(secret.Describe(stored) + " would not change");
    if (!options.json)
      return Print(
          ChangesAsText(changes, secret.Describe(stored), proposal->title, options.reveal));
    return Print(Json::Object({{"path", AsJsonString(secret.path())},
                               {"version", Json::Number(stored.number)},
                               {"changes", ChangesAsJson(changes, options.reveal)},
                               {"kept", StringsAsJson(plan->kept)},
                               {"undecided", StringsAsJson(plan->undecided)}}));
  });
}

}  // namespace env_vault
