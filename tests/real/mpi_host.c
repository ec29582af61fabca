// Starts the MPI library in its first argument, runs the rest of them as a command, and ends MPI.

#include <dlfcn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char** argv) {
  void* library = argc > 2 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
  if (library == NULL) {
    fprintf(stderr, "mpi-host: %s\n", argc > 2 ? dlerror() : "give a library and a command");
    return 2;
  }
  int (*start)(int*, char***) = NULL;
  int (*end)(void) = NULL;
  *(void**)&start = dlsym(library, "MPI_Init");
  *(void**)&end = dlsym(library, "MPI_Finalize");
  if (start(NULL, NULL) != 0) return 1;
  const pid_t child = fork();
  if (child == 0) _exit(execv(argv[2], argv + 2));
  int status = 1;
  waitpid(child, &status, 0);
  return end() != 0 || status != 0;
}
