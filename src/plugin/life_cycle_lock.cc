#include "plugin/life_cycle_lock.h"

#include <pthread.h>

#include <atomic>
#include <mutex>

namespace env_vault {
namespace {

constinit std::mutex life_cycle;
constinit std::atomic<pthread_t> holder{};

void BeforeFork() {
  if (!LifeCycleLock::IsHeldHere()) life_cycle.lock();
}

void AfterFork() {
  if (!LifeCycleLock::IsHeldHere()) life_cycle.unlock();
}

__attribute__((constructor)) void GuardAgainstFork() {
  pthread_atfork(BeforeFork, AfterFork, AfterFork);
}

}  // namespace

bool LifeCycleLock::IsHeldHere() { return pthread_equal(holder, pthread_self()) != 0; }

LifeCycleLock::LifeCycleLock() {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
  life_cycle.lock();
  holder = pthread_self();
}

LifeCycleLock::~LifeCycleLock() {
  holder = pthread_t{};
  life_cycle.unlock();
  pthread_setcancelstate(cancel_state_, nullptr);
}

}  // namespace env_vault
