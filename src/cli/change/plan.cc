#include "cli/change/plan.h"

#include "base/printable.h"
#include "base/text.h"
#include "cli/console.h"

namespace env_vault {

Result<Proposal> Proposal::Read(const std::string& file) {
  const std::string title = Printable(Input::NameOf(file));
  FileResult<Input> input = Input::Read(file);
  Result<Payload> entries = input.ok() ? WithoutSettings(input->all) : input.error().AsError();
  if (entries.ok()) return Proposal{title, std::move(*input), std::move(*entries)};
  return Error{entries.error().kind, Concat("cannot use ", title, ": ", entries.error().message)};
}

Plan Plan::For(const Version& stored, const Proposal& proposal, bool prune) {
  Plan plan{ToJson(proposal.entries)};
  for (const Json& entry : stored.entries.children) {
    if (prune || proposal.entries.Find(entry.name) != nullptr) continue;
    plan.entries.Add(entry, entry.name);
    plan.kept.push_back(entry.name);
  }
  if (!plan.kept.empty())
    Say(Concat("keeps what ", proposal.title,
               " lacks, unless given --prune: ", Printable(Join(plan.kept, ", "), 1 << 16)));
  return plan;
}

Result<Payload> Plan::AsPayload() const {
  const Status fits = CheckSizeOnceStored(entries);
  Result<Payload> payload = fits.ok() ? ReadPayload(entries) : fits.error();
  if (payload.ok()) return payload;
  return Error{ErrorKind::kPayload,
               Concat("jobs would reject the secret: ", payload.error().message,
                      kept.empty() ? "" : "; the file or --prune can replace what is kept")};
}

}  // namespace env_vault
