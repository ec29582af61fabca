#include "import/import.h"

#include "base/text.h"
#include "base/unicode.h"
#include "import/json_file.h"
#include "import/line_file.h"

namespace env_vault {
namespace {

Secret DecodeSettingsFile(std::string_view bytes) {
  // Every format starts with an ASCII character, so its zero byte gives away unmarked UTF-16.
  if (bytes.size() < 2 || (bytes[0] == '\0') == (bytes[1] == '\0')) return DecodeText(bytes);
  return DecodeText(Secret(bytes[0] == '\0' ? "\xfe\xff" : "\xff\xfe").Append(bytes).view());
}

}  // namespace

Result<Payload> ImportSettings(std::string_view bytes, std::string_view file_name) {
  if (bytes.size() > kMaxImportBytes) {
    return Error{ErrorKind::kPayload, Concat("the file is larger than ", kMaxImportBytes,
                                             " bytes; check that it is the settings file")};
  }
  const Secret decoded = DecodeSettingsFile(bytes);
  std::string_view text = decoded.view();
  if (text.find('\0') != std::string_view::npos) {
    return Error{ErrorKind::kPayload, "the file is binary, not text; save it as UTF-8"};
  }
  if (text.ends_with('\x1a')) text.remove_suffix(1);  // The end-of-file mark of Windows' `copy`.

  Result<Payload> payload =
      LooksLikeJson(text) ? ReadJsonFile(text) : ReadLineFile(text, file_name);
  if (payload.ok() && payload->entries().empty()) {
    return Error{ErrorKind::kPayload,
                 "the file holds no settings, and storing it would empty the secret"};
  }
  return payload;
}

}  // namespace env_vault
