// Usage: nccl-vault-try NCCL_VAULT exec --plugin -- COMMAND...
// Stands before the launcher in a pod that has not asked for one. If the image has no glibc that
// nccl-vault can run on, it starts COMMAND alone. So it uses no C library itself.

#include <signal.h>
#include <sys/syscall.h>

enum { kLauncherWords = 4, kWrongUsage = 2, kNotFound = 127, kMaxPathBytes = 4096 };

long Call(long number, const void* a, const void* b, const void* c, const void* d, const void* e);
void Start(char** stack);

#if defined(__x86_64__)
__asm__(
    ".pushsection .text\n.globl _start\n_start: mov %rsp, %rdi; call Start\n"
    "Call: mov %rdi, %rax; mov %rsi, %rdi; mov %rdx, %rsi; mov %rcx, %rdx; mov %r8, %r10\n"
    "mov %r9, %r8; syscall; ret\n.popsection");
#else
__asm__(
    ".pushsection .text\n.balign 4\n.globl _start\n_start: mov x0, sp; bl Start\n"
    "Call: mov x8, x0; mov x0, x1; mov x1, x2; mov x2, x3; mov x3, x4; mov x4, x5\n"
    "svc 0; ret\n.popsection");
#endif

#define NUMBER(value) ((const void*)(long)(value))
#define SAY(text) Call(SYS_write, NUMBER(2), text, NUMBER(sizeof(text) - 1), 0, 0)

// With no command, a working nccl-vault exits as on any wrong usage.
static int CanRun(char* program, char** variables) {
  char* arguments[] = {program, 0};
  const long child = Call(SYS_clone, NUMBER(SIGCHLD), 0, 0, 0, 0);
  if (child == 0) {
    Call(SYS_close, NUMBER(2), 0, 0, 0, 0);
    Call(SYS_execve, program, arguments, variables, 0, 0);
    Call(SYS_exit, NUMBER(kNotFound), 0, 0, 0, 0);
  }
  int status = 0;
  return child > 0 && Call(SYS_wait4, NUMBER(child), &status, 0, 0, 0) == child &&
         status == kWrongUsage << 8;
}

static void BecomeCommand(char** command, char** variables) {
  const char* folders = "";
  for (char** one = variables; *one != 0; ++one) {
    const char* text = *one;
    if (text[0] == 'P' && text[1] == 'A' && text[2] == 'T' && text[3] == 'H' && text[4] == '=')
      folders = text + 5;
  }
  for (const char* at = command[0]; *at != 0; ++at) {
    if (*at == '/') folders = "";
  }
  do {
    char path[kMaxPathBytes];
    int size = 0;
    while (*folders != 0 && *folders != ':' && size < kMaxPathBytes - 2) path[size++] = *folders++;
    if (size > 0) path[size++] = '/';
    for (const char* at = command[0]; *at != 0 && size < kMaxPathBytes - 1;) path[size++] = *at++;
    path[size] = 0;
    Call(SYS_execve, path, command, variables, 0, 0);
  } while (*folders++ != 0);
}

// The stack has the number of arguments, the arguments and the variables.
void Start(char** stack) {
  const long count = (long)stack[0];
  char** launcher = stack + 2;
  char** variables = stack + count + 2;
  if (count > kLauncherWords + 1) {
    if (CanRun(launcher[0], variables)) Call(SYS_execve, launcher[0], launcher, variables, 0, 0);
    SAY("nccl-vault: this container gets no NCCL settings, since its image lacks glibc 2.28\n");
    BecomeCommand(launcher + kLauncherWords, variables);
  }
  SAY("nccl-vault: cannot run the container's command\n");
  Call(SYS_exit, NUMBER(kNotFound), 0, 0, 0, 0);
}
