// Measures each input that has a size, at one size and at ten times that.

#include <sstream>

#include "bench/race.h"
#include "bench/suites.h"
#include "support/plugin_run.h"

namespace bench {
namespace {

using std::to_string;
using test_support::With;

constexpr int kRounds = 5;
constexpr double kMostGrowth = 12;

struct Input {
  std::string name;
  // The usual size, and where the limits allow more than ten times that, a tenth of the most.
  std::vector<size_t> sizes;
  std::function<Contender(size_t)> of_size;
};

// Gives `count` items, in each of which its number stands for the #.
std::string Numbered(size_t count, const std::string& item, const std::string& separator = ",") {
  std::string text;
  for (size_t number = 0; number < count; ++number)
    text += (number == 0 ? "" : separator) +
            std::string(item).replace(item.find('#'), 1, to_string(number));
  return text;
}

Env Named(size_t count, const std::string& name) {
  Env env;
  std::istringstream names(Numbered(count, name, "\n"));
  for (std::string one; std::getline(names, one);) env[one] = "1";
  return env;
}

// Each entry's list has to fit a value.
Env LockLists(size_t count, const std::string& ending) {
  Env lists;
  for (size_t number = 0; number < count; ++number) {
    std::string& list = lists["NCCL_ENV_LOCKED@arch:[!" + to_string(number / 300) + "]*"];
    list += (list.empty() ? "FI_" : ",FI_") + to_string(number) + ending;
  }
  return lists;
}

class Inputs {
 public:
  explicit Inputs(const Build& build) : plugin_(build.path) {}

  std::vector<Input> OfALoad() {
    const auto by_secret = [this](const std::function<Env(size_t)>& secret, const Env& env = {}) {
      return [=, this](size_t count) { return Plugin(With(Store(secret(count)), env)); };
    };
    const auto by_setting = [this](const char* name, const char* item) {
      return [=, this](size_t count) {
        return Plugin(With(Store(Entries(240)), {{name, Numbered(count, item)}}));
      };
    };
    return {
        {"entries", {24}, by_secret([](size_t count) { return Entries(count); })},
        {"bytes of a value", {8, 400}, by_secret([](size_t count) { return Entries(240, count); })},
        {"entries with conditions", {24}, by_secret([](size_t count) {
           return Named(count, "FI_A@host:gpu#@tag:a");
         })},
        {"conditions of an entry", {2}, by_secret([](size_t count) {
           return Named(240, "FI_#@" + Numbered(count, "arch:[!#]*", "@"));
         })},
        {"stars of a pattern",
         {2, 10},
         by_secret(
             [](size_t count) {
               return Named(240, "FI_#@tag:" + Numbered(count, "*#", "").substr(0, 2 * count));
             },
             {{"NCCL_ENV_VAULT_FACTS", "tag:" + Numbered(50, "0#", "")}})},
        {"locked names", {5, 5000}, by_secret([](size_t count) { return LockLists(count, ""); })},
        {"locked prefixes", {5, 5000}, by_secret([](size_t count) {
           return LockLists(count, "_*");
         })},
        {"layers, up to 8",
         {1},
         [this](size_t count) {
           std::string paths;
           for (size_t layer = 0; layer < std::min<size_t>(count, 8); ++layer)
             paths +=
                 "," + Store(Named(240, "FI_" + to_string(layer) + "_#")).at("NCCL_ENV_VAULT_PATH");
           return Plugin(With(Store({}), {{"NCCL_ENV_VAULT_PATH", paths.substr(1)}}));
         }},
        {"exported names", {3, 1000}, by_setting("NCCL_ENV_VAULT_EXPORT", "MY_#*")},
        {"names that the environment may override",
         {3, 1000},
         by_setting("NCCL_ENV_VAULT_OVERRIDE", "MY_#")},
        {"tags of a node", {3, 1000}, by_setting("NCCL_ENV_VAULT_FACTS", "tag:t#")},
        {"headers",
         {2, 40},
         [this](size_t count) {
           return Plugin(With(Store({}), {{"VAULT_HEADERS", ToJson(Named(count, "H#"))}}));
         }},
        {"variables",
         {90, 3000},
         [this](size_t count) { return Plugin(With(Store(Entries(24)), Named(count, "V_#"))); }},
        {"locked variables",
         {9, 3000},
         [this](size_t count) {
           return Plugin(With(Store({{"NCCL_ENV_LOCKED", "FI_*"}}), Named(count, "FI_#")));
         }},
        {"variables, under a launcher",
         {9, 500},
         [this](size_t count) {
           return CommandContender(
               "",
               {kNcclVault, "exec", "--plugin", "--", test_support::kPluginHost, plugin_, "init"},
               With(With(Store(Entries(24)), Named(count, "FI_#")),
                    {{"NCCL_CONF_FILE", "/dev/null"}}),
               "init 0");
         }},
        {"lines of a conf file", {20, 10000}, [this](size_t count) {
           return CommandContender(
               "", {kNcclVault, "show"},
               With(Store({}), {{"NCCL_CONF_FILE", Write(Numbered(count, "FI_#=1", "\n"))}}), "ZZ");
         }}};
  }

