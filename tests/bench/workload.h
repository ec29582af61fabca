#pragma once

#include <string>
#include <vector>

#include "mock-vault/server.h"
#include "support/process.h"

namespace bench {

using test_support::Env;

// Real NCCL parameter names. Past NCCL's own come the same names with RCCL's prefix.
std::vector<std::string> ParameterNames();

// `count` of those, spread over the list, each with a value of `value_size` bytes.
Env Entries(size_t count, size_t value_size = 8);

// For Entries() only, whose text needs no escapes.
std::string ToJson(const Env& entries);

// The settings with which the plugin reads `vault`, or fails.
Env SettingsFor(const mock_vault::Server& vault);

// `settings`, filled up to the 90 variables of a typical Slurm job.
Env JobEnvironment(Env settings);

// Runs the command and reads the one number that it prints.
double RunForFigure(const std::vector<std::string>& command, const Env& env);

}  // namespace bench
