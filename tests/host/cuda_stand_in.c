/* A stand-in for libcuda.so.1. STAND_IN_DRIVER is its version, and STAND_IN_GPUS has a 1 for each
 * GPU with virtual memory management and a 0 for each without. With that unset, CUDA has not been
 * started. */
#include <stdlib.h>
#include <string.h>

enum { kNotInitialized = 3, kVirtualMemoryManagement = 102 };

int cuDriverGetVersion(int* version) {
  const char* given = getenv("STAND_IN_DRIVER");
  *version = given == NULL ? 13000 : (int)strtol(given, NULL, 10);
  return 0;
}

int cuDeviceGetCount(int* count) {
  const char* gpus = getenv("STAND_IN_GPUS");
  if (gpus == NULL) return kNotInitialized;
  *count = (int)strlen(gpus);
  return 0;
}

int cuDeviceGet(int* gpu, int index) {
  *gpu = index;
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int gpu) {
  *value = attribute == kVirtualMemoryManagement && getenv("STAND_IN_GPUS")[gpu] == '1';
  return 0;
}
