#include "base/worker.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <exception>
#include <memory>
#include <mutex>

#include "base/exit_hold.h"
#include "base/printable.h"
#include "base/signals.h"
#include "base/text.h"

namespace env_vault {
namespace {

// Only touched pages cost memory. The host's thread-local data is carved out of it too.
constexpr size_t kStackBytes = 8 << 20;
constexpr size_t kGapBytes = 64 << 10;
// Near a limit on address space a new thread gets no heap of its own, and each of its allocations
// takes a page. Neither libstdc++ nor OpenSSL survives every failure that follows, so a load starts
// only with this much to spare.
constexpr size_t kSpareBytes = 32 << 20;
// The time past its deadline after which a task can only be stuck.
constexpr Duration kGrace = std::chrono::milliseconds(750);
// The wait is cut into turns, so that time in which the process stood still does not count.
constexpr Duration kTurn = std::chrono::milliseconds(250);

class Worker {
 public:
  explicit Worker(std::function<void()> task) : task_(std::move(task)) {}
  ~Worker() {
    if (stack_ != MAP_FAILED) munmap(stack_, kStackBytes);
  }

  // Returns 0, or an errno value.
  int Start() {
    stack_ = mmap(nullptr, kStackBytes + kSpareBytes, PROT_NONE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (stack_ == MAP_FAILED) return errno;
    char* const usable = static_cast<char*>(stack_) + kGapBytes;
    munmap(static_cast<char*>(stack_) + kStackBytes, kSpareBytes);
    if (mprotect(usable, kStackBytes - kGapBytes, PROT_READ | PROT_WRITE) != 0) return errno;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, usable, kStackBytes - kGapBytes);
    // A thread inherits its mask, so no signal can reach it before it could block them itself.
    sigset_t all;
    sigset_t hosts;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &hosts);
    const int error = pthread_create(&thread_, &attributes, Run, this);
    pthread_sigmask(SIG_SETMASK, &hosts, nullptr);
    pthread_attr_destroy(&attributes);
    return error;
  }

  // Returns false if the thread still runs, and so still needs this object.
  bool Join(Duration limit) {
    std::unique_lock lock(mutex_);
    while (!done_ && limit > Duration::zero()) {
      const Duration began = system_clock.Monotonic();
      const SignalsLetThrough while_waiting;
      finished_.wait_for(lock, kTurn, [this] { return done_; });
      const Duration turn = system_clock.Monotonic() - began;
      if (turn > 2 * kTurn) stood_still_ += turn - kTurn;
      limit = (SawExit() ? std::min(limit, kExitPatience) : limit) - kTurn;
    }
    const bool done = done_;
    lock.unlock();
    done ? pthread_join(thread_, nullptr) : pthread_detach(thread_);
    return done;
  }

  bool SawExit() const { return ExitCount() != exits_before_; }
  Duration stood_still() const { return stood_still_; }
  const char* failure() const { return failure_; }

 private:
  static void* Run(void* self) {
    auto& worker = *static_cast<Worker*>(self);
    // Allocate the thread-local data now: if a throw has to, a lack of memory aborts.
    [[maybe_unused]] const volatile int none = std::uncaught_exceptions();
    try {
      worker.task_();
    } catch (const std::exception& exception) {
      worker.failure_ = DescribeException(exception);
    }
    const std::lock_guard lock(worker.mutex_);
    worker.done_ = true;
    worker.finished_.notify_one();
    return nullptr;
  }

  std::function<void()> task_;
  void* stack_ = MAP_FAILED;
  pthread_t thread_{};
  std::mutex mutex_;
  std::condition_variable finished_;
  bool done_ = false;
  const int exits_before_ = ExitCount();
  Duration stood_still_{};
  const char* failure_ = nullptr;
};

}  // namespace

Result<Duration> RunOnWorker(std::function<void()> task, Duration deadline) {
  auto worker = std::make_unique<Worker>(std::move(task));
  if (const int error = worker->Start()) {
    return Error{ErrorKind::kSystem, Concat("cannot start a thread (", ErrnoText(error),
                                            "); check the job's limits on processes and memory")};
  }
  if (worker->Join(deadline + kGrace)) {
    if (worker->failure() != nullptr) return Error{ErrorKind::kSystem, worker->failure()};
    return worker->stood_still();
  }
  const Worker* abandoned = worker.release();
  if (abandoned->SawExit()) return Error{ErrorKind::kSystem, "the process is exiting"};
  return Error{ErrorKind::kUnavailable,
               "a system call was still blocked after VAULT_CLIENT_TIMEOUT; check DNS, and the "
               "file systems that hold the token, the certificates and HOME"};
}

}  // namespace env_vault
