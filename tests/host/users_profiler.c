/* A user's profiler of the ABI that the build gives. At the end of each communicator it prints how
 * many events it has had. */
#include <stdio.h>
#include <stdlib.h>

#include "nccl/profiler.h"

enum { kGroupsAndCollectives = 3 };

typedef struct {
  int rank;
  int events;
} Tally;

#if ABI >= 5
static ncclResult_t Init(void** context, uint64_t id, int* mask, const char* name, int nodes,
                         int ranks, int rank, ncclDebugLogger_t logger) {
#else
static ncclResult_t Init(void** context, int* mask, const char* name, uint64_t id, int nodes,
                         int ranks, int rank, ncclDebugLogger_t logger) {
#endif
  Tally* tally = calloc(1, sizeof(Tally));
  if (tally == NULL) return ncclSystemError;
  tally->rank = rank;
  *context = tally;
  *mask = kGroupsAndCollectives;
  return ncclSuccess;
}

static ncclResult_t StartEvent(void* context, void** event, void* description) {
  __atomic_add_fetch(&((Tally*)context)->events, 1, __ATOMIC_RELAXED);
  *event = context;
  return ncclSuccess;
}

static ncclResult_t StopEvent(void* event) { return ncclSuccess; }
static ncclResult_t RecordEventState(void* event, int state, void* details) { return ncclSuccess; }

static ncclResult_t Finalize(void* context) {
  const Tally* tally = context;
  printf("profiler v%d of rank %d had %s\n", ABI, tally->rank,
         tally->events > 0 ? "events" : "no event");
  fflush(stdout);
  free(context);
  return ncclSuccess;
}

#define SYMBOL_OF(abi) ncclProfiler_v##abi
#define SYMBOL(abi) SYMBOL_OF(abi)

const struct {
  const char* name;
  __typeof__(&Init) init;
  __typeof__(&StartEvent) start_event;
  __typeof__(&StopEvent) stop_event;
  __typeof__(&RecordEventState) record_event_state;
  __typeof__(&Finalize) finalize;
} SYMBOL(ABI) = {"usersProfiler", Init, StartEvent, StopEvent, RecordEventState, Finalize};
