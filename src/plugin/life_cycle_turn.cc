#include "plugin/life_cycle_turn.h"

#include <pthread.h>

#include <atomic>
#include <mutex>

namespace env_vault {
namespace {

constinit std::mutex life_cycle;
constinit std::atomic<pthread_t> holder{};

void BeforeFork() {
  if (!LifeCycleTurn::IsHeldHere()) life_cycle.lock();
}

void AfterFork() {
  if (!LifeCycleTurn::IsHeldHere()) life_cycle.unlock();
}

__attribute__((constructor)) void MakeForksWait() {
  pthread_atfork(BeforeFork, AfterFork, AfterFork);
}

}  // namespace

bool LifeCycleTurn::IsHeldHere() { return pthread_equal(holder, pthread_self()) != 0; }

LifeCycleTurn::LifeCycleTurn() {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
  life_cycle.lock();
  holder = pthread_self();
}

LifeCycleTurn::~LifeCycleTurn() {
  holder = pthread_t{};
  life_cycle.unlock();
  pthread_setcancelstate(cancel_state_, nullptr);
}

}  // namespace env_vault
