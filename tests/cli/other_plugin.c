/* An env plugin that is not ours. */
#include <signal.h>
#include <stdlib.h>

#include "nccl/env_v1.h"

__attribute__((constructor)) static void CrashIfAsked(void) {
  if (getenv("OTHER_PLUGIN_CRASHES") != NULL) raise(SIGKILL);
}

static ncclResult_t Init(uint8_t major, uint8_t minor, uint8_t patch, const char* suffix) {
  (void)major, (void)minor, (void)patch, (void)suffix;
  return ncclSuccess;
}
static ncclResult_t Finalize(void) { return ncclSuccess; }
static const char* GetEnv(const char* name) { return getenv(name); }

const ncclEnv_v1_t ncclEnvPlugin_v1 = {"otherEnv", Init, Finalize, GetEnv};
