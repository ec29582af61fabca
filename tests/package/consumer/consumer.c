#include <nccl_env_vault/get.h>
#include <stdio.h>

int main(void) {
  const char* value = ncclEnvVaultGet("GREETING");
  puts(value != NULL ? value : "unset");
  return 0;
}
