#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <string>

#include "mock-vault/messages.h"

namespace mock_vault {

// Answers a request in place of Vault.
struct Fault {
  enum Kind {
    kReply,    // Sends `body` with its length.
    kCutOff,   // Promises the whole of `body`, sends `sent_bytes` of it, and closes.
    kEndless,  // Sends `body`, then spaces for ever, in chunks.
    kDrip,     // The same, a byte at a time and slowly.
    kHang,     // Sends nothing until the server stops.
    kPass,     // Lets Vault answer, with `headers` and `delay`.
  };
  static constexpr int kAlways = -1;

  Kind kind = kReply;
  int status = 200;
  std::string body;
  Headers headers;  // Each replaces the usual header of that name.
  size_t sent_bytes = 0;
  int times = 1;
  std::chrono::milliseconds delay{0};  // Before the first byte.
  bool reaches_vault = false;          // Vault carries the request out, and only its reply is lost.
};

inline constexpr int kAlways = Fault::kAlways;

// Faults in the order in which requests will meet them. Not thread-safe.
class FaultQueue {
 public:
  void Add(Fault fault);
  void Clear() { faults_.clear(); }
  std::optional<Fault> Next();

 private:
  std::deque<Fault> faults_;
};

}  // namespace mock_vault
