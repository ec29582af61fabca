#pragma once

#include "secret/payload.h"

// Entries as a file that a person can edit, and that reads back as the same entries.
namespace env_vault {

bool FitsConfFile(std::string_view entry_name, std::string_view value);

// Each entry must fit.
WipedText FormatConfFile(const Payload& payload);

}  // namespace env_vault
