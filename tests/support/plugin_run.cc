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

int ExitDuringInit(const std::string& plugin, const std::string& way, bool own_openssl, int count,
                   const Env& env) {
  const std::string host = BUILD_DIR "/bin/exiting-host";
  const Finished run = RunProcess(
      {host, plugin, way, own_openssl ? "own-openssl" : "no-openssl", std::to_string(count)},
      With(env, {{"NCCL_ENV_VAULT_REQUIRED", "1"}}));
  if (run.status != 0) throw std::runtime_error(way + ": " + run.err);
  return std::stoi(run.out);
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
