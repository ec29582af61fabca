/* For LD_PRELOAD. It breaks its process at a step of the node cache, or of a record:
 *
 *   FAULT_STOP=lock   stop once the lock is taken, until SIGCONT
 *   FAULT_KILL=STEP   die at lock, fetch, write (half done), rename (before it) or renamed
 *   FAULT_FULL=STEP   the disk is full from lock on, or fills in the middle of write
 *   FAULT_RECORD=HOW  the disk of the records is full, has room for half of one, or hangs,
 *                     also as a folder named "records" is made
 *   FAULT_LOCKS=none  the file system has no locks
 *   FAULT_CLOCK=N     the time of day is N seconds ahead
 *
 * A process that finds the lock taken says "waiting" on stdout, once.
 */

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static bool Asked(const char* fault, const char* step) {
  const char* value = getenv(fault);
  return value != NULL && strcmp(value, step) == 0;
}

/* raise, because after kill this thread runs on until another has taken the signal. */
static void Reach(const char* step) {
  if (Asked("FAULT_STOP", step)) raise(SIGSTOP);
  if (Asked("FAULT_KILL", step)) raise(SIGKILL);
}

static bool HasSuffix(int file, const char* suffix) {
  char link[64];
  char path[4096];
  snprintf(link, sizeof(link), "/proc/self/fd/%d", file);
  const ssize_t size = readlink(link, path, sizeof(path));
  const ssize_t length = (ssize_t)strlen(suffix);
  return size >= length && memcmp(path + size - length, suffix, length) == 0;
}

static int NoSpace(void) {
  errno = ENOSPC;
  return -1;
}

int flock(int file, int operation) {
  static bool announced = false;
  if (Asked("FAULT_LOCKS", "none")) {
    errno = ENOSYS;
    return -1;
  }
  if (syscall(SYS_flock, file, operation) == 0) {
    Reach("lock");
    return 0;
  }
  const int error = errno;
  if (error == EWOULDBLOCK && !announced) announced = dprintf(STDOUT_FILENO, "waiting\n") > 0;
  errno = error;
  return -1;
}

int clock_gettime(clockid_t clock, struct timespec* time) {
  const int result = (int)syscall(SYS_clock_gettime, clock, time);
  const char* lead = getenv("FAULT_CLOCK");
  if (clock == CLOCK_REALTIME && lead != NULL) time->tv_sec += strtol(lead, NULL, 10);
  return result;
}

int connect(int socket, const struct sockaddr* address, socklen_t size) {
  const int result = (int)syscall(SYS_connect, socket, address, size);
  if (address->sa_family == AF_INET) Reach("fetch");
  return result;
}

ssize_t write(int file, const void* bytes, size_t size) {
  if (HasSuffix(file, ".jsonl")) {
    if (Asked("FAULT_RECORD", "full")) return NoSpace();
    if (Asked("FAULT_RECORD", "half")) size /= 2;
    if (Asked("FAULT_RECORD", "hangs")) pause();
  }
  const bool is_draft = HasSuffix(file, ".tmp");
  if (Asked("FAULT_FULL", "lock") && (is_draft || HasSuffix(file, ".lock"))) return NoSpace();
  if (!is_draft) return syscall(SYS_write, file, bytes, size);

  /* A draft goes in two short writes, with the fault between them. */
  if (lseek(file, 0, SEEK_CUR) == 0) return syscall(SYS_write, file, bytes, (size + 1) / 2);
  Reach("write");
  return Asked("FAULT_FULL", "write") ? NoSpace() : syscall(SYS_write, file, bytes, size);
}

int mkdir(const char* path, mode_t mode) {
  if (Asked("FAULT_RECORD", "hangs") && strstr(path, "/records") != NULL) pause();
  return (int)syscall(SYS_mkdirat, AT_FDCWD, path, mode);
}

int renameat(int from_folder, const char* from, int to_folder, const char* to) {
  Reach("rename");
  const int result = (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, 0);
  Reach("renamed");
  return result;
}
