#include "tools/edit/import/settings_file.h"

#include "base/text.h"
#include "base/unicode.h"
#include "tools/edit/import/other_formats.h"

namespace env_vault {

FileResult<Payload> ImportSettings(std::string_view bytes, std::string_view file_name,
                                   Origins* origins) {
  if (bytes.size() > kMaxImportBytes) {
    return FileError{Concat("the file is larger than ", kMaxImportBytes,
                            " bytes; check that it is the settings file")};
  }
  const WipedText decoded = DecodeText(bytes);
  std::string_view text = decoded.view();
  if (text.find('\0') != std::string_view::npos) {
    return FileError{"the file is binary, not text; save it as UTF-8"};
  }
  if (text.ends_with('\x1a')) text.remove_suffix(1);  // Windows' `copy` ends a file with it.

  // A bracket may also start a [section].
  const bool is_json =
      Trim(text).starts_with('{') || (Trim(text).starts_with('[') && ParseJson(text).ok());
  Origins found;
  FileResult<Payload> payload =
      is_json ? ReadJsonFile(text, found) : ReadLineFile(text, file_name, found);
  if (origins != nullptr) *origins = std::move(found);
  if (!payload.ok() && !is_json) return WithWayToEvaluate(payload.error(), text);
  if (payload.ok() && payload->entries().empty()) {
    return FileError{"the file holds no settings, and storing it would empty the secret"};
  }
  return payload;
}

}  // namespace env_vault
