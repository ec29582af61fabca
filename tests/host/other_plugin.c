/* An env plugin that is not ours, with ABI v1 alone or, given WITH_V2, with both. It is told what
 * to do by these variables:
 *
 *   OTHER_ANSWERS=NAME=VALUE  getEnv has this answer of its own, and otherwise calls getenv
 *   OTHER_SETS=NAME=VALUE     init writes this to the environment
 *   OTHER_RESULT=N            init returns N
 *   OTHER_CHAINS=FILE         init and getEnv go on to that plugin
 *   OTHER_TALKS               it reports its init and finalize
 *   OTHER_LEVEL=N             under ABI v2, init logs at that level, and not as INFO
 *   OTHER_PLUGIN_CRASHES      it dies as it is loaded
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nccl/env_v1.h"
#include "nccl/env_v2.h"

static const ncclEnv_v1_t* chained;

__attribute__((constructor)) static void CrashIfAsked(void) {
  if (getenv("OTHER_PLUGIN_CRASHES") != NULL) raise(SIGKILL);
}

static ncclResult_t Init(uint8_t major, uint8_t minor, uint8_t patch, const char* suffix) {
  if (getenv("OTHER_TALKS") != NULL) fprintf(stderr, "other: init %d.%d.%d\n", major, minor, patch);
  if (getenv("OTHER_SETS") != NULL) putenv(getenv("OTHER_SETS"));
  if (getenv("OTHER_CHAINS") != NULL) {
    chained = dlsym(dlopen(getenv("OTHER_CHAINS"), RTLD_NOW), "ncclEnvPlugin_v1");
    chained->init(major, minor, patch, suffix);
  }
  const char* result = getenv("OTHER_RESULT");
  return result == NULL ? ncclSuccess : (ncclResult_t)strtol(result, NULL, 10);
}

static ncclResult_t Finalize(void) {
  if (getenv("OTHER_TALKS") != NULL) fputs("other: finalize\n", stderr);
  return ncclSuccess;
}

static const char* GetEnv(const char* name) {
  const char* answer = getenv("OTHER_ANSWERS");
  const size_t size = strlen(name);
  if (answer != NULL && strncmp(answer, name, size) == 0 && answer[size] == '=') {
    return answer + size + 1;
  }
  return chained != NULL ? chained->getEnv(name) : getenv(name);
}

const ncclEnv_v1_t ncclEnvPlugin_v1 = {"otherEnv", Init, Finalize, GetEnv};

#ifdef WITH_V2
static ncclResult_t InitV2(uint8_t major, uint8_t minor, uint8_t patch, const char* suffix,
                           ncclDebugLogger_t logger) {
  const char* level = getenv("OTHER_LEVEL");
  logger(level == NULL ? NCCL_LOG_INFO : (ncclDebugLogLevel)strtol(level, NULL, 10), NCCL_ALL,
         __FILE__, __LINE__, "other: has ABI v%d", 2);
  return Init(major, minor, patch, suffix);
}

const ncclEnv_v2_t ncclEnvPlugin_v2 = {"otherEnv", InitV2, Finalize, GetEnv};
#endif
