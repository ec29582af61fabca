/* Types that NCCL and RCCL share with every version of the env plugin ABI. */
#ifndef NCCL_ENV_VAULT_NCCL_TYPES_H_
#define NCCL_ENV_VAULT_NCCL_TYPES_H_

/* Numbered as in nccl.h. The header of NVIDIA's example plugin disagrees with the library. */
typedef enum {
  ncclSuccess = 0,
  ncclUnhandledCudaError = 1,
  ncclSystemError = 2,
  ncclInternalError = 3,
  ncclInvalidArgument = 4,
  ncclInvalidUsage = 5
} ncclResult_t;

/* These are NCCL's. In RCCL all but the first are one higher. */
typedef enum {
  NCCL_LOG_NONE = 0,
  NCCL_LOG_VERSION = 1,
  NCCL_LOG_WARN = 2,
  NCCL_LOG_INFO = 3,
  NCCL_LOG_ABORT = 4
} ncclDebugLogLevel;

/* Subsystem flags, which the host matches against NCCL_DEBUG_SUBSYS. */
#define NCCL_INIT 0x1UL
#define NCCL_ENV 0x80UL
#define NCCL_ALL (~0UL)

/* `format` goes to printf. */
typedef void (*ncclDebugLogger_t)(ncclDebugLogLevel level, unsigned long flags, const char* file,
                                  int line, const char* format, ...);

#endif /* NCCL_ENV_VAULT_NCCL_TYPES_H_ */
