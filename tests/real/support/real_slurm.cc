#include "real/support/real_slurm.h"

#include <pwd.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "mock-vault/messages.h"

namespace test_support {
namespace {

// Empty if it is missing. The daemons are in sbin, which few users have on their PATH.
std::string FindSlurmProgram(const std::string& name) {
  const char* path = getenv("PATH");
  std::istringstream folders(std::string(path != nullptr ? path : "") + ":/usr/sbin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::filesystem::path file = std::filesystem::path(folder) / name;
    if (access(file.c_str(), X_OK) == 0) return file;
  }
  return "";
}

// Each look starts a process, so it is taken less often than WaitUntil would.
bool PollSlurm(const std::function<bool()>& condition) {
  return WaitUntil([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    return condition();
  });
}

}  // namespace

std::string SlurmObstacle() {
  for (const std::string name : {"munged", "slurmctld", "slurmd", "sbatch"}) {
    if (FindSlurmProgram(name).empty()) return name + " is missing: run scripts/install-deps slurm";
  }
  return getpwuid(getuid()) == nullptr ? "Slurm cannot run as a user who has no name" : "";
}

RealSlurm::RealSlurm(const std::string& more_configuration) {
  WriteConfiguration(more_configuration);
  const std::string key = folder_.Write("munge.key", mock_vault::RandomHex(64));
  std::filesystem::permissions(key, std::filesystem::perms::owner_read);
  // --force accepts a socket that other users cannot reach.
  Start({FindSlurmProgram("munged"), "--foreground", "--force", "--key-file=" + key,
         "--socket=" + folder_.Path("munge"), "--pid-file=" + folder_.Path("munge.pid"),
         "--seed-file=" + folder_.Path("munge.seed")});
  if (!WaitUntil([&] { return std::filesystem::exists(folder_.Path("munge.pid")); })) {
    throw std::runtime_error("munged did not start:\n" + Logs());
  }
  Start({FindSlurmProgram("slurmctld"), "-D"});
  Start({FindSlurmProgram("slurmd"), "-D", "-N", "node"});
  if (!PollSlurm([&] { return RunProcess({"sinfo", "-ho%T"}, ClientEnv()).out == "idle\n"; })) {
    throw std::runtime_error("Slurm did not start:\n" + Logs());
  }
}

RealSlurm::~RealSlurm() {
  try {
    // A job's processes would outlive the daemons.
    Run({"scancel", "--partition=all"});
    if (!PollSlurm([&] { return Run({"squeue", "--noheader"}).empty(); })) std::cerr << Logs();
    for (size_t i = daemons_.size(); i-- > 0;) {
      daemons_[i]->Signal(SIGTERM);
      daemons_[i]->Wait();
    }
  } catch (const std::exception& error) {
    std::cerr << "Slurm did not stop in order: " << error.what() << '\n';
  }
}

void RealSlurm::WriteConfiguration(const std::string& more) const {
  const std::string user = getpwuid(getuid())->pw_name;
  std::ostringstream text;
  text << "SlurmUser=" << user << "\nSlurmdUser=" << user
       << "\nSlurmctldPort=" << controller_port_.number() << "\nSlurmdPort=" << node_port_.number()
       << "\nAuthInfo=socket=" << folder_.Path("munge")
       << "\nStateSaveLocation=" << folder_.Path("state")
       << "\nSlurmdSpoolDir=" << folder_.Path("spool")
       << "\nSlurmctldPidFile=" << folder_.Path("slurmctld.pid")
       << "\nSlurmdPidFile=" << folder_.Path("slurmd.pid") << R"(
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
MailProg=/bin/true
MessageTimeout=30
MpiDefault=none
ProctrackType=proctrack/pgid
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=node NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=8
PartitionName=all Nodes=node Default=YES
)" << more
       << '\n';
  folder_.Write("slurm.conf", text.str());
  folder_.Write("cgroup.conf", "CgroupPlugin=cgroup/v1\n");  // v2 would call on systemd.
  std::filesystem::create_directory(folder_.Path("state"));
  std::filesystem::create_directory(folder_.Path("spool"));
}

Env RealSlurm::ClientEnv() const {
  return {{"SLURM_CONF", folder_.Path("slurm.conf")},
          {"LD_PRELOAD", "libloopback-hostname.so"},  // By name, as a path could hold no space.
          {"LD_LIBRARY_PATH", BUILD_DIR "/tests/real/support"}};
}

void RealSlurm::Start(const std::vector<std::string>& argv) {
  daemons_.push_back(std::make_unique<Process>(argv, ClientEnv()));
}

std::string RealSlurm::Logs() const {
  std::string logs;
  for (const auto& daemon : daemons_) logs += daemon->Err();
  return logs;
}

std::string RealSlurm::Run(const std::vector<std::string>& argv, const Env& env) const {
  Finished run = RunProcess(argv, With(ClientEnv(), env));
  if (run.status != 0) throw std::runtime_error(argv[0] + " failed:\n" + run.err + Logs());
  if (run.out.ends_with('\n')) run.out.pop_back();
  return run.out;
}

std::string RealSlurm::Submit(std::vector<std::string> arguments, const Env& env) const {
  arguments.insert(arguments.begin(), {"sbatch", "--parsable", "--chdir=" + folder_.path()});
  return Run(arguments, env);
}

Finished RealSlurm::Wait(const std::string& job) const {
  std::string state;
  const bool ended = PollSlurm([&] {
    state = Run({"squeue", "--noheader", "--states=all", "--format=%T", "--jobs=" + job});
    return state != "PENDING" && state != "RUNNING" && state != "COMPLETING";
  });
  if (!ended) throw std::runtime_error("the job is still " + state + ":\n" + Output(job) + Logs());
  const std::string record = Run({"scontrol", "show", "job", job});
  const std::string label = " ExitCode=";
  const int code = std::stoi(record.substr(record.find(label) + label.size()));
  return {.status = code == 0 && state != "COMPLETED" ? 128 : code, .out = Output(job)};
}

std::string RealSlurm::Output(const std::string& job) const {
  const std::string file = folder_.Path("slurm-" + job + ".out");
  return std::filesystem::exists(file) ? ReadWholeFile(file) : "";
}

std::string RealSlurm::StoredEnvironment(const std::string& job) const {
  return ReadWholeFile(folder_.Path("state/hash.") + job.back() + "/job." + job + "/environment");
}

std::string RealSlurm::NodeState() const { return Run({"sinfo", "--noheader", "--format=%T"}); }

}  // namespace test_support
