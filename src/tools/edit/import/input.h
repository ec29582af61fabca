#pragma once

#include <string>

#include "base/result.h"
#include "tools/edit/import/settings_file.h"
#include "tools/edit/lint/linter.h"

namespace env_vault {

// A command's FILE, as it was read.
struct Input {
  // `file` may be a pipe, or - for stdin. An error does not name it.
  static FileResult<Input> Read(const std::string& file);

  static std::string NameOf(const std::string& file) { return file == "-" ? "stdin" : file; }

  // Gives the linter's findings about one of its entries, or what only the file can show.
  std::vector<Finding> Examine(const Linter& linter, const Entry& entry) const;

  Payload all;
  Origins origins;
};

// Gives the entries that may go into a secret, and names the plugin's own settings, which may not.
Result<Payload> WithoutSettings(const Payload& all);

// Holds a secret's object to the limit on its size, as Vault would send it.
Status CheckSizeOnceStored(const Json& object);

}  // namespace env_vault
