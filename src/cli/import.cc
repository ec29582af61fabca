#include "base/file.h"
#include "base/printable.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/import/settings_file.h"
#include "settings/settings.h"
#include "snapshot/condition.h"

namespace env_vault {
namespace {

// Unlike ReadFile this takes a pipe, as in `import <(command)`.
Result<WipedText> ReadInput(const std::string& file) {
  if (file == "-") return ReadToEnd(STDIN_FILENO, kMaxImportBytes);
  const FileDescriptor input(open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  return input.valid() ? ReadToEnd(input.get(), kMaxImportBytes) : LastSystemError();
}

// Vault sends < > & and the Unicode line separators as six bytes each, and the limit is on that.
size_t SizeAsVaultSendsIt(std::string_view compact_json) {
  size_t size = compact_json.size();
  for (const std::string_view escaped : {"<", ">", "&", "\u2028", "\u2029"}) {
    for (size_t at = 0; (at = compact_json.find(escaped, at)) != std::string_view::npos; ++at) {
      size += 6 - escaped.size();
    }
  }
  return size;
}

// An nccl.conf may hold VAULT_TOKEN, which every reader of the secret would then get.
Result<Payload> WithoutSettings(const Payload& all) {
  Payload kept;
  std::vector<std::string_view> left_out;
  for (const Entry& entry : all.entries()) {
    const std::string_view name = SplitEntryName(entry.name).plain;
    if (IsSettingName(name) && name != kLockListName) {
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

Result<WipedText> Convert(const std::string& file) {
  const Result<WipedText> bytes = ReadInput(file);
  if (!bytes.ok()) return bytes.error();
  const Result<Payload> all = ImportSettings(bytes->view(), file == "-" ? "" : file);
  const Result<Payload> payload = all.ok() ? WithoutSettings(*all) : all.error();
  if (!payload.ok()) return payload.error();
  const Json json = ToJson(*payload);
  const Status size = CheckPayloadSize(SizeAsVaultSendsIt(CompactJson(json).view()));
  if (!size.ok()) return size.error();
  return IndentedJson(json);
}

}  // namespace

Status RunImport(const std::string& file) {
  const Result<WipedText> json = Convert(file);
  if (json.ok()) return Print(json->view());
  return Error{json.error().kind, Concat("cannot import ", file == "-" ? "stdin" : Quoted(file),
                                         ": ", json.error().message)};
}

}  // namespace env_vault
