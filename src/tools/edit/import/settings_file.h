#pragma once

#include <map>
#include <string>
#include <string_view>

#include "secret/payload.h"
#include "tools/edit/import/file_error.h"

namespace env_vault {

inline constexpr size_t kMaxImportBytes = 4 << 20;

// Where and how a file gives an entry.
struct Origin {
  size_t line;                 // The first, if there are several.
  bool is_unexported = false;  // A shell profile's own variable, which no program would see.
};
using Origins = std::map<std::string, Origin>;

// Reads nccl.conf, a shell profile, a .env file, a flat JSON object, or the output of
// `vault kv get -format=json`. Nothing is run.
//
// `file_name` is a hint only, and is empty for stdin: it can decide whether a line is rejected, but
// never changes a value. Errors never quote a value.
FileResult<Payload> ImportSettings(std::string_view bytes, std::string_view file_name,
                                   Origins* origins = nullptr);

// Reads a flat object, by itself or within the reply to a read of KV version 1 or 2. A name is a
// variable's up to any @.
FileResult<Payload> ReadJsonFile(std::string_view text, Origins& origins);

// Reads NAME=value lines. It follows a shell's rules if the text or the file's name shows a shell
// profile, and otherwise those of nccl.conf and .env files.
FileResult<Payload> ReadLineFile(std::string_view text, std::string_view file_name,
                                 Origins& origins);

}  // namespace env_vault