  std::vector<Input> OfFiles() {
    const auto by_import = [this](const std::function<std::string(size_t)>& text) {
      return [=, this](size_t count) {
        return CommandContender("", {kNcclVault, "import", Write(text(count))}, {}, "FI_0");
      };
    };
    const auto by_records = [this](const char* job, const char* rank, const char* step) {
      return [=, this](size_t count) {
        std::string lines;
        for (size_t number = 0; number < count; ++number) {
          const auto member = [&](const char* name, const char* value) {
            return std::string(",\"") + name + "\":" + (*value == '#' ? to_string(number) : value);
          };
          const std::string id = *job == '#' ? to_string(number) : job;
          lines +=
              R"({"nccl_env_vault":1,"event":"init","outcome":"loaded","time":"2026-01-01T00:00:00Z")" +
              member("rank", rank) +
              member("ranks", *rank == '#' ? to_string(count).c_str() : "1") + member("pid", "#") +
              member("step", step) + R"(,"digest":"d","job":")" + id + "\"}\n";
        }
        return CommandContender("", {kNcclVault, "explain", Write(lines)}, {}, "ok");
      };
    };
    return {{"entries of an imported file", {24}, by_import([](size_t count) {
               return Numbered(count, "export FI_#=1", "\n");
             })},
            {"entries of imported JSON", {24}, by_import([](size_t count) {
               return ToJson(Named(count, "FI_#"));
             })},
            {"comments of an imported file", {50, 5000}, by_import([](size_t count) {
               return "FI_0=1\n" + Numbered(count, "; note #", "\n");
             })},
            {"repeats on one imported line", {2, 5000}, by_import([](size_t count) {
               std::string line = "export";
               while (count-- > 0) line += " FI_0=1 FI_0";
               return line;
             })},
            {"exports under a long section", {2, 5000}, by_import([](size_t count) {
               std::string text = "export FI_0=1\n[tag:" + std::string(200, 't') + "]\nexport A=1";
               while (count-- > 0) text += " A";
               return text;
             })},
            {"records of a job", {16, 2000}, by_records("7", "#", "0")},
            {"steps of a job", {2, 2000}, by_records("7", "0", "#")},
            {"jobs in the records", {20, 2000}, by_records("#", "0", "0")}};
  }

 private:
  // Gives the settings that read `entries`, and ZZ.
  Env Store(const Env& entries) {
    const std::string path = "secret/tenfold-" + to_string(++made_);
    const test_support::RealVault& vault = SharedVault();
    vault.PutRaw(path, ToJson(With(entries, last_)));
    return With(vault.ClientEnv(vault.root_token()),
                {{"NCCL_ENV_VAULT_PATH", path}, {"NCCL_ENV_VAULT_REQUIRED", "1"}});
  }

  std::string Write(const std::string& text) { return folder_.Write(to_string(++made_), text); }
  Contender Plugin(const Env& settings) const {
    return PluginContender("", plugin_, settings, last_);
  }

  const Env last_ = {{"ZZ", "last"}};
  std::string plugin_;
  test_support::TempDir folder_;
  int made_ = 0;
};

}  // namespace

Rows MeasureTenfold(const Options& options) {
  Inputs inputs(options.builds.back());
  std::vector<Input> all = inputs.OfALoad();
  std::ranges::move(inputs.OfFiles(), std::back_inserter(all));
  const auto name_of = [](const Input& input, size_t size) {
    return input.name + ": " + to_string(size);
  };
  std::map<std::string, Contender> by_name;
  for (const Input& input : all) {
    for (const size_t small : input.sizes) {
      for (const size_t size : {small, 10 * small})
        by_name[name_of(input, size)] = {name_of(input, size), input.of_size(size).run};
    }
  }
  std::vector<Contender> contenders;
  contenders.reserve(by_name.size());
  for (const auto& [name, contender] : by_name) contenders.push_back(contender);
  const Medians medians = Race(contenders, kRounds);

  Rows rows;
  for (const Input& input : all) {
    for (const size_t size : input.sizes) {
      const std::string what = name_of(input, 10 * size);
      const Sample& large = medians.at(what);
      const Sample& small = medians.at(name_of(input, size));
      rows.push_back({what, to_string(size), "ms", large.total_ms, small.total_ms, kMostGrowth});
      rows.push_back({what, to_string(size), "MiB", large.peak_kib / 1024, small.peak_kib / 1024,
                      kMostGrowth});
    }
  }
  return rows;
}

}  // namespace bench
