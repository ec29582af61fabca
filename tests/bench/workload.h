#pragma once

#include <string>
#include <vector>

#include "mock-vault/server.h"
#include "real/support/real_vault.h"
#include "support/process.h"

namespace bench {

using test_support::Env;

inline constexpr size_t kUsualEntries = 24;
inline constexpr size_t kMaxEntries = 256;

// The names that NCCL asks the plugin for.
std::vector<std::string> ParameterNames();

// The names that NCCL looks up in one PyTorch job, in order and with repeats.
std::vector<std::string> PyTorchLookups();

// `count` of ParameterNames(), spread over the list, each with a value of `value_size` bytes.
Env Entries(size_t count, size_t value_size = 8);

// For Entries() only, whose text needs no escapes.
std::string ToJson(const Env& entries);
std::string ToJsonMember(const Env::value_type& entry);

// The one real Vault of this run, started at first use.
const test_support::RealVault& SharedVault();

// The settings with which the plugin reads `vault`, or fails.
Env SettingsFor(const mock_vault::Server& vault);

// The same for secret/`name`, with a token that may read nothing else.
Env SettingsFor(const test_support::RealVault& vault, const std::string& name);

// JobEnvironment(settings) with what `exec --plugin` adds. Its read and the ranks' records are in
// `folder`.
Env AfterHandOver(const Env& settings, const test_support::TempDir& folder);

// `settings`, filled up to the 90 variables of a typical Slurm job.
Env JobEnvironment(Env settings);

// Runs the command and reads the one number that it prints.
double RunForFigure(const std::vector<std::string>& command, const Env& env);

}  // namespace bench
