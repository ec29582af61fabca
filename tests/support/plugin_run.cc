#include "support/plugin_run.h"

#include <csignal>
#include <deque>
#include <filesystem>
#include <iomanip>
#include <sstream>
#include <stdexcept>

namespace test_support {

std::ostream& operator<<(std::ostream& out, const PluginRun& run) {
  return out << "init returned " << run.init << ", log: " << run.log;
}

std::vector<std::string> PluginCommand(const std::vector<std::string>& names) {
  std::vector<std::string> command = {kPluginHost, kPlugin, "init"};
  for (const std::string& name : names) command.push_back("get:" + name);
  command.emplace_back("finalize");
  return command;
}

PluginRun ParsePluginRun(const Finished& host) {
  if (host.status != 0) {
    throw std::runtime_error("the host ended with " + std::to_string(host.status) + ":\n" +
                             host.out + host.err);
  }
  PluginRun run{.log = host.err};
  std::istringstream out(host.out);
  for (std::string step, name, value; out >> step;) {
    if (step == "init") out >> run.init;
    if (step == "unset") out >> std::quoted(name);
    if (step == "value" && out >> std::quoted(name) >> std::quoted(value)) run.values[name] = value;
  }
  return run;
}

PluginRun RunPlugin(const Env& env, const std::vector<std::string>& names) {
  return ParsePluginRun(RunProcess(PluginCommand(names), env));
}

std::vector<PluginRun> RunPluginsTogether(int count, const Env& env,
                                          const std::vector<std::string>& names) {
  std::deque<Process> hosts;
  for (int i = 0; i < count; ++i) hosts.emplace_back(PluginCommand(names), env);
  std::vector<PluginRun> runs;
  runs.reserve(hosts.size());
  for (Process& host : hosts) runs.push_back(ParsePluginRun(host.Wait()));
  return runs;
}

std::optional<std::string> CoreAfterInit(const std::string& plugin, const Env& env) {
  Process host(
      {"sh", "-c", R"(ulimit -c unlimited; exec "$@")", "sh", kPluginHost, plugin, "init", "abort"},
      env);
  const Finished finished = host.Wait();
  if (finished.status != 128 + SIGABRT) throw std::runtime_error("no abort: " + finished.err);
  for (const auto& file : std::filesystem::directory_iterator(host.home().path())) {
    if (file.path().filename().string().starts_with("core")) return ReadWholeFile(file.path());
  }
  return std::nullopt;
}

}  // namespace test_support
