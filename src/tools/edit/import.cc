#include <algorithm>

#include "base/console.h"
#include "base/printable.h"
#include "base/text.h"
#include "secret/condition.h"
#include "tools/commands.h"
#include "tools/edit/import/input.h"
#include "tools/edit/import/one_run.h"
#include "tools/edit/lint/linter.h"

namespace env_vault {
namespace {

Result<Payload> UnlessEmpty(Payload payload) {
  if (!payload.entries().empty()) return payload;
  return Error{ErrorKind::kPayload, "it holds no settings, and storing it would empty the secret"};
}

Result<Payload> ReadEnvironment() {
  const Environment environment = CopyProcessEnvironment();
  Payload payload;
  std::vector<std::string_view> per_run;
  size_t others = 0;
  for (const auto& [name, value] : environment) {
    if (!(IsKnownTuning(name) || HasNcclPrefix(name)) || !IsVariableName(name)) {
      ++others;
    } else if (BelongsToOneRun(name, value) || name == "NCCL_COMM_ID") {
      // A file may mean to set that one, as a job's own secret does.
      per_run.push_back(name);
    } else if (const Status added = payload.Add(name, value); !added.ok()) {
      return added.error();
    }
  }
  SayLeftOut(per_run, "they belong to one run");
  Say(Concat("passed over ", others,
             " other variables, which nothing in a GPU job is known to read"));
  return UnlessEmpty(std::move(payload));
}

Result<Payload> ReadEntries(const std::string& file) {
  const FileResult<Input> input = Input::Read(file);
  if (!input.ok()) return input.error().AsError();
  Payload payload;
  std::vector<std::string_view> per_run;
  std::vector<std::string_view> unexported;
  for (const auto& [name, value] : input->all.entries()) {
    const bool is_malformed = !IsVariableName(SplitEntryName(name).plain);
    if (const Problem unfilled = UnfilledTemplate(name, value.view()); unfilled || is_malformed) {
      return Error{ErrorKind::kPayload,
                   Concat("entry ", Quoted(name), " ",
                          is_malformed ? "has no condition after its @; write NAME@fact:pattern"
                                       : unfilled->message)};
    }
    if (input->origins.at(name).is_unexported) {
      unexported.push_back(name);
    } else if (BelongsToOneRun(name, value.view())) {
      per_run.push_back(name);
    } else if (const Status added = payload.Add(name, value.view()); !added.ok()) {
      return added.error();
    }
  }
  SayLeftOut(unexported, "the profile never exports them");
  SayLeftOut(per_run, "they belong to one run");
  return UnlessEmpty(std::move(payload));
}

Status PrintAsSecret(const Result<Payload>& all, const std::string& origin) {
  const Result<Payload> payload = all.ok() ? WithoutSettings(*all) : all.error();
  const Status fits = payload.ok() ? CheckSizeOnceStored(ToJson(*payload)) : payload.error();
  if (fits.ok()) return Print(ToJson(*payload));
  return Error{fits.error().kind, Concat("cannot import ", origin, ": ", fits.error().message)};
}

}  // namespace

Status RunImport(const std::string& file) {
  return PrintAsSecret(ReadEntries(file), file == "-" ? "stdin" : Quoted(file));
}

Status RunImportEnvironment() { return PrintAsSecret(ReadEnvironment(), "the environment"); }

}  // namespace env_vault
