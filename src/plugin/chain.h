#pragma once

#include <cstdint>
#include <string>

#include "base/result.h"
#include "job/library.h"
#include "nccl/types.h"
#include "settings/environment.h"

// NCCL loads one env plugin. This lets ours stand in front of another, such as a cloud vendor's.
namespace env_vault {

// Who called init, and with what.
struct Caller {
  JobLibrary AsJobLibrary() const { return {library, major * 10000 + minor * 100 + patch}; }

  const void* code;  // An address in the library.
  Library library;
  uint8_t major, minor, patch;
  const char* suffix;
  ncclDebugLogger_t logger;  // Null under ABI v1.
};

// The plugin of NCCL_ENV_VAULT_NEXT, once it has started.
struct NextPlugin {
  const char* (*get_env)(const char* name) = nullptr;
  ncclResult_t (*finalize)() = nullptr;
};

// Loads that plugin and runs its init, whose result goes into `result`. `next` is filled as soon as
// it needs a finalize. The plugin is never unloaded. This needs the LifeCycleTurn.
Status StartNext(const std::string& setting, const Caller& caller, NextPlugin& next,
                 ncclResult_t& result);

// Gives its answers for the parameters that the host may ask for.
Environment AskForParameters(const NextPlugin& next);

// Our getEnv calls this while nothing is published. That is how StartNext learns of a plugin that
// asks us in turn, and so would recurse without end.
void NoteLookUp(const char* name);

}  // namespace env_vault
