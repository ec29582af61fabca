// Preloaded into Slurm, which can be told to listen only on the address of the machine's name.

#include <stdio.h>

__attribute__((visibility("default"))) int gethostname(char* name, size_t size) {
  return snprintf(name, size, "localhost") < (int)size ? 0 : -1;
}
