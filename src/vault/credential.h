#pragma once

#include <optional>
#include <string>

#include "base/clock.h"
#include "base/progress.h"
#include "base/result.h"
#include "base/wiping.h"

namespace env_vault {

// What proves to Vault who we are: a token, or the JWT or secret id for a login.
struct Credential {
  WipedText text;      // Printable ASCII; empty if there is none, as behind an Agent.
  std::string origin;  // The setting or the file that gave it, for messages.
};

Result<Credential> CheckCredential(std::string_view text, std::string origin);

// Gives nothing if the file is missing, and a credential with no text if it is empty.
Result<std::optional<Credential>> ReadCredentialFile(const std::string& path,
                                                     const std::string& origin);

// Waits while the file is missing or empty, since an Agent writes its sink some time after it
// starts.
Result<Credential> AwaitCredentialFile(const std::string& path, const std::string& origin,
                                       const Deadline& deadline, Tracker& tracker);

// Gives the origin of a credential in the file that `setting` names.
std::string DescribeCredentialFile(std::string_view setting, const std::string& path);

}  // namespace env_vault
