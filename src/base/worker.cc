#include "base/worker.h"

#include <pthread.h>
#include <sys/mman.h>

#include <condition_variable>
#include <csignal>
#include <memory>
#include <mutex>

#include "base/printable.h"
#include "base/text.h"

namespace env_vault {
namespace {

// Only touched pages cost memory. The host's thread-local data is carved out of it too.
constexpr size_t kStackBytes = 8 << 20;
constexpr size_t kGuardBytes = 64 << 10;
// This long after its deadline, a task can only be stuck.
constexpr auto kGrace = std::chrono::milliseconds(750);

class Worker {
 public:
  explicit Worker(std::function<void()> task) : task_(std::move(task)) {}
  ~Worker() {
    if (stack_ != MAP_FAILED) munmap(stack_, kStackBytes);
  }

  // Returns 0, or an errno value.
  int Start() {
    stack_ = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (stack_ == MAP_FAILED || mprotect(stack_, kGuardBytes, PROT_NONE) != 0) return errno;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, static_cast<char*>(stack_) + kGuardBytes,
                          kStackBytes - kGuardBytes);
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
    const bool done = finished_.wait_for(lock, limit, [this] { return done_; });
    lock.unlock();
    done ? pthread_join(thread_, nullptr) : pthread_detach(thread_);
    return done;
  }

  const char* failure() const { return failure_; }

 private:
  static void* Run(void* self) {
    auto& worker = *static_cast<Worker*>(self);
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
  const char* failure_ = nullptr;
};

}  // namespace

Status RunOnWorker(std::function<void()> task, Duration deadline) {
  auto worker = std::make_unique<Worker>(std::move(task));
  if (const int error = worker->Start()) {
    return Error{ErrorKind::kSystem, Concat("cannot start a thread (", ErrnoText(error),
                                            "); check the job's limits on processes and memory")};
  }
  if (worker->Join(deadline + kGrace)) {
    return worker->failure() == nullptr ? Ok() : Error{ErrorKind::kSystem, worker->failure()};
  }
  [[maybe_unused]] const Worker* abandoned = worker.release();
  return Error{ErrorKind::kUnavailable,
               "a system call was still blocked after VAULT_CLIENT_TIMEOUT; check DNS, and the "
               "file systems that hold the token, the certificates and HOME"};
}

}  // namespace env_vault
