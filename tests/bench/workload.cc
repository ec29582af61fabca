#include "bench/workload.h"

#include <iterator>
#include <sstream>
#include <stdexcept>

#include "bench/suites.h"
#include "real/support/peers.h"

namespace bench {
namespace {

constexpr size_t kJobVariables = 90;

constexpr char kJobVariableNames[] = R"(
    CONDA_DEFAULT_ENV CONDA_EXE CONDA_PREFIX CONDA_SHLVL CPATH CUDA_DEVICE_ORDER CUDA_HOME
    CUDA_MODULE_LOADING CUDA_VISIBLE_DEVICES EDITOR ENVIRONMENT FI_PROVIDER GROUP_RANK HF_HOME
    HISTSIZE HOSTNAME LESSOPEN LIBRARY_PATH LOADEDMODULES LOCAL_RANK LOCAL_WORLD_SIZE LOGNAME
    LS_COLORS MAIL MANPATH MASTER_ADDR MASTER_PORT MODULEPATH MODULESHOME NCCL_ENV_PLUGIN
    NCCL_VERSION NVIDIA_DRIVER_CAPABILITIES NVIDIA_VISIBLE_DEVICES OLDPWD OMP_NUM_THREADS
    PKG_CONFIG_PATH PMIX_NAMESPACE PMIX_RANK PWD PYTHONPATH PYTHONUNBUFFERED RANK ROLE_NAME
    ROLE_RANK SHELL SHLVL SLURMD_NODENAME SLURM_CLUSTER_NAME SLURM_CONF SLURM_CPUS_ON_NODE
    SLURM_CPUS_PER_TASK SLURM_GPUS_ON_NODE SLURM_GTIDS SLURM_JOBID SLURM_JOB_ACCOUNT SLURM_JOB_GID
    SLURM_JOB_ID SLURM_JOB_NAME SLURM_JOB_NODELIST SLURM_JOB_NUM_NODES SLURM_JOB_PARTITION
    SLURM_JOB_QOS SLURM_JOB_UID SLURM_JOB_USER SLURM_LOCALID SLURM_NNODES SLURM_NODEID
    SLURM_NODELIST SLURM_NPROCS SLURM_NTASKS SLURM_PRIO_PROCESS SLURM_PROCID SLURM_STEP_ID
    SLURM_SUBMIT_DIR SLURM_SUBMIT_HOST SLURM_TASKS_PER_NODE SLURM_TASK_PID SSH_CLIENT
    SSH_CONNECTION SSH_TTY TERM TORCHELASTIC_MAX_RESTARTS TORCHELASTIC_RESTART_COUNT
    TORCHELASTIC_RUN_ID TORCH_NCCL_ASYNC_ERROR_HANDLING UCX_TLS USER WORLD_SIZE XDG_RUNTIME_DIR
    XDG_SESSION_ID)";

}  // namespace

std::vector<std::string> ParameterNames() {
  std::istringstream table(test_support::ReadWholeFile(SOURCE_DIR "/src/secret/parameters.tsv"));
  std::vector<std::string> names;
  for (std::string line; std::getline(table, line);) {
    const bool is_asked =
        line.find("\tinteger\t") != std::string::npos || line.find("\ttext\t") != std::string::npos;
    if (line.starts_with("NCCL_") && is_asked) names.push_back(line.substr(0, line.find('\t')));
  }
  return names;
}

std::vector<std::string> PyTorchLookups() {
  std::istringstream names(
      test_support::ReadWholeFile(SOURCE_DIR "/tests/bench/pytorch-lookups.txt"));
  return {std::istream_iterator<std::string>(names), {}};
}

Env Entries(size_t count, size_t value_size) {
  const std::vector<std::string> names = ParameterNames();
  Env entries;
  for (size_t i = 0; i < count; ++i) {
    std::string value = std::to_string(i);
    value.resize(value_size, 'v');
    entries[names[i * names.size() / count]] = value;
  }
  return entries;
}

std::string ToJson(const Env& entries) {
  std::ostringstream json;
  const char* separator = "";
  for (const auto& entry : entries) {
    json << separator << ToJsonMember(entry);
    separator = ",";
  }
  return "{" + json.str() + "}";
}

std::string ToJsonMember(const Env::value_type& entry) {
  return '"' + entry.first + "\":\"" + entry.second + '"';
}

const test_support::RealVault& SharedVault() {
  if (!test_support::HasPeer(test_support::kVaultPeer)) {
    throw std::runtime_error("this needs real Vault; run scripts/install-peers vault");
  }
  static const test_support::RealVault vault;
  return vault;
}

Env SettingsFor(const test_support::RealVault& vault, const std::string& name) {
  return test_support::With(
      vault.ClientEnv(vault.CreateToken({.readable = {"secret/data/" + name}})),
      {{"NCCL_ENV_VAULT_PATH", "secret/" + name}, {"NCCL_ENV_VAULT_REQUIRED", "1"}});
}

Env SettingsFor(const mock_vault::Server& vault) {
  return {{"VAULT_ADDR", vault.address()},
          {"VAULT_TOKEN", mock_vault::Server::kRootToken},
          {"VAULT_CACERT", vault.ca_file()},
          {"NCCL_ENV_VAULT_REQUIRED", "1"}};
}

Env AfterHandOver(const Env& settings, const test_support::TempDir& folder) {
  const test_support::Finished run = test_support::RunProcess(
      {kNcclVault, "exec", "--plugin", "--", "/usr/bin/env", "-0"},
      test_support::With(JobEnvironment(settings), {{"HOME", folder.path()},
                                                    {"NCCL_VAULT_CACHE_ROOT", folder.path()},
                                                    {"NCCL_CONF_FILE", "/dev/null"}}));
  if (run.status != 0) throw std::runtime_error("the hand-over failed: " + run.err);
  Env env;
  std::istringstream variables(run.out);
  for (std::string one; std::getline(variables, one, '\0');)
    env[one.substr(0, one.find('='))] = one.substr(one.find('=') + 1);
  return env;
}

Env JobEnvironment(Env settings) {
  std::istringstream names(kJobVariableNames);
  for (std::string name; settings.size() < kJobVariables && names >> name;) {
    settings.emplace(name, "1");
  }
  return settings;
}

double RunForFigure(const std::vector<std::string>& command, const Env& env) {
  const test_support::Finished run = test_support::RunProcess(command, env);
  if (run.status != 0) throw std::runtime_error(command.front() + " failed:\n" + run.err);
  return std::stod(run.out);
}

}  // namespace bench
