// A reply's body, through every reader of one and into a table.

#include "fuzz/fuzz.h"
#include "plugin/table.h"
#include "vault/explain.h"
#include "vault/kv_layout.h"
#include "vault/reply.h"

namespace env_vault {
namespace {

void RequireServed(const Payload& payload) {
  const Snapshot snapshot{{{{}, payload}}};
  // An arena is never unmapped, and a long run would use up the mappings that the kernel allows.
  static int built = 0;
  if (++built > 20000) return;
  const Node node{{{Fact::kHost, {"a"}}, {Fact::kTag, {"a", "b"}}, {Fact::kNccl, {"2.30.7"}}}};
  const Variables none;
  const Result<Resolution> resolution = Resolve(snapshot, {}, none, node);
  if (!resolution.ok()) return RequireOneLine(resolution.error().message);
  const Result<Arena> arena = Table::Build(*resolution);
  for (const Answer& answer : resolution->answers) {
    const char* value = Table::In(*arena)->Find(answer.name).value;
    Require(value == nullptr ? !answer.value : value == answer.value,
            "the table serves what was decided");
    Require(Table::In(*arena)->IsLocked(answer.name) == (answer.lock != nullptr),
            "the table has the locks");
  }
}

}  // namespace

void Fuzz(std::string_view input) {
  constexpr std::string_view kToken = "s.MARKED-TOKEN";
  Reply reply = ReadReply({.status = 200, .body = WipedText(input)}, {kToken});
  Require(!Contains(reply.safe_complaint, kToken), "an echoed token is redacted");

  for (const int kv_version : {1, 2}) {
    const Json* secret = SecretIn(reply, kv_version);
    if (secret == nullptr) continue;
    Require(secret->source_bytes >= 2 && secret->source_bytes < input.size(), "its size is sane");
    if (const Result<Payload> payload = ReadPayload(*secret); Passed(payload))
      RequireServed(*payload);
  }
  constexpr std::string_view kPath = "team/secret/data/nccl";
  if (const std::optional<KvMount> mount = ReadMount(reply.body, kPath)) {
    Require(Holds(*mount, kPath), "a mount holds the path");
    Require(Locate(*mount, kPath, true).api_path.ends_with("nccl"), "the name stays");
  }
  for (const int status : {200, 403, 404, 503}) {
    reply.status = status;
    RequireOneLine(ExplainFailedRead(reply, 0, {}).message);
    RequireOneLine(ExplainFailedLogin(reply, kAppRoleLogin, {}).message);
    RequireOneLine(ExplainOutage(reply).message);
  }
}

}  // namespace env_vault
