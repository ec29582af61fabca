/* Profiler plugin ABIs v5 to v7, found as `ncclProfiler_v5` and so on. They differ only in their
 * events, which this project passes on unread. */
#ifndef NCCL_ENV_VAULT_NCCL_PROFILER_H_
#define NCCL_ENV_VAULT_NCCL_PROFILER_H_

#include <stdint.h>

#include "types.h"

typedef struct {
  const char* name;
  /* Called once for each communicator. `context` points at a member of it. */
  ncclResult_t (*init)(void** context, uint64_t id, int* event_mask, const char* name, int nodes,
                       int ranks, int rank, ncclDebugLogger_t logger);
  ncclResult_t (*startEvent)(void* context, void** event, void* description);
  ncclResult_t (*stopEvent)(void* event);
  ncclResult_t (*recordEventState)(void* event, int state, void* details);
  ncclResult_t (*finalize)(void* context);
} ncclProfiler_t;

#endif /* NCCL_ENV_VAULT_NCCL_PROFILER_H_ */
