#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "settings/scheduling.h"

// A record is one line of JSON, which docs/records.md describes. Users keep records, so a member
// may be added, but none may change without a new format version.
namespace env_vault {

inline constexpr std::string_view kRecordMember = "nccl_env_vault";  // The first member.
inline constexpr int64_t kRecordVersion = 1;

// Within a JSON string its quotes would be escaped, so it only ever starts a record.
inline constexpr std::string_view kRecordStart = R"({"nccl_env_vault")";

// clang-tidy 14 takes the 0 in a defaulted <=> for a pointer.
// NOLINTBEGIN(modernize-use-nullptr)

// One of a record's settings.
struct Given {
  auto operator<=>(const Given&) const = default;

  std::string name;
  std::optional<std::string> value;  // None if the name is unset, or the value is secret.
  bool is_secret = false;
  // If the value did not reach a reader that calls getenv, what that reader saw.
  std::optional<std::optional<std::string>> by_getenv;
  std::string source;
  std::string condition;  // The suffix of the entry that was chosen.
  bool locked = false;
  std::vector<std::string> overruled;
};

struct LayerSeen {
  auto operator<=>(const LayerSeen&) const = default;

  std::string path;
  int64_t version = 0;
  std::string created;
  std::string mount;
};

// NOLINTEND(modernize-use-nullptr)

inline constexpr std::string_view kLoaded = "loaded", kCached = "cached", kStale = "stale",
                                  kFellBack = "fell-back", kFailed = "failed";

// The library of a record that `check` made without one.
inline constexpr char kAnyLibrary[] = "any library";

// Empty text is what is not known.
struct Record {
  enum Event { kInit, kCommunicator, kFinalize };

  struct Communicator {
    std::string id;
    int64_t rank = 0;
    int64_t ranks = 0;
    std::string verdict;
    std::string reason;  // What was left unchecked, and why.
  };

  Event event = kInit;
  std::string time;
  std::string job;
  std::optional<int64_t> step;
  std::optional<int64_t> restart;
  std::optional<int64_t> requeue;
  std::string mpi_job;
  std::string host;
  int64_t pid = 0;
  std::vector<Place> places;

  // The members of init alone.
  std::optional<int64_t> parent;  // Records of 0.2.0 lack it, and all that follows `digest`.
  std::optional<int64_t> uid;     // Records of 0.3.0 lack it.
  std::string launcher;           // The id of the nearest one above the process.
  int64_t milliseconds = 0;
  std::string library;
  std::string outcome;
  std::string error;
  std::vector<LayerSeen> layers;
  std::vector<Given> settings;
  std::string digest;
  std::string meeting;    // Two runs of one launcher never have the same at one time.
  bool is_again = false;  // This process, or one that forked it, has started NCCL before.
  std::map<std::string, std::string> hardware;  // By the name of the fact.

  Communicator communicator;             // The member of that event alone.
  std::vector<std::string> never_asked;  // The member of finalize alone.
};

Json RecordAsJson(const Record& record);

// Gives nothing if `json` lacks what a record of format 1 has.
std::optional<Record> RecordFromJson(const Json& json);

}  // namespace env_vault
