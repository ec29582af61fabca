/* Env plugin ABI v1, found as `ncclEnvPlugin_v1`. NCCL 2.28.7 to 2.30.4 know no other. */
#ifndef NCCL_ENV_VAULT_NCCL_ENV_V1_H_
#define NCCL_ENV_VAULT_NCCL_ENV_V1_H_

#include <stdint.h>

#include "types.h"

typedef struct {
  const char* name;
  ncclResult_t (*init)(uint8_t major, uint8_t minor, uint8_t patch, const char* suffix);
  ncclResult_t (*finalize)(void);
  const char* (*getEnv)(const char* name);
} ncclEnv_v1_t;

#endif /* NCCL_ENV_VAULT_NCCL_ENV_V1_H_ */
