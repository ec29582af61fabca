/* Usage: failing-calls FAULT N PROGRAM [ARGUMENT...]
 *
 * Runs PROGRAM, and breaks its Nth system call of a kind. That counts the calls of all its threads
 * and children, and those within libc. It then ends as PROGRAM did, or with 99 if there were fewer
 * such calls.
 *
 *   opens   a call that gives a new descriptor fails with EMFILE
 *   writes  a call that may change a file fails with ENOSPC
 *   kill    the process is killed before such a call */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define WATCH(call)                                  \
  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (call), 0, 1), \
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF)

static const char* fault;
static int listener;
static sem_t listener_is_set;
static atomic_long calls_left;

static void* Answer(void* unused) {
  sem_wait(&listener_is_set);
  for (;;) {
    struct seccomp_notif call = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) continue;
    struct seccomp_notif_resp answer = {.id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    if (--calls_left == 0) {
      const int error = strcmp(fault, "opens") == 0 ? EMFILE : ENOSPC;
      answer = (struct seccomp_notif_resp){.id = call.id, .error = -error};
      if (strcmp(fault, "kill") == 0) kill((pid_t)call.pid, SIGKILL);
    }
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
  }
  return unused;
}

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  fault = argv[1];
  calls_left = strtol(argv[2], NULL, 10);
  /* It starts first, so that the filter does not hold for it. */
  pthread_t answerer;
  sem_init(&listener_is_set, 0, 0);
  pthread_create(&answerer, NULL, Answer, NULL);

  struct sock_filter opens[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      WATCH(SYS_openat),
      WATCH(SYS_socket),
      WATCH(SYS_socketpair),
      WATCH(SYS_pipe2),
      WATCH(SYS_eventfd2),
      WATCH(SYS_memfd_create),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  struct sock_filter writes[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
#ifdef SYS_rename
      WATCH(SYS_mkdir),
      WATCH(SYS_rename),
      WATCH(SYS_unlink),
#endif
      WATCH(SYS_mkdirat),
      WATCH(SYS_renameat),
      WATCH(SYS_unlinkat),
      WATCH(SYS_openat),
      WATCH(SYS_flock),
      WATCH(SYS_write),
      WATCH(SYS_fsync),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  struct sock_fprog filter = {sizeof(writes) / sizeof(writes[0]), writes};
  if (strcmp(fault, "opens") == 0)
    filter = (struct sock_fprog){sizeof(opens) / sizeof(opens[0]), opens};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  listener =
      (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter);
  if (listener < 0) {
    perror("failing-calls: seccomp");
    return 98;
  }
  sem_post(&listener_is_set);

  const pid_t child = fork();
  if (child == 0) {
    execvp(argv[3], argv + 3);
    _exit(126);
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (calls_left > 0) return 99;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
