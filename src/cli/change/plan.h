#pragma once

#include <string>
#include <vector>

#include "cli/change/stored_secret.h"
#include "cli/commands.h"
#include "cli/import/input.h"

namespace env_vault {

// This is the file that `diff` or `apply` was given.
struct Proposal {
  static Result<Proposal> Read(const std::string& file);

  std::string title;  // It is printable.
  Input input;
  Payload entries;  // These are the ones that may go into a secret.
};

// This is what the secret would become.
struct Plan {
  // It names on stderr the entries that it keeps.
  static Plan For(const StoredSecret& secret, const Proposal& proposal,
                  const ChangeOptions& options);

  // Holds it to the payload rules.
  Result<Payload> AsPayload() const;

  // Fails if any is undecided.
  Status CheckDecided(const Proposal& proposal) const;

  Json entries;
  std::vector<std::string> kept;  // The file lacks these.
  // Those of them that jobs are tuned by, if no one has said what is to come of them.
  std::vector<std::string> undecided;
};

}  // namespace env_vault
