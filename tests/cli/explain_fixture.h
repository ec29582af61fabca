#pragma once

#include "cli/cli_fixture.h"

namespace test_support {

using testing::StartsWith;

class ExplainTest : public CliTest {
 protected:
  // Gives the records of one rank of four, on the host gpuRANK.
  std::string Rank(int rank, const Env& changes = {},
                   const std::vector<std::string>& steps = {"init"}) const {
    const Env env = {{"NCCL_ENV_VAULT_REPORT", "stderr"},
                     {"SLURM_JOB_ID", "7"},
                     {"RANK", std::to_string(rank)},
                     {"WORLD_SIZE", "4"}};
    std::string log = RunSteps(steps, With(env, changes)).err;
    for (size_t at = 0; (at = log.find(R"("host":")", at + 1)) != std::string::npos;)
      log.replace(at + 8, log.find('"', at + 8) - at - 8, "gpu" + std::to_string(rank));
    return log;
  }

  std::string AllRanks(const Env& changes = {}) const {
    return Rank(0, changes) + Rank(1, changes) + Rank(2, changes) + Rank(3, changes);
  }

  // Changes each record with jq.
  static std::string Edited(const std::string& log, const std::string& filter) {
    const Finished jq = RunProcess({"jq", "-c", filter}, {}, log);
    EXPECT_EQ(jq.status, 0) << jq.err;
    return jq.out;
  }

  // Gives the records that time of day.
  static std::string At(const std::string& time, const std::string& log) {
    return Edited(log, R"(.time = "2026-01-01T)" + time + R"(" + .time[19:])");
  }

  // Adds to an init record the line of a communicator.
  static std::string Meeting(const std::string& id, int rank, int ranks, const std::string& log) {
    return Edited(
        log, R"(., (select(.event == "init") | .event = "communicator" | .communicator = {id: ")" +
                 id + R"(", verdict: "agree", rank: )" + std::to_string(rank) +
                 ", ranks: " + std::to_string(ranks) + "})");
  }

  Finished Explain(const std::string& log, std::vector<std::string> options = {}) const {
    options.insert(options.begin(), {"explain", "-"});
    return Command(options, {{"VAULT_ADDR", ""}}, log);
  }
};

MATCHER_P(Faults, verdict, "") {
  return arg.status == 1 && arg.out.starts_with(std::string("FAULT: job 7: ") + verdict + "\n");
}

MATCHER_P(ListsFault, verdict, "") {
  return arg.status == 1 && arg.out.starts_with("FAULT  job 7  ") &&
         arg.out.ends_with(std::string("  ") + verdict + "\n");
}

MATCHER_P2(Says, state, verdict, "") {
  const std::string word = state;
  return arg.status == (word == "ok" || word == "DIFFERS" ? 0 : 1) &&
         arg.out.starts_with(word + ": ") &&
         arg.out.substr(0, arg.out.find('\n')).find(verdict) != std::string::npos;
}

}  // namespace test_support
