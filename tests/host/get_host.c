/* Uses get.h from C99:
 *
 *   get-host [PLUGIN]
 *
 * Prints what it answers for NCCL_ALGO, then whether the plugin is in the process. With PLUGIN, it
 * first loads that as NCCL does, and asks before init, after init and after finalize.
 */

#include <stdio.h>
#include <string.h>

#include "nccl/env_v1.h"
#include "nccl_env_vault/get.h"

static void Ask(void) {
  const char* value = ncclEnvVaultGet("NCCL_ALGO");
  printf("%s ", value != NULL ? value : "unset");
  if (ncclEnvVaultGet("NO_SUCH_NAME") != NULL || ncclEnvVaultGet(NULL) != NULL) exit(3);
  if (dlerror() != NULL) exit(4);
}

static int PluginIsMapped(void) {
  char line[8192];
  int found = 0;
  FILE* maps = fopen("/proc/self/maps", "r");
  if (maps == NULL) exit(5);
  while (fgets(line, sizeof(line), maps) != NULL) found |= strstr(line, "-env-vault.so") != NULL;
  fclose(maps);
  return found;
}

int main(int argc, char** argv) {
  if (argc > 1) {
    void* library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    const ncclEnv_v1_t* plugin = library != NULL ? dlsym(library, "ncclEnvPlugin_v1") : NULL;
    if (plugin == NULL) return 2;
    Ask();
    if (plugin->init(2, 28, 9, "") != ncclSuccess) return 1;
    Ask();
    plugin->finalize();
  }
  Ask();
  puts(PluginIsMapped() ? "loaded" : "not loaded");
  return 0;
}
