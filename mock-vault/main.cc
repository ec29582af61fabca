// The mock as a program, for the demo and for machines that have no Vault.
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <sstream>

#include "mock-vault/server.h"

namespace {

void PutFile(mock_vault::Server& server, const std::string& assignment) {
  const size_t equals = assignment.find('=');
  if (equals == std::string::npos) {
    throw std::invalid_argument("--put takes PATH=FILE.json, not " + assignment);
  }
  const std::string name = assignment.substr(equals + 1);
  std::ostringstream json;
  if (!(json << std::ifstream(name).rdbuf())) {
    throw std::runtime_error(name + " is empty or cannot be read");
  }
  server.PutRaw(assignment.substr(0, equals), json.str());
}

std::string ExportLine(const std::string& name, const std::string& value) {
  std::string line = "export " + name + "='";
  for (const char c : value) line += c == '\'' ? R"('\'')" : std::string(1, c);
  return line + "'\n";
}

// Whoever waits for the file never sees a part of it.
void WriteAtomically(const std::string& path, const std::string& text) {
  std::string draft = path + ".XXXXXX";
  const int file = mkstemp(draft.data());
  if (file < 0) throw std::runtime_error("cannot write " + path);
  const bool written = write(file, text.data(), text.size()) == std::ssize(text);
  if (close(file) != 0 || !written || rename(draft.c_str(), path.c_str()) != 0) {
    unlink(draft.c_str());
    throw std::runtime_error("cannot write " + path);
  }
}

int Run(int argc, char** argv) {
  mock_vault::Options options;
  std::vector<std::string> secrets;
  std::string env_file;
  CLI::App app("A stand-in for Vault on 127.0.0.1, with KV v2 at secret/. For tests only.");
  app.add_option("--put", secrets, "Serve the file, byte for byte, as a version of the secret")
      ->type_name("PATH=FILE.json");
  app.add_option("--port", options.port, "Listen on this port (default: any free one)")
      ->check(CLI::Range(0, 65535));
  app.add_option("--env-file", env_file,
                 "Once listening, write the export lines here, not to stdout")
      ->type_name("FILE");
  CLI11_PARSE(app, argc, argv);

  // Blocked before the server's threads start, so that only sigwait takes them.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

  mock_vault::Server server(options);
  for (const std::string& secret : secrets) PutFile(server, secret);
  const std::string exports = ExportLine("VAULT_ADDR", server.address()) +
                              ExportLine("VAULT_TOKEN", mock_vault::Server::kRootToken) +
                              ExportLine("VAULT_CACERT", server.ca_file());
  if (env_file.empty()) {
    std::cout << exports << std::flush;
  } else {
    WriteAtomically(env_file, exports);
  }

  int received = 0;
  return sigwait(&stop_signals, &received);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return Run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "mock-vault: " << error.what() << '\n';
    return 1;
  }
}
