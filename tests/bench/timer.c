// Usage: bench-timer COMMAND... ['|' COMMAND...]
// Runs the command, or the two as a pipe with no shell. Then adds a line to stderr: the
// milliseconds from the first fork to the last exit, the KiB of the processes' peaks together,
// and the monotonic clock at that fork.
//
// A child's ru_maxrss starts at the size of the process that forked it, so this one is tiny.

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { kLimitSeconds = 60 };

static void Fail(const char* what) {
  perror(what);
  _exit(1);
}

static double NowInMilliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void Start(char** command, int in, int out) {
  const pid_t child = fork();
  if (child < 0) Fail("fork");
  if (child > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (dup2(in, STDIN_FILENO) < 0 || dup2(out, STDOUT_FILENO) < 0) Fail("dup2");
  execvp(command[0], command);
  Fail(command[0]);
}

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  int bar = 1;
  while (bar < argc && strcmp(argv[bar], "|") != 0) ++bar;
  argv[bar] = NULL;
  alarm(kLimitSeconds);

  const double start = NowInMilliseconds();
  if (bar + 1 < argc) {
    int ends[2];
    if (pipe(ends) != 0) Fail("pipe");
    Start(argv + 1, STDIN_FILENO, ends[1]);
    close(ends[1]);
    Start(argv + bar + 1, ends[0], STDOUT_FILENO);
    close(ends[0]);
  } else {
    Start(argv + 1, STDIN_FILENO, STDOUT_FILENO);
  }

  long peak = 0;
  int status = 0;
  struct rusage usage;
  while (wait4(-1, &status, 0, &usage) > 0) {
    if (status != 0) return 1;
    peak += usage.ru_maxrss;
  }
  return fprintf(stderr, "\n%f %ld %f", NowInMilliseconds() - start, peak, start) < 0;
}
