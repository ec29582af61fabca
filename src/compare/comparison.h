#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "compare/cumem.h"
#include "compare/judgement.h"
#include "compare/profiler.h"
#include "job/library.h"
#include "settings/settings.h"

// The ranks of a communicator compare their settings while NCCL makes it. NCCL has no API for that,
// so this folder, and no other, relies on how it works inside. It gives NCCL three answers:
//
// 1. NCCL_CUMEM_ENABLE. NCCL takes this number only as true or false, but sends all of it to every
//    rank. So where it would be true anyway (cumem.h), the answer is a digest of this rank's
//    settings (tag.h).
// 2. NCCL_PROFILER_PLUGIN. The answer names this library (profiler.h), whose init NCCL then calls
//    with an address in each new communicator. From there it reads the ranks' tags (search.h), and
//    compares them (judgement.h).
// 3. NCCL_PROTO. A profiler cannot fail a communicator, but the same thread asks for this name
//    next. If the ranks differ, the answer is a message that NCCL rejects, and quotes in its error.
//
// Nothing writes to NCCL's memory, sends anything, or waits for another rank. On a release that has
// not been tested (releases.h), NCCL gets none of these answers.
namespace env_vault {

inline constexpr char kProfilerName[] = "NCCL_PROFILER_PLUGIN";
inline constexpr char kProtoName[] = "NCCL_PROTO";

// What a process has from the secret.
struct FromSecret {
  struct Value {
    std::string fingerprint;  // A copy could end up in a core dump.
    std::string layer;
  };

  std::vector<SecretPath> layers;  // None if it was not read.
  std::map<std::string, Value> compared;
};

// One copy of NCCL in this process, and what the comparison needs from the plugin to serve it.
struct Participant {
  const void* nccl;  // An address in that copy.
  JobLibrary library;
  CompareMode mode;
  FromSecret secret;
  bool has_records;
  const char* (*look_up)(const char* name);  // Gives the plugin's own answer.
  // Is told of each communicator. A process logs each kind of message only once.
  void (*report)(const NewCommunicator& communicator, const Judgement& judgement);
  void (*inform)(const char* line);
};

// Takes the place of any earlier participant at the same address.
void JoinComparison(Participant participant);

inline bool ComparisonMayAnswer(std::string_view name) {
  return name == kCuMemName || name == kProfilerName || name == kProtoName;
}

// Gives the answer for one of those names, in place of the plugin's own `value`. That is `value`
// again unless the code at `asker` is a participant's. For NCCL_PROTO it neither waits nor
// allocates, until a communicator has been refused.
const char* AnswerOfComparison(std::string_view name, const char* value,
                               const void* asker) noexcept;

}  // namespace env_vault
