/* Loads the plugin in main, and again after any exit handler that the first load registered:
 *
 *   exit-host PLUGIN
 */

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "nccl/env_v1.h"

static const ncclEnv_v1_t* plugin;

static void Load(void) {
  if (plugin == NULL) return;
  printf("init %d\n", (int)plugin->init(2, 28, 9, ""));
  plugin->finalize();
}

int main(int argc, char** argv) {
  void* library = argc == 2 && atexit(Load) == 0 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
  if (library == NULL) return 2;
  plugin = dlsym(library, "ncclEnvPlugin_v1");
  Load();
  return 0;
}
