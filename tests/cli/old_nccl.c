/* As much of an NCCL from before env plugins as `nccl-vault check` looks at. */
#include "nccl/types.h"

const char* const kParameters[] = {"NCCL_ONLY_IN_LIBRARY", "RCCL_ONLY_IN_LIBRARY"};

ncclResult_t ncclGetVersion(int* version) {
  *version = 22703;
  return ncclSuccess;
}

ncclResult_t ncclGetUniqueId(void* id) { return id != 0 ? ncclSuccess : ncclInvalidArgument; }
