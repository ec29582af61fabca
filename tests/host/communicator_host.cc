// Runs the steps that its arguments name, and prints a line for each that has a result:
//
//   nccl:FILE         from now on, uses that made-up NCCL
//   start:VERSION     has it start the plugin
//   ask:NAME          asks as it would
//   get:NAME          asks through get.h
//   getenv:NAME
//   setenv:NAME=VALUE
//   load:FILE         loads a library into the global scope
//   make:TAG,...      makes a communicator; "me" is this rank, and "same" has its tag
//   time:TAG,...      the same, but prints the milliseconds that went to the plugins
//   race:TAG,...      does that on four threads, while four others make one of equal ranks

#include <algorithm>
#include <iostream>
#include <sstream>
#include <thread>
#include <vector>

#include "host/loaded_plugin.h"
#include "host/made_up_nccl.h"
#include "nccl_env_vault/get.h"

namespace {

using test_support::Check;
using test_support::kOwnTag;
using test_support::MadeUpNccl;

struct Made {
  std::string result;
  double milliseconds;
};

Made Make(const MadeUpNccl& nccl, const std::string& list) {
  std::vector<int32_t> tags;
  int rank = 0;
  std::istringstream words(list);
  for (std::string word; std::getline(words, word, ',');) {
    if (word == "me") rank = static_cast<int>(tags.size());
    tags.push_back(word == "me" || word == "same" ? kOwnTag : std::stoi(word));
  }
  double milliseconds = 0;
  const char* error =
      nccl.communicate(tags.data(), static_cast<int>(tags.size()), rank, &milliseconds);
  return {error == nullptr ? "made" : error, milliseconds};
}

void Race(const MadeUpNccl& nccl, const std::string& list) {
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int at = 0; at < 8; ++at) {
    threads.emplace_back([&, is_equal = at % 2 == 0] {
      for (int round = 0; round < 5; ++round) {
        Check((Make(nccl, is_equal ? "me,same" : list).result == "made") == is_equal,
              "each thread has its own communicator's result");
      }
    });
  }
}

void Print(const char* value) { std::cout << (value == nullptr ? "unset" : value) << std::endl; }

}  // namespace

int main(int argc, char** argv) {
  const MadeUpNccl* nccl = nullptr;
  for (int at = 1; at < argc; ++at) {
    const std::string step = argv[at];
    const std::string verb = step.substr(0, step.find(':'));
    const std::string operand = step.substr(verb.size() + 1);
    if (verb == "nccl") {
      nccl = static_cast<const MadeUpNccl*>(dlsym(dlopen(operand.c_str(), RTLD_NOW), "MadeUpNccl"));
    }
    Check(nccl != nullptr, "there is an NCCL");
    if (verb == "start") Check(nccl->start(std::stoi(operand)) == 0, "the plugin starts");
    if (verb == "ask") Print(nccl->ask(operand.c_str()));
    if (verb == "get") Print(ncclEnvVaultGet(operand.c_str()));
    if (verb == "getenv") Print(getenv(operand.c_str()));
    if (verb == "setenv") putenv(argv[at] + verb.size() + 1);
    if (verb == "load")
      Check(dlopen(operand.c_str(), RTLD_NOW | RTLD_GLOBAL) != nullptr, "it loads");
    if (verb == "make") Print(Make(*nccl, operand).result.c_str());
    if (verb == "time") std::cout << Make(*nccl, operand).milliseconds << std::endl;
    if (verb == "race") Race(*nccl, operand);
  }
}
