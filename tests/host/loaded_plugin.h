// For the host programs, which check the plugin from inside its process.
#pragma once

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <functional>
#include <string_view>

#include "nccl/env_v2.h"

namespace test_support {

inline void Check(bool holds, const char* claim) {
  if (holds) return;
  fprintf(stderr, "not true: %s\n", claim);
  _exit(1);
}

// The wait status of a forked child that runs `body`.
inline int StatusOfChild(const std::function<void()>& body) {
  const pid_t child = fork();
  if (child == 0) {
    body();
    _exit(0);
  }
  int status = 0;
  Check(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child, "a child could be forked");
  return status;
}

class LoadedPlugin {
 public:
  explicit LoadedPlugin(const char* path) : library_(dlopen(path, RTLD_NOW | RTLD_LOCAL)) {
    Check(library_ != nullptr, "the plugin loads");
    api_ = static_cast<const ncclEnv_v2_t*>(Symbol("ncclEnvPlugin_v2"));
  }

  void* Symbol(const char* name) const {
    void* symbol = dlsym(library_, name);
    Check(symbol != nullptr, "the plugin has the symbol");
    return symbol;
  }
  auto get_env() const { return api_->getEnv; }

  ncclResult_t Init() const { return api_->init(2, 30, 7, "", nullptr); }
  void Finalize() const { api_->finalize(); }
  void Close() const { dlclose(library_); }
  const char* Get(const char* name) const { return api_->getEnv(name); }

  // Whether it serves the secret that the tests store.
  bool Serves() const {
    const char* value = Get("NCCL_ALGO");
    return value != nullptr && std::string_view(value) == "Ring";
  }

 private:
  void* library_;
  const ncclEnv_v2_t* api_;
};

}  // namespace test_support
