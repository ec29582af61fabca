/* Lets a net, tuner or profiler plugin read a value that nccl-env-vault took from Vault.
 *
 *   const char* key = ncclEnvVaultGet("MY_PLUGIN_KEY");
 *
 * Header only, C and C++. Before glibc 2.34, link with -ldl.
 */
#ifndef NCCL_ENV_VAULT_GET_H_
#define NCCL_ENV_VAULT_GET_H_

#include <dlfcn.h>
#include <stdlib.h>

/* Answers as the plugin answers NCCL: from the secret or the environment, else NULL. It is getenv
 * when NCCL has not loaded the plugin, and never loads it itself.
 *
 * Any thread may call it. It takes the dynamic loader's lock, so call it at start-up and not on a
 * data path. Do not change or free the value; it lasts until NCCL finalizes at exit.
 */
static inline const char* ncclEnvVaultGet(const char* name) {
  /* The layout of ncclEnvPlugin_v1. */
  typedef struct {
    const char* name;
    void (*init)(void);
    void (*finalize)(void);
    const char* (*getEnv)(const char* name);
  } ncclEnvVaultPlugin;

  const ncclEnvVaultPlugin* plugin = NULL;
  const char* value = NULL;
  /* This is its SONAME, which matches under whatever path or name NCCL opened it. */
  void* library = dlopen("libnccl-env-vault.so", RTLD_LAZY | RTLD_NOLOAD);
  if (library != NULL) plugin = (const ncclEnvVaultPlugin*)dlsym(library, "ncclEnvPlugin_v1");
  if (name != NULL) value = plugin != NULL ? plugin->getEnv(name) : getenv(name);
  if (library != NULL) dlclose(library);
  (void)dlerror(); /* Leave no failure of ours for the caller's next check. */
  return value;
}

#endif /* NCCL_ENV_VAULT_GET_H_ */
