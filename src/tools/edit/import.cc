#include <algorithm>

#include "base/console.h"
#include "base/printable.h"
#include "base/text.h"
#include "secret/condition.h"
#include "tools/commands.h"
#include "tools/edit/import/conf_writer.h"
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
  std::vector<std::string_view> others;
  for (const auto& [name, value] : environment) {
    if (!(IsKnownTuning(name) || HasNcclPrefix(name)) || !IsVariableName(name)) {
      others.push_back(name);
    } else if (BelongsToOneRun(name, value) || name == "NCCL_COMM_ID") {
      // A file may mean to set that one, as a job's own secret does.
      per_run.push_back(name);
    } else if (const Status added = payload.Add(name, value); !added.ok()) {
      return added.error();
    }
  }
  SayLeftOut(per_run, "they belong to one run");
  SayLeftOut(others, "nothing in a GPU job is known to read them");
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

Result<WipedText> AsConfFile(const Payload& payload) {
  for (const auto& [name, value] : payload.entries()) {
    if (!FitsConfFile(name, value.view()))
      return BadSetting(
          Concat("entry ", Quoted(name), " does not fit a line of a conf file; use --format json"));
  }
  return FormatConfFile(payload);
}

Status PrintAsSecret(const Result<Payload>& all, bool as_conf) {
  const Result<Payload> payload = all.ok() ? WithoutSettings(*all) : all.error();
  RETURN_IF_ERROR(payload);
  RETURN_IF_ERROR(CheckSizeOnceStored(ToJson(*payload)));
  if (!as_conf) return Print(ToJson(*payload));
  const Result<WipedText> text = AsConfFile(*payload);
  return text.ok() ? Print(text->view()) : text.error();
}

}  // namespace

Status RunImport(const std::optional<std::string>& file, bool as_conf) {
  const Status printed = PrintAsSecret(file ? ReadEntries(*file) : ReadEnvironment(), as_conf);
  if (printed.ok()) return Ok();
  const std::string origin = !file ? "the environment" : *file == "-" ? "stdin" : Quoted(*file);
  return Error{printed.error().kind,
               Concat("cannot import ", origin, ": ", printed.error().message)};
}

}  // namespace env_vault
