#pragma once

#include <map>
#include <string>
#include <string_view>

#include "cli/import/file_error.h"
#include "snapshot/payload.h"

namespace env_vault {

inline constexpr size_t kMaxImportBytes = 4 << 20;

// This has the line on which each entry's name first stands.
using EntryLines = std::map<std::string, size_t>;

// Reads nccl.conf, a shell profile, a .env file, a flat JSON object, or the output of
// `vault kv get -format=json`. Nothing is run.
//
// `file_name` is a hint only, and is empty for stdin: it can decide whether a line is rejected, but
// never changes a value. Errors never quote a value.
FileResult<Payload> ImportSettings(std::string_view bytes, std::string_view file_name,
                                   EntryLines* lines = nullptr);

// Reads a flat object, by itself or within the reply to a read of KV version 1 or 2. A name is a
// variable's up to any @.
FileResult<Payload> ReadJsonFile(std::string_view text, EntryLines& lines);

// Reads NAME=value lines. It follows a shell's rules if the text or the file's name shows a shell
// profile, and otherwise those of nccl.conf and .env files.
FileResult<Payload> ReadLineFile(std::string_view text, std::string_view file_name,
                                 EntryLines& lines);

}  // namespace env_vault
