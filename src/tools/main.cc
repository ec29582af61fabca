#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>
#include <sstream>

#include "base/console.h"
#include "base/printable.h"
#include "base/signals.h"
#include "base/text.h"
#include "launch/commands.h"
#include "settings/parsers.h"
#include "tools/commands.h"
#include "tools/edit/lint/finding.h"

namespace env_vault {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;
constexpr int kWouldChange = 3;

constexpr char kFileHelp[] = "nccl.conf, a shell profile, .env or JSON; - for stdin";
constexpr char kConfFilesHelp[] = "Read the conf files that this NCCL or RCCL library reads";

std::string NotEmpty(const std::string& text) { return text.empty() ? "it is empty" : ""; }

void AddIgnoreOption(CLI::App& command, std::vector<std::string>& ignored) {
  command
      .add_option_function<std::string>(
          "--ignore", [&ignored](const std::string& text) { ignored.push_back(text); },
          "Leave out these findings; may be repeated")
      ->type_name("CODE[:NAME]")
      ->trigger_on_parse()
      ->check([](const std::string& text) {
        const bool is_code = std::ranges::count(kFindingCodes, text.substr(0, text.find(':'))) > 0;
        return is_code ? "" : "no finding has this code";
      });
}

// CLI11 would read 010 as eight.
CLI::Validator AtLeast(int64_t least) {
  const auto to_decimal = [least](std::string& text) {
    const int64_t number = ParseDecimal(text).value_or(-1);
    text = Concat(number);
    return number < least ? Concat("it is not a whole number of ", least, " or more") : "";
  };
  return {to_decimal, ""};
}

// Parses the command line, and runs the command that it chooses.
class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "nccl-vault " ENV_VAULT_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer(R"(Examples:
  nccl-vault lint site.conf
  nccl-vault apply site.conf
  nccl-vault check --nccl libnccl.so.2
  nccl-vault exec --plugin -- torchrun train.py
  nccl-vault explain --last

It takes the plugin's settings from the environment and nccl.conf: VAULT_ADDR, VAULT_TOKEN,
NCCL_ENV_VAULT_PATH and the others in nccl-vault(1). It exits with 0 on success, 1 on any failure
and 2 on wrong usage. A command that compares exits with 3 on a difference.)");
    AddChangeCommands();
    AddJobCommands();
    AddLaunchCommands();
    AddExplainCommand();
    AddSyncCommand();
    AddRefreshCommand();
    AddStageCommand();
  }

  int Run(int argc, char** argv) {
    try {
      Parse(argc, argv);
    } catch (const CLI::Success& help) {
      std::ostringstream text;
      app_.exit(help, text, text);
      chosen_ = [text = text.str()] { return Print(text); };
    } catch (const CLI::ParseError& error) {
      Say(Printable(error.what()) + "; see nccl-vault --help");
      return kWrongUsage;
    }
    const Status status = chosen_();
    if (status.ok()) return exit_code_ && differs_ ? kWouldChange : 0;
    Say(status.error().message);
    return kFailure;
  }

 private:
  void AddChangeCommands() {
    CLI::App* lint =
        Add("lint", "Look over the names, values and conditions in files; needs no Vault",
            "nccl-vault lint site.conf --nccl libnccl.so.2",
            [this] { return RunLint(library_, lint_); });
    lint->add_option("FILE", lint_.files, kFileHelp)->required();
    AddLibraryOption(*lint, "Hold the names to this NCCL or RCCL library");
    lint->add_flag("--json", lint_.json, "Print JSON");
    AddIgnoreOption(*lint, lint_.ignored);

    CLI::App* diff = AddForJob("diff", "Show what apply would change", "nccl-vault diff site.conf",
                               [this](const Job& job) { return RunDiff(job, change_, differs_); });
    CLI::App* apply = AddForJob("apply", "Lint, show the difference, ask, and write one version",
                                "nccl-vault apply site.conf secret/nccl",
                                [this](const Job& job) { return RunApply(job, change_); });
    CLI::App* history = AddForJob("history", "List the newest versions, and what each changed",
                                  "nccl-vault history -n 3",
                                  [this](const Job& job) { return RunHistory(job, change_); });
    for (CLI::App* command : {diff, apply}) {
      command->add_option("FILE", change_.file, kFileHelp)->required();
      command->add_flag("--keep", change_.keep, "Keep the entries that the file lacks")
          ->excludes(command->add_flag("--prune", change_.prune,
                                       "Remove the entries that the file lacks"));
    }
    for (CLI::App* command : {diff, apply, history}) {
      command->add_option("PATH", change_.path, "The secret; the default is NCCL_ENV_VAULT_PATH")
          ->check(NotEmpty);
      command->add_flag("--reveal", change_.reveal, "Show secret values too");
      if (command != apply) command->add_flag("--json", change_.json, "Print JSON");
    }
    diff->add_flag("--exit-code", exit_code_, "Exit with 3 if the secret is not as the file says");
    apply->add_option("--cas", change_.cas, "Write only if this is the newest version")
        ->type_name("N")
        ->transform(AtLeast(0));
    apply->add_flag("--yes", change_.yes, "Do not ask");
    AddIgnoreOption(*apply, change_.ignored);
    history->add_option("-n", change_.count, "The most versions to list; the default is 10")
        ->type_name("COUNT")
        ->transform(AtLeast(1));

    CLI::App* import =
        Add("import",
            "Turn a settings file or this environment into JSON or a conf file; needs no Vault",
            ". ./profile.sh && nccl-vault import --environment >site.json",
            [this] { return RunImport(file_, import_format_ == "conf"); });
    CLI::App* source = import->add_option_group("Source")->require_option(1);
    source->add_option("FILE", file_, kFileHelp);
    source->add_flag("--environment")->description("Take the settings of this environment");
    import->add_option("--format", import_format_, "The default is json")
        ->check(CLI::IsMember({"json", "conf"}));
  }

  void AddJobCommands() {
    CLI::App* check =
        Add("check", "Test each step that a job would take, and look over the entries",
            "nccl-vault check --nccl libnccl.so.2 --strict",
            [this] { return RunCheck(library_, check_); });
    AddLibraryOption(*check, "Also run this NCCL or RCCL library; needs no GPU");
    check->add_flag("--strict", check_.strict, "Fail on findings too");
    check->add_flag("--json", check_.json, "Print JSON");
    check
        ->add_flag("--record", check_.record,
                   "End with the record of a rank on this node, for explain")
        ->excludes("--json");
    AddIgnoreOption(*check, check_.ignored);

    CLI::App* show = AddForJob("show", "List each name, its source and what it shadows",
                               "nccl-vault show --reveal",
                               [this](const Job& job) { return RunShow(job, show_); });
    show->add_option("--file", show_.file, "Take this file as the only layer; needs no Vault")
        ->type_name("FILE")
        ->check(NotEmpty);
    show->add_flag("--all", show_.all, "Also list the parameters that only the environment sets");
    show->add_flag("--reveal", show_.reveal, "Show the values too");
    show->add_flag("--json", show_.json, "Print JSON");

    AddForJob("login", "Print a token from the configured login, and do not revoke it",
              "VAULT_TOKEN=$(nccl-vault login) && export VAULT_TOKEN", RunLogin);

    AddForJob("pin", "Print the paths with their current versions",
              "pin=$(nccl-vault pin) && NCCL_ENV_VAULT_PINNED=$pin ./start-job", RunPin);
  }

  void AddLaunchCommands() {
    constexpr char kPluginHelp[] =
        "Hand over to the plugin: the job gets all its settings or stops";
    const auto run_env = [this]() -> Status {
      // A TaskProlog reads the conf files itself, under a deadline.
      if (format_ == "slurm") return RunTaskProlog(library_, if_wanted_);
      const Result<Job> job = DescribeJob(library_);
      RETURN_IF_ERROR(job);
      if (format_ == "conf") return RunEnvForConfFile(*job);
      if (format_ == "container") return RunEnvForContainer(*job);
      if (job_script_) return RunEnvForJobScript(*job, *job_script_);
      if (receives_) return RunReceive(*job);
      const auto file = ReadFileToLaunch(*job, change_);
      return file.ok() ? RunEnv(*job, with_plugin_, *file) : file.error();
    };
    CLI::App* env = Add("env", "Print the entries for a shell or an nccl.conf",
                        "settings=$(nccl-vault env --plugin) && eval \"$settings\"", run_env);
    AddLibraryOption(*env, kConfFilesHelp);
    env->add_flag("--plugin", with_plugin_, kPluginHelp);
    env->add_option("--format", format_, "The default is sh. conf excludes --plugin")
        ->type_name("sh|conf")
        ->check(CLI::IsMember({"sh", "conf", "slurm", "container"}).description(""));
    // Only our scripts use these, and an empty group keeps them out of the help.
    env->add_option("--job-script", job_script_)->transform(AtLeast(1))->group("");
    env->add_flag("--receive", receives_)->group("");
    env->add_flag("--if-wanted", if_wanted_)->group("");

    CLI::App* exec = AddForJob(
        "exec", "Become a command that gets the entries",
        "nccl-vault exec --plugin -- torchrun train.py", [this](const Job& job) -> Status {
          if (withdraws_) return RunExecForAnotherJob(job, command_);
          if (!with_plugin_) return RunExec(job, command_);
          const auto file = ReadFileToLaunch(job, change_);
          return file.ok() ? RunExecWithPlugin(job, command_, *file) : file.error();
        });
    exec->add_flag("--withdraw", withdraws_)->group("");
    exec->add_flag("--plugin", with_plugin_, kPluginHelp);
    for (CLI::App* command : {env, exec}) {
      command
          ->add_option("--file", change_.file,
                       "Take this file in place of the secret; needs no Vault")
          ->type_name("FILE")
          ->check(NotEmpty)
          ->needs("--plugin");
      AddIgnoreOption(*command, change_.ignored);
    }
    env->get_option("--file")->excludes("--format");
    // Parse takes what follows `--` itself; this catches a command given without it.
    exec->add_option("COMMAND", misplaced_, "The command and its arguments, after --");
  }

  void AddExplainCommand() {
    CLI::App* explain =
        AddForJob("explain", "Say what a job ran with, and how its ranks differed; needs no Vault",
                  "nccl-vault explain records/ --job 4711", [this](const Job& job) {
                    exit_code_ = true;
                    return RunExplain(job, explain_, differs_);
                  });
    explain->add_option(
        "SOURCE", explain_.sources,
        "A folder, a file or a log; - for stdin; by default the folder that jobs write to");
    explain->add_option("--job", explain_.job, "Only this job, or this run of --list")
        ->type_name("JOB")
        ->check(NotEmpty);
    const auto take_layer = [this](const std::string& text) {
      const Result<SecretPath> layer = ParseSecretPath(text);
      if (!layer.ok()) throw CLI::ValidationError("--using", layer.error().message);
      explain_.using_layer = *layer;
    };
    explain
        ->add_option_function<std::string>("--using", take_layer,
                                           "Only the jobs that used this version")
        ->type_name("PATH@N");
    CLI::Option* last =
        explain->add_flag("--last", explain_.last, "Only the job that started NCCL last")
            ->excludes("--job", "--using");
    CLI::Option* list =
        explain->add_flag("--list", explain_.list, "List the newest runs")->excludes(last);
    CLI::Option* json = explain->add_flag("--json", explain_.json, "Print JSON");
    CLI::Option* format = explain
                              ->add_option("--format", explain_.format,
                                           "Print the last run's values as a file for a launcher")
                              ->check(CLI::IsMember({"conf"}))
                              ->excludes(list, json);
    const auto take_jobs = [this](const std::vector<std::string>& jobs) {
      explain_.is_diff = true;
      if (jobs.size() == 2) explain_.diff = jobs;
      if (jobs.size() == 1 && !jobs.front().empty())
        throw CLI::ValidationError("--diff", "give two jobs or none, and any SOURCE before it");
    };
    explain
        ->add_option_function<std::vector<std::string>>(
            "--diff", take_jobs,
            "List what differs between two jobs, or the last two runs, and exit with 3 if anything "
            "does")
        ->type_name("JOB")
        ->expected(0, 2)
        ->allow_extra_args(false)
        ->excludes("--job", "--using")
        ->excludes(last, list, format);
  }

  void AddSyncCommand() {
    CLI::App* sync =
        AddForJob("sync", "Copy new versions into a mirror, from which jobs need no Vault",
                  "nccl-vault sync /shared/nccl-mirror",
                  [this](const Job& job) { return RunSync(job, sync_); });
    sync->add_option("FOLDER", sync_.folder, "The mirror: a folder that all nodes share")
        ->required()
        ->check(NotEmpty);
    const auto take_delay = [this](const std::string& text) {
      const Result<Duration> delay = ParseDuration(text);
      if (!delay.ok()) throw CLI::ValidationError("--delay", delay.error().message);
      sync_.delay = *delay;
    };
    sync->add_option_function<std::string>(
            "--delay", take_delay, "The time until a new version counts; the default is 90s")
        ->type_name("DURATION")
        ->envname("NCCL_VAULT_SYNC_DELAY");
  }

  void AddRefreshCommand() {
    Add("refresh", "Write this node's values into a conf file, for processes without the plugin",
        "nccl-vault refresh /etc/nccl.conf", [this] { return RunRefresh(conf_files_); })
        ->add_option("FILE", conf_files_,
                     "By default /etc/nccl.conf and /etc/rccl.conf, each if it names a mirror")
        ->check(NotEmpty);
  }

  void AddStageCommand() {
    CLI::App* stage =
        AddForJob("stage", "In a pod's init container: read once for the other containers",
                  "nccl-vault stage /.nccl-vault --pod /run/nccl-vault --node gpu017",
                  [this](const Job& job) { return RunStage(job, stage_); });
    stage->group("");
    stage->add_option("FOLDER", stage_.folder, "A volume in memory that they mount")
        ->required()
        ->check(NotEmpty);
    stage->add_option("--pod", stage_.pod, "The folder of the files labels and annotations")
        ->type_name("FOLDER")
        ->required();
    stage->add_option("--node", stage_.node, "The node's name, for host conditions")
        ->type_name("NAME")
        ->required();
    stage->add_option("--namespace-path", stage_.namespace_path)->group("");
  }

  CLI::App* Add(const char* name, const char* summary, const std::string& example,
                const std::function<Status()>& run) {
    return app_.add_subcommand(name, summary)
        ->footer("Example:\n  " + example)
        ->callback([this, run] { chosen_ = run; });
  }

  CLI::App* AddForJob(const char* name, const char* summary, const std::string& example,
                      const std::function<Status(const Job&)>& run) {
    CLI::App* command = Add(name, summary, example, [this, run]() -> Status {
      const Result<Job> job = DescribeJob(library_);
      return job.ok() ? run(*job) : job.error();
    });
    AddLibraryOption(*command, kConfFilesHelp);
    return command;
  }

  void AddLibraryOption(CLI::App& command, const char* summary) {
    command.add_option("--nccl", library_, summary)->type_name("LIB")->check(NotEmpty);
  }

  void Parse(int argc, char** argv) {
    // The command's arguments must arrive untouched, and CLI11 splits ones such as "[a,b]".
    const bool is_exec = argc > 1 && std::string_view(argv[1]) == "exec";
    char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
    if (is_exec && dashes != argv + argc) {
      command_ = dashes[1] == nullptr ? nullptr : dashes + 1;
      argc = static_cast<int>(dashes - argv);
    }
    app_.parse(argc, argv);
    if (!chosen_) throw CLI::RequiredError("A command");
    if (app_.got_subcommand("exec") && (command_ == nullptr || !misplaced_.empty()))
      throw CLI::RequiredError("-- COMMAND");
    // CLI11's own rule for this would name the option in the help.
    if (withdraws_ && with_plugin_) throw CLI::ExcludesError("--withdraw", "--plugin");
    if (format_ != "sh" && (format_ == "conf") == with_plugin_) {
      throw CLI::ValidationError("--format " + format_,
                                 with_plugin_ ? "it excludes --plugin" : "it needs --plugin");
    }
  }

  CLI::App app_{"Checks and uses the NCCL settings that nccl-env-vault reads from Vault.",
                "nccl-vault"};
  std::function<Status()> chosen_;
  std::string library_;
  bool with_plugin_ = false;
  CheckOptions check_;
  ShowOptions show_;
  bool withdraws_ = false;
  std::string format_ = "sh";
  std::optional<int64_t> job_script_;
  bool receives_ = false;
  bool if_wanted_ = false;
  char** command_ = nullptr;
  std::vector<std::string> misplaced_;
  std::optional<std::string> file_;
  std::string import_format_;
  LintOptions lint_;
  ExplainOptions explain_;
  SyncOptions sync_;
  std::vector<std::string> conf_files_;
  StageOptions stage_;
  ChangeOptions change_;
  bool exit_code_ = false;
  bool differs_ = false;
};

}  // namespace
}  // namespace env_vault

int main(int argc, char** argv) {
  env_vault::ReserveStandardDescriptors();
  env_vault::ObeySignalsAsFirstProcess();
  try {
    return env_vault::CommandLine().Run(argc, argv);
  } catch (const std::exception& error) {
    fprintf(stderr, "nccl-vault: %s\n", error.what());
    return env_vault::kFailure;
  }
}
