#include "bench/alternatives.h"

#include <filesystem>
#include <sstream>

#include "mock-vault/messages.h"
#include "real/support/flat_json.h"
#include "real/support/peers.h"

namespace bench {
namespace {

using mock_vault::JsonString;

constexpr int kSlowEvery = 4;

constexpr char kAgentTemplate[] =
    R"({{ with secret "secret/data/nccl" }}{{ range $name, $value := .Data.data }})"
    "{{ $name }}={{ $value }}\n{{ end }}{{ end }}";

std::string ToConf(const Env& entries) {
  std::ostringstream conf;
  for (const auto& [name, value] : entries) conf << name << '=' << value << '\n';
  return conf.str();
}

std::string VaultProgram() { return test_support::PeerPath(test_support::kVaultPeer); }

}  // namespace

Contender VaultAgent(const Env& client, const Env& entries, const test_support::TempDir& folder) {
  const std::string conf = folder.Path("nccl.conf");
  std::ostringstream hcl;
  hcl << "exit_after_auth = true\nlog_level = \"error\"\n"
      << "auto_auth {\n  method \"token_file\" {\n    config = { token_file_path = "
      << JsonString(folder.Write("token", client.at("VAULT_TOKEN"))) << " }\n  }\n}\n"
      << "template {\n  source = " << JsonString(folder.Write("nccl.tmpl", kAgentTemplate))
      << "\n  destination = " << JsonString(conf) << "\n}\n";
  const std::string config = "-config=" + folder.Write("agent.hcl", hcl.str());
  Env env = client;
  env.erase("VAULT_TOKEN");

  const std::string name = "Vault Agent";
  const auto run = [=] {
    std::filesystem::remove(conf);
    const Sample sample = RunTimed({VaultProgram(), "agent", config}, env).sample;
    RequireRightValues(test_support::ReadWholeFile(conf) == ToConf(entries), name);
    return sample;
  };
  return {name, run, kSlowEvery};
}

Contender VaultKvGet(const Env& client, const Env& entries) {
  const std::string name = "vault kv get";
  const auto run = [=] {
    const TimedRun get = RunTimed(
        {VaultProgram(), "kv", "get", "-format=json", "-field=data", "-mount=secret", "nccl"},
        client);
    RequireRightValues(test_support::FlattenJson(get.out) == entries, name);
    return get.sample;
  };
  return {name, run, kSlowEvery};
}

Contender CurlAndJq(const Env& client, const Env& entries, const test_support::TempDir& folder) {
  const std::string header = folder.Write("header", "X-Vault-Token: " + client.at("VAULT_TOKEN"));
  const std::string name = "curl and jq";
  const auto run = [=] {
    const TimedRun pipe =
        RunTimed({"curl", "-qsSf", "--http1.1", "--cacert", client.at("VAULT_CACERT"), "--header",
                  "@" + header, client.at("VAULT_ADDR") + "/v1/secret/data/nccl", "|", "jq", "-r",
                  R"jq(.data.data | to_entries[] | "\(.key)=\(.value)")jq"},
                 {});
    RequireRightValues(pipe.out == ToConf(entries), name);
    return pipe.sample;
  };
  return {name, run};
}

}  // namespace bench
