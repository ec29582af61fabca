/* get_user PLUGIN: asks get.h for NCCL_ALGO before the plugin is loaded, and after its init. */

#include <nccl_env_vault/get.h>
#include <stdio.h>

struct Plugin {
  const char* name;
  int (*init)(unsigned char major, unsigned char minor, unsigned char patch, const char* suffix);
};

int main(int argc, char** argv) {
  puts(ncclEnvVaultGet("NCCL_ALGO"));
  const struct Plugin* plugin = dlsym(dlopen(argv[argc - 1], RTLD_NOW), "ncclEnvPlugin_v1");
  printf("%s %d\n", plugin->name, plugin->init(2, 28, 9, ""));
  puts(ncclEnvVaultGet("NCCL_ALGO"));
  return ncclEnvVaultGet("NO_SUCH_NAME") != NULL;
}
