/* A tuner plugin that tunes nothing. When NCCL starts it, it prints which of the secrets that
 * scripts/test-gpu stores it can see, and by which route. */

#include <stdio.h>
#include <string.h>

#include "nccl/types.h"
#include "nccl_env_vault/get.h"

/* Version 4 of NCCL's tuner interface. */
typedef struct {
  const char* name;
  ncclResult_t (*init)(size_t ranks, size_t nodes, ncclDebugLogger_t log, void** context);
  ncclResult_t (*tune)(void* context, int collective, size_t bytes, int operations, float** costs,
                       int algorithms, int protocols, int registered, int* channels);
  ncclResult_t (*destroy)(void* context);
} Tuner;

static const char* Verdict(const char* value, const char* expected) {
  if (value == NULL) return "unset";
  return strcmp(value, expected) == 0 ? "matches" : "differs";
}

static void Report(const char* name, const char* expected) {
  fprintf(stderr, "tuner: %s: get.h %s, getenv %s\n", name,
          Verdict(ncclEnvVaultGet(name), expected), Verdict(getenv(name), expected));
}

static ncclResult_t Init(size_t ranks, size_t nodes, ncclDebugLogger_t log, void** context) {
  Report("TUNER_PRIVATE_KEY", "private&1");
  Report("TUNER_EXPORTED_KEY", "exported&2");
  *context = NULL;
  return ncclSuccess;
}

static ncclResult_t Tune(void* context, int collective, size_t bytes, int operations, float** costs,
                         int algorithms, int protocols, int registered, int* channels) {
  return ncclSuccess;
}

static ncclResult_t Destroy(void* context) { return ncclSuccess; }

const Tuner ncclTunerPlugin_v4 = {"secretReader", Init, Tune, Destroy};
