#include "tools/edit/import/input.h"

#include <algorithm>

#include "base/console.h"
#include "base/file.h"
#include "settings/settings.h"
#include "tools/edit/import/one_run.h"

namespace env_vault {
namespace {

// Unlike ReadFile this takes a pipe, as in `import <(command)`.
Result<WipedText> ReadBytes(const std::string& file) {
  if (file == "-") return ReadToEnd(STDIN_FILENO, kMaxImportBytes);
  const FileDescriptor input(open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  return input.valid() ? ReadToEnd(input.get(), kMaxImportBytes) : LastSystemError();
}

bool MayBeStored(std::string_view entry_name) {
  const std::string_view name = entry_name.substr(0, entry_name.find('@'));
  return !IsSettingName(name) || name == kLockListName;
}

}  // namespace

FileResult<Input> Input::Read(const std::string& file) {
  const Result<WipedText> bytes = ReadBytes(file);
  if (!bytes.ok()) return FileError{bytes.error().message};
  Origins origins;
  FileResult<Payload> all = ImportSettings(bytes->view(), file == "-" ? "" : file, &origins);
  RETURN_IF_ERROR(all);
  return Input{std::move(*all), std::move(origins)};
}

std::vector<Finding> Input::Examine(const Linter& linter, const Entry& entry) const {
  std::vector<Finding> findings = linter.Examine(entry);
  const auto origin = origins.find(entry.name);
  if (origin == origins.end() || !MayBeStored(entry.name)) return findings;
  std::string why;
  if (origin->second.is_unexported) {
    why = "is never exported, so it is the profile's own; export it, or remove it";
  } else if (BelongsToOneRun(entry.name, entry.value.view()) &&
             std::ranges::count(findings, "bad-value", &Finding::code) == 0) {
    why = "belongs to one run or image, but every job would get it; remove it";
  }
  return why.empty() ? findings : std::vector<Finding>{{"not-a-setting", entry.name, why}};
}

// An nccl.conf may hold VAULT_TOKEN, which every reader of the secret would then get.
Result<Payload> WithoutSettings(const Payload& all) {
  Payload kept;
  std::vector<std::string_view> left_out;
  for (const Entry& entry : all.entries()) {
    if (!MayBeStored(entry.name)) {
      left_out.push_back(entry.name);
    } else if (const Status added = kept.Add(entry.name, entry.value.view()); !added.ok()) {
      return added.error();
    }
  }
  if (kept.entries().empty()) {
    return Error{ErrorKind::kPayload,
                 "it holds only the plugin's own settings, which a secret never changes"};
  }
  SayLeftOut(left_out, kSettingsStayOut);
  return kept;
}

// Vault sends < > & and the Unicode line separators as six bytes each, and the limit is on that.
Status CheckSizeOnceStored(const Json& object) {
  const WipedText json = CompactJson(object);
  size_t size = json.size();
  for (const std::string_view escaped : {"<", ">", "&", "\u2028", "\u2029"}) {
    for (size_t at = 0; (at = json.view().find(escaped, at)) != std::string_view::npos; ++at) {
      size += 6 - escaped.size();
    }
  }
  return CheckPayloadSize(size);
}

}  // namespace env_vault
