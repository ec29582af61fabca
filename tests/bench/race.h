// Times contenders side by side.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "bench/workload.h"

namespace bench {

// A machine's openssl.cnf may choose slower key exchanges. That would flatter the packaged plugin,
// which alone ignores it.
inline const std::pair<const std::string, std::string> kStockOpenSsl = {"OPENSSL_CONF",
                                                                        "/dev/null"};

// Zero where a figure does not apply.
struct Sample {
  double total_ms = 0;  // From fork until the values are usable: a tool's exit, or init's end.
  double load_ms = 0;   // dlopen and init.
  double init_ms = 0;
  double peak_kib = 0;
};

struct Contender {
  std::string name;
  std::function<Sample()> run;  // Throws on a wrong value.
  int every = 1;                // A slow one runs in every so many rounds.
};

using Medians = std::map<std::string, Sample>;

// Runs the contenders in a new order each round, so that drift and neighbours hit all alike.
// Prints a table of their medians, and returns them by name.
Medians Race(const std::vector<Contender>& contenders, int rounds);

struct TimedRun {
  Sample sample;
  double forked_at_ms = 0;
  std::string out;
};

// Runs a fresh process, or two with "|" between them. Throws if one fails.
TimedRun RunTimed(std::vector<std::string> command, const Env& env);

// A fresh process that loads the plugin in a job's environment, and must get the last of `entries`.
Contender PluginContender(const std::string& name, const std::string& plugin, const Env& settings,
                          const Env& entries);

// A fresh process that must print `expected`, among anything else.
Contender CommandContender(const std::string& name, const std::vector<std::string>& command,
                           const Env& env, const std::string& expected);

void RequireRightValues(bool right, const std::string& contender);

}  // namespace bench
