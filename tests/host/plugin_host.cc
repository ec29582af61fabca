// Loads an env plugin as NCCL does, and runs the steps that its arguments name:
//
//   plugin-host PLUGIN STEP...
//
// A step is init, init-v1, get:NAME, getenv:NAME, setenv:NAME=VALUE, unsetenv:NAME, conf:FILE,
// finalize or abort.
//
// Results go to stdout, and the plugin's log to stderr.

#include <dlfcn.h>
#include <strings.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <string>

#include "nccl/env_v1.h"
#include "nccl/env_v2.h"

namespace {

// Like NCCL's logger, silent unless NCCL_DEBUG asks for the level.
__attribute__((format(printf, 5, 6))) void Log(ncclDebugLogLevel level, unsigned long /*flags*/,
                                               const char* /*file*/, int /*line*/,
                                               const char* format, ...) {
  const char* debug = getenv("NCCL_DEBUG");
  if (debug == nullptr) return;
  const bool is_warning = level == NCCL_LOG_WARN;
  if (strcasecmp(debug, "INFO") != 0 && !(is_warning && strcasecmp(debug, "WARN") == 0)) return;
  fputs(is_warning ? "NCCL WARN " : "NCCL INFO ", stderr);
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);  // NOLINT(clang-analyzer-valist.Uninitialized)
  va_end(arguments);
  fputc('\n', stderr);
}

void* Open(const std::string& name) {
  void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library != nullptr || name.find('/') != std::string::npos) return library;
  return dlopen(("libnccl-env-" + name + ".so").c_str(), RTLD_NOW | RTLD_LOCAL);
}

void LoadConfFile(const std::string& path) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const size_t equals = line.find('=');
    if (!line.starts_with('#') && equals != std::string::npos)
      setenv(line.substr(0, equals).c_str(), line.substr(equals + 1).c_str(), 0);
  }
}

void PrintValue(const std::string& name, const char* value) {
  std::cout << (value != nullptr ? "value " : "unset ") << std::quoted(name);
  if (value != nullptr) std::cout << ' ' << std::quoted(value);
  std::cout << std::endl;
}

}  // namespace

int main(int argc, char** argv) {
  void* library = argc > 1 ? Open(argv[1]) : nullptr;
  if (library == nullptr) {
    std::cerr << "plugin-host: " << (argc > 1 ? dlerror() : "no plugin given") << '\n';
    return 2;
  }
  const auto* v1 = static_cast<const ncclEnv_v1_t*>(dlsym(library, "ncclEnvPlugin_v1"));
  const auto* v2 = static_cast<const ncclEnv_v2_t*>(dlsym(library, "ncclEnvPlugin_v2"));

  for (int i = 2; i < argc; ++i) {
    const std::string step = argv[i];
    const std::string operand = step.substr(step.find(':') + 1);
    if (step == "init" || step == "init-v1") {
      const int result = step == "init" ? v2->init(2, 30, 7, "", Log) : v1->init(2, 28, 9, "");
      std::cout << "init " << result << std::endl;
    } else if (step == "abort") {
      abort();
    } else if (step == "finalize") {
      if (v2->finalize() != ncclSuccess) return 1;
    } else if (step.starts_with("get:")) {
      PrintValue(operand, v2->getEnv(operand.c_str()));
    } else if (step.starts_with("getenv:")) {
      PrintValue(operand, getenv(operand.c_str()));
    } else if (step.starts_with("conf:")) {
      LoadConfFile(operand);
    } else if (step.starts_with("unsetenv:")) {
      unsetenv(operand.c_str());
    } else if (step.starts_with("setenv:")) {
      const size_t equals = operand.find('=');
      setenv(operand.substr(0, equals).c_str(), operand.substr(equals + 1).c_str(), 1);
    } else {
      std::cerr << "plugin-host: unknown step " << step << '\n';
      return 2;
    }
  }
  return dlclose(library);
}
