#include "base/console.h"
#include "base/printable.h"
#include "base/text.h"
#include "tools/commands.h"
#include "tools/edit/import/input.h"
#include "tools/edit/lint/linter.h"

namespace env_vault {
namespace {

struct Located {
  std::string file;
  size_t line;  // 0 for the file as a whole.
  Finding finding;
};

Located BadFile(const std::string& file, const FileError& error) {
  return {Input::NameOf(file),
          error.line,
          {error.is_wrapped_tail ? "not-a-setting" : "bad-file", "", error.problem}};
}

void LintFile(const std::string& file, const Audience& audience, const LintOptions& options,
              std::vector<Located>& all) {
  const FileResult<Input> input = Input::Read(file);
  if (!input.ok()) return all.push_back(BadFile(file, input.error()));
  const Result<Payload> stored = WithoutSettings(input->all);
  const Status fits = stored.ok() ? CheckSizeOnceStored(ToJson(*stored)) : stored.error();
  if (!fits.ok()) all.push_back(BadFile(file, {fits.error().message}));
  const Linter linter(input->all, audience);
  for (const Entry& entry : input->all.entries()) {
    std::vector<Finding> findings = input->Examine(linter, entry);
    DropIgnored(options.ignored, findings);
    for (const Finding& finding : findings)
      all.push_back({Input::NameOf(file), input->origins.at(entry.name).line, finding});
  }
}

Status PrintFindings(const std::vector<Located>& all, bool as_json) {
  Json list = Json::Array();
  std::string text;
  for (const auto& [file, line, finding] : all) {
    text += Concat(Printable(file, SIZE_MAX), line == 0 ? "" : Concat(":", line), ": ",
                   Trim(Describe(finding)), "\n");
    list.Add(Json::Object({{"file", AsJsonString(file)},
                           {"line", line == 0 ? Json() : Json::Number(static_cast<int64_t>(line))},
                           {"code", Json::String(finding.code)},
                           {"name", Json::String(finding.name)},
                           {"message", Json::String(finding.message)}}));
  }
  return as_json ? Print(Json::Object({{"ok", Json::Boolean(all.empty())}, {"findings", list}}))
                 : Print(text);
}

}  // namespace

Status RunLint(const std::string& library_name, const LintOptions& options) {
  const Result<JobLibrary> library = IdentifyLibrary(library_name);
  RETURN_IF_ERROR(library);
  const Audience audience = Audience::Of(*library);
  std::vector<Located> all;
  for (const std::string& file : options.files) LintFile(file, audience, options, all);
  Status printed = PrintFindings(all, options.json);
  if (!printed.ok() || all.empty()) return printed;
  return Error{ErrorKind::kPayload,
               Concat("lint has ", all.size(), all.size() == 1 ? " finding" : " findings")};
}

}  // namespace env_vault
