#pragma once

#include "base/clock.h"
#include "base/result.h"

// OpenSSL frees its state in an exit handler, and a thread that is still inside it then crashes.
// The host may exit at any moment of a load, so a handler of ours runs first. It waits until no
// worker is inside OpenSSL, and a worker that comes to it later is parked for good.
namespace env_vault {

// An exit usually ends the process within this time. If init failed sooner because of one, the
// host's thread might take that as a reason to exit with another status.
inline constexpr Duration kExitPatience = std::chrono::seconds(2);

// A worker's first call, which starts OpenSSL. Fails if OpenSSL has been torn down.
Status JoinOpenSsl();

// A worker's last call, so that the end of its thread runs no code of OpenSSL's.
void LeaveOpenSsl();

// While one of these lives, exit waits for its thread, which may call OpenSSL and libcurl. It must
// not live through a sleep or beside another on the same thread.
class ExitHold {
 public:
  ExitHold();
  ~ExitHold();
  ExitHold(const ExitHold&) = delete;
  ExitHold& operator=(const ExitHold&) = delete;

  // Never returns if the process is exiting. Call it often during a long use.
  void ParkIfExiting() const;
};

// A number that grows whenever exit has come past our handler.
int ExitCount();

}  // namespace env_vault
