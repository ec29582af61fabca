#pragma once

#include <memory>
#include <string>

#include "secret/source.h"
#include "settings/settings.h"

// A stage is the folder in which a pod's init container leaves its read and its settings. The same
// release writes and reads it, and only that pod mounts it.
namespace env_vault {

bool IsStaged(const std::string& folder);

// Of `environment` it keeps only the settings that have nothing to do with reaching Vault.
Status WriteStage(const std::string& folder, const Environment& environment,
                  const Snapshot& snapshot);

// Parses `environment`, with the settings of the stage that it names, if any, as defaults.
ParsedSettings ParseSettingsOverStage(const Environment& environment, Tracker& tracker,
                                      Purpose purpose);

// `settings` must outlive the source.
std::unique_ptr<Source> OpenStage(const Settings& settings, const Clock& clock);

}  // namespace env_vault
