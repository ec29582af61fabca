#include "plugin/chain.h"

#include <atomic>
#include <cstring>

#include "base/printable.h"
#include "base/signals.h"
#include "base/text.h"
#include "job/env_plugin.h"
#include "secret/parameters.h"

namespace env_vault {
namespace {

constexpr char kEcho[] = "NCCL_ENV_VAULT_ECHO";
constinit std::atomic<bool> heard_echo = false;

template <typename Abi, typename... Logger>
ncclResult_t Start(const Abi& abi, const Caller& caller, NextPlugin& next, Logger... logger) {
  const SignalsLetThrough while_it_may_wait;
  const ncclResult_t result =
      abi.init(caller.major, caller.minor, caller.patch, caller.suffix, logger...);
  if (result == ncclSuccess) next = {abi.getEnv, abi.finalize};
  return result;
}

}  // namespace

Status StartNext(const std::string& setting, const Caller& caller, NextPlugin& next,
                 ncclResult_t& result) {
  const EnvPlugin plugin = OpenEnvPlugin(setting, caller.library);
  if (const std::string why = WhyNotNext(setting, plugin); !why.empty()) return BadSetting(why);
  const std::string subject = "NCCL_ENV_VAULT_NEXT " + QuotedPlugin(setting);
  result = plugin.v2 != nullptr ? Start(*plugin.v2, caller, next, caller.logger)
                                : Start(*plugin.v1, caller, next);
  if (result != ncclSuccess) {
    return BadSetting(
        Concat(subject, " failed in its init, with error ", static_cast<int>(result)));
  }
  heard_echo = false;
  next.get_env(kEcho);
  if (!heard_echo) return Ok();
  next.get_env = nullptr;
  return BadSetting(subject + " asks this plugin in turn; name another, or unset it");
}

Environment AskForParameters(const NextPlugin& next) {
  Environment answers;
  for (const Parameter& parameter : Parameters()) {
    if (next.get_env == nullptr || !AsksThePlugin(parameter.reader)) continue;
    const std::string name(parameter.name);
    if (const char* value = next.get_env(name.c_str())) answers[name] = value;
  }
  return answers;
}

void NoteLookUp(const char* name) {
  if (strcmp(name, kEcho) == 0) heard_echo = true;
}

}  // namespace env_vault
