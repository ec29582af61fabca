/* Env plugin ABI v2, found as `ncclEnvPlugin_v2`: v1 plus the host's logger. */
#ifndef NCCL_ENV_VAULT_NCCL_ENV_V2_H_
#define NCCL_ENV_VAULT_NCCL_ENV_V2_H_

#include <stdint.h>

#include "types.h"

typedef struct {
  const char* name;
  ncclResult_t (*init)(uint8_t major, uint8_t minor, uint8_t patch, const char* suffix,
                       ncclDebugLogger_t logger);
  ncclResult_t (*finalize)(void);
  const char* (*getEnv)(const char* name);
} ncclEnv_v2_t;

#endif /* NCCL_ENV_VAULT_NCCL_ENV_V2_H_ */
