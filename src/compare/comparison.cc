#include "compare/comparison.h"

#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <memory>
#include <utility>

#include "base/fingerprint.h"
#include "base/printable.h"
#include "base/text.h"
#include "compare/releases.h"
#include "compare/search.h"
#include "compare/tag.h"
#include "compare/users_profiler.h"
#include "job/env_plugin.h"
#include "job/node_facts.h"
#include "secret/parameters.h"

namespace env_vault {
namespace {

// NCCL rejects a list that starts so, and quotes all of it once, whatever follows.
constexpr char kRefusedList[] = ";the cause is on the next line;\n";

// What this process says to the other ranks. NCCL keeps its first answer, so it never changes.
struct Sent {
  int32_t tag;
  std::string tag_text;
  Introduction introduction;
};

// None is ever freed, since NCCL's threads may use one while the process exits.
struct Member : Participant {
  AddressRange code;
  bool is_left_alone;
  Member* earlier;
  std::atomic<const Sent*> sent = nullptr;
};

constinit std::atomic<Member*> newest_member = nullptr;
constinit std::atomic<bool> has_logged_values = false;
constinit std::atomic<bool> has_logged_versions = false;

// A thread's first use of `refusal` may allocate, so `has_refused` is looked at first.
constinit std::atomic<bool> has_refused = false;
constinit thread_local struct {
  bool is_due;
  char text[1024];
} refusal = {};

Member* MemberAt(const void* address) {
  Member* member = newest_member;
  while (member != nullptr && !member->code.Holds(address)) member = member->earlier;
  return member == nullptr || member->is_left_alone ? nullptr : member;
}

// Gives "NCCL_ALGO=Ring NCCL_PROTO=LL from secret/nccl@7 and NCCL_BUFFSIZE=1 from the environment".
std::string DescribeValues(const Environment& values, const FromSecret& secret) {
  std::map<std::string, std::string> by_source;
  for (const auto& [name, value] : values) {
    const char* in_environment = getenv(name.c_str());
    std::string source =
        in_environment != nullptr && value == in_environment ? "the environment" : kNextName;
    if (secret.compared.contains(name) &&
        secret.compared.at(name).fingerprint == Fingerprint(value))
      source = secret.compared.at(name).layer;
    by_source[source] += Concat(name, "=", IsPublic(name, value) ? value : kMasked, " ");
  }
  std::vector<std::string> parts;
  parts.reserve(by_source.size());
  for (const auto& [source, list] : by_source) parts.push_back(Concat(list, "from ", source));
  return Join(parts, " and ");
}

const char* TagOf(Member& member) {
  if (const Sent* sent = member.sent) return sent->tag_text.c_str();  // As under NCCL_NO_CACHE.
  Environment values;
  for (const Parameter& parameter : Parameters()) {
    if (!parameter.is_compared) continue;
    const std::string name(parameter.name);
    if (const char* value = member.look_up(name.c_str())) values[name] = value;
  }
  const int32_t tag = Tag::Of(values, member.secret.layers).Encode();
  auto sent =
      std::make_unique<Sent>(Sent{tag,
                                  Concat(tag),
                                  {HostName(), FormatSecretPaths(member.secret.layers),
                                   DescribeValues(values, member.secret), member.has_records}});
  const Sent* first = nullptr;
  if (member.sent.compare_exchange_strong(first, sent.get())) first = sent.release();
  return first->tag_text.c_str();
}

Judgement Compare(const Member& member, const NewCommunicator& communicator) {
  const Sent* sent = member.sent;
  if (communicator.ranks < 2) return {kAgree};
  if (sent == nullptr) return {kUnchecked, kCuMemIsOff};
  const std::vector<int32_t> tags =
      FindTags({communicator.context, communicator.rank, communicator.ranks,
                static_cast<int32_t>(member.library.version), sent->tag});
  if (tags.empty()) return {kUnchecked, "the ranks' tags could not be read from NCCL's memory"};
  return Judge(tags, communicator.rank, sent->introduction);
}

void OnNewCommunicator(const NewCommunicator& communicator) noexcept try {
  // An earlier communicator of this thread may have failed before it asked for its refusal.
  if (has_refused) refusal.is_due = false;
  const Member* member = MemberAt(communicator.nccl);
  if (member == nullptr) return;
  Judgement judgement = Compare(*member, communicator);
  const bool differs = judgement.verdict == kDiffer;
  if (differs && member->mode == CompareMode::kStop) {
    snprintf(refusal.text, sizeof(refusal.text), "%s%s %s", kRefusedList, kOurPluginName,
             judgement.message.c_str());
    has_refused = refusal.is_due = true;
  }
  judgement.is_logged = judgement.is_logged && !judgement.message.empty() &&
                        !(differs ? has_logged_values : has_logged_versions).exchange(true);
  member->report(communicator, judgement);
} catch (const std::exception&) {  // With no memory to compare, the job runs.
}

bool BecomesProfiler(const Member& member, const char* wanted) {
  const std::optional<void*> users =
      OpenUsersProfiler(member.nccl, wanted, member.look_up("NCCL_NET_PLUGIN"));
  const bool stands = users && StandBeforeProfiler(*users, OnNewCommunicator);
  dlerror();  // The host's next check must not find a failure of ours.
  if (!stands)
    member.inform("does not compare the ranks: NCCL must load the user's profiler itself");
  return stands;
}

}  // namespace

void JoinComparison(Participant participant) {
  const AddressRange code = AddressesOfLibraryAt(participant.nccl);
  const bool is_left_alone = !WhyLeftAlone(participant.library, participant.mode).empty();
  newest_member = new Member{std::move(participant), code, is_left_alone, newest_member};
}

const char* AnswerOfComparison(std::string_view name, const char* value, const void* asker) noexcept
    try {
  Member* member = MemberAt(asker);
  if (member == nullptr) return value;
  if (name == kCuMemName) return IsSureToUseCuMem(value) ? TagOf(*member) : value;
  // The file's name is our SONAME, which dlopen finds among the loaded libraries.
  if (name == kProfilerName) return BecomesProfiler(*member, value) ? kOurPluginFile : value;
  return has_refused && std::exchange(refusal.is_due, false) ? refusal.text : value;
} catch (const std::exception&) {
  return value;
}

}  // namespace env_vault
