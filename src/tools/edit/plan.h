#pragma once

#include <string>
#include <vector>

#include "tools/commands.h"
#include "tools/edit/import/input.h"
#include "tools/edit/stored_secret.h"

namespace env_vault {

// The file that `diff` or `apply` was given.
struct Proposal {
  static Result<Proposal> Read(const std::string& file);

  std::string title;  // Printable.
  Input input;
  Payload entries;  // The entries that may go into a secret.
};

// What the secret would become.
struct Plan {
  // Keeps entries of the newest live version, and names them on stderr.
  static Result<Plan> For(StoredSecret& secret, const Proposal& proposal,
                          const ChangeOptions& options);

  // Applies the payload rules.
  Result<Payload> AsPayload() const;

  // Fails if an entry is undecided.
  Status CheckDecided(const Proposal& proposal) const;

  Json entries;
  std::vector<std::string> kept;  // The secret's entries that the file lacks.
  // The kept tuning entries, if neither --prune nor --keep was given.
  std::vector<std::string> undecided;
};

}  // namespace env_vault
