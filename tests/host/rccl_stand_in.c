/* A stand-in for an RCCL with the env plugin loader, of which no build can be had. It has what sets
 * RCCL apart: its exports, its log levels, its plugin names, and its tuning of a parameter that
 * plain getenv does not show. It reads no conf file. nccl-host runs it. */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nccl/env_v1.h"
#include "nccl/env_v2.h"

enum { kError = 1, kVersion, kWarn, kInfo };

static char last_error[1024];

__attribute__((format(printf, 5, 6))) static void Log(ncclDebugLogLevel level, unsigned long flags,
                                                      const char* file, int line,
                                                      const char* format, ...) {
  (void)flags, (void)file, (void)line;
  char text[sizeof(last_error)];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof(text), format, arguments);
  va_end(arguments);
  if ((int)level == kWarn) memcpy(last_error, text, sizeof(text));
  const char* debug = getenv("NCCL_DEBUG");
  if (debug == NULL || ((int)level == kInfo && strcmp(debug, "INFO") != 0)) return;
  printf("%s%s\n",
         (int)level == kWarn   ? "NCCL WARN "
         : (int)level == kInfo ? "NCCL INFO "
                               : "",
         text);
}

static void* OpenPlugin(void) {
  const char* setting = getenv("NCCL_ENV_PLUGIN");
  if (setting == NULL || setting[0] == '\0') return dlopen("librccl-env.so", RTLD_NOW);
  char file[4096];
  snprintf(file, sizeof(file), "librccl-env-%s.so", setting);
  return dlopen(strchr(setting, '/') != NULL ? setting : file, RTLD_NOW);
}

ncclResult_t ncclAllToAllv(void) { return ncclInvalidUsage; }

ncclResult_t ncclGetVersion(int* version) {
  *version = 23004;
  return ncclSuccess;
}

/* STAND_IN_HAS_V1 makes it one of the earlier builds, which know no other ABI. With
 * STAND_IN_LACKS_GPU it fails after the plugin's init. */
ncclResult_t ncclGetUniqueId(void* id) {
  (void)id;
  void* library = OpenPlugin();
  if (library == NULL) return ncclSuccess;
  const ncclEnv_v1_t* v1 = dlsym(library, "ncclEnvPlugin_v1");
  const ncclEnv_v2_t* v2 =
      getenv("STAND_IN_HAS_V1") != NULL ? NULL : dlsym(library, "ncclEnvPlugin_v2");
  Log((ncclDebugLogLevel)kInfo, NCCL_ALL, "", 0, "ENV/Plugin: Using %s (v%d)", v1->name,
      v2 != NULL ? 2 : 1);
  const ncclResult_t result = v2 != NULL ? v2->init(2, 30, 4, "", Log) : v1->init(2, 28, 3, "");
  printf("protocol %s\n", getenv("NCCL_PROTO") != NULL ? v1->getEnv("NCCL_PROTO") : "tuned");
  printf("last error: %s\n", last_error);
  return getenv("STAND_IN_LACKS_GPU") != NULL ? ncclUnhandledCudaError : result;
}
