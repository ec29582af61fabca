#include "bench/race.h"

#include <sys/wait.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <sstream>
#include <stdexcept>

#include "bench/report.h"
#include "bench/suites.h"

namespace bench {
namespace {

constexpr char kTimer[] = BUILD_DIR "/bin/bench-timer";
constexpr int kWarmUpRounds = 2;

Sample MedianSample(const std::vector<Sample>& samples) {
  Sample median;
  for (double Sample::*field :
       {&Sample::total_ms, &Sample::load_ms, &Sample::init_ms, &Sample::peak_kib}) {
    std::vector<double> values(samples.size());
    std::ranges::transform(samples, values.begin(), field);
    median.*field = Median(values);
  }
  return median;
}

std::string FigureOrBlank(double value, int decimals, const std::string& unit) {
  return value == 0 ? "" : Figure(value, decimals, unit);
}

}  // namespace

Medians Race(const std::vector<Contender>& contenders, int rounds) {
  std::vector<std::vector<Sample>> samples(contenders.size());
  std::vector<size_t> order(contenders.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random(1);
  for (int round = -kWarmUpRounds; round < rounds; ++round) {
    std::shuffle(order.begin(), order.end(), random);
    for (const size_t i : order) {
      if (round < 0) {
        contenders[i].run();
      } else if (round % contenders[i].every == 0) {
        samples[i].push_back(contenders[i].run());
      }
    }
  }

  Medians medians;
  std::vector<Cells> table = {{"What", "In all", "dlopen and init", "init", "Peak memory", "Runs"}};
  for (size_t i = 0; i < contenders.size(); ++i) {
    const Sample& median = medians[contenders[i].name] = MedianSample(samples[i]);
    table.push_back(
        {contenders[i].name, Figure(median.total_ms, 2, " ms"),
         FigureOrBlank(median.load_ms, 2, " ms"), FigureOrBlank(median.init_ms, 2, " ms"),
         FigureOrBlank(median.peak_kib / 1024, 1, " MiB"), std::to_string(samples[i].size())});
  }
  PrintTable(std::move(table));
  return medians;
}

TimedRun RunTimed(std::vector<std::string> command, const Env& env) {
  command.insert(command.begin(), kTimer);
  test_support::Process timer(command, test_support::With(env, {kStockOpenSsl}));
  // Wait() alone would poll, and take a core from what is being timed.
  siginfo_t ended;
  waitid(P_PID, timer.pid(), &ended, WEXITED | WNOWAIT);
  const test_support::Finished finished = timer.Wait();

  TimedRun run{.out = finished.out};
  std::istringstream figures(finished.err.substr(finished.err.rfind('\n') + 1));
  if (finished.status != 0 ||
      !(figures >> run.sample.total_ms >> run.sample.peak_kib >> run.forked_at_ms)) {
    throw std::runtime_error(command[1] + " failed:\n" + finished.err);
  }
  return run;
}

Contender PluginContender(const std::string& name, const std::string& plugin, const Env& settings,
                          const Env& entries) {
  return {name, [name, plugin, job = JobEnvironment(settings), entry = *entries.rbegin()] {
            TimedRun run = RunTimed({kBenchHost, "startup", plugin, entry.first}, job);
            std::string value;
            double ready_at_ms = 0;
            std::istringstream(run.out) >> run.sample.load_ms >> run.sample.init_ms >>
                ready_at_ms >> value;
            run.sample.total_ms = ready_at_ms - run.forked_at_ms;
            // The bare libcurl plugin parses nothing, and answers with the whole reply.
            RequireRightValues(plugin == kCurlPlugin ? value.find(ToJsonMember(entry)) != value.npos
                                                     : value == entry.second,
                               name);
            return run.sample;
          }};
}

Contender CommandContender(const std::string& name, const std::vector<std::string>& command,
                           const Env& env, const std::string& expected) {
  return {name, [=] {
            const TimedRun run = RunTimed(command, env);
            RequireRightValues(run.out.find(expected) != std::string::npos, name);
            return run.sample;
          }};
}

void RequireRightValues(bool right, const std::string& contender) {
  if (!right) throw std::runtime_error("a wrong value from " + contender);
}

}  // namespace bench
