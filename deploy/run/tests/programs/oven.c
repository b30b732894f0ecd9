/* Ends in the way that its first argument names. */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

int *volatile nowhere;
void *volatile tray;
int (*volatile no_function)(void);
static sigjmp_buf before_fault;
static volatile sig_atomic_t signals_seen;

static inline __attribute__((always_inline)) int oven_peek_sensor(void) { return *(volatile int *)nowhere; }
KEEP int oven_read_heat(void) { return oven_peek_sensor() + 1; }
KEEP int oven_call_thermostat(void) { return no_function() + 1; }
KEEP int oven_empty_tray(void) { tray = malloc(32); free(tray); free(tray); return 0; }
KEEP int oven_lose_tray(void) { tray = malloc(728); tray = NULL; return 0; }
KEEP int oven_weigh_dough(int grams) { assert(grams > 0); return grams; }
KEEP int oven_stack_racks(int n) { volatile int rack[64]; rack[n % 64] = n; return oven_stack_racks(n + 1) + rack[0]; }
KEEP void *oven_bake_aside(void *deep) { return (void *)(long)(1 + (deep ? oven_stack_racks(0) : oven_read_heat())); }

static void recover(int number) { siglongjmp(before_fault, number); }
static void raise_again(int number) { signal(number, SIG_DFL); raise(number); }
static void send_to_process(int number) { signal(number, SIG_DFL); kill(getpid(), number); sleep(5); }
static void give_up(int number) { _exit(number); }
static void call_abort(int number) { (void)number; abort(); }
static void count(int number) { (void)number; signals_seen++; }

static int in_thread(void *deep) {
    pthread_t thread;
    pthread_create(&thread, NULL, oven_bake_aside, deep);
    return pthread_join(thread, NULL);
}

static int with_handler(void (*handler)(int)) {
    signal(SIGSEGV, handler);
    return in_thread(NULL);
}

/* Handles a fault, as the JVM does, and later fails in an ordinary way. */
static int survive(void) {
    signal(SIGSEGV, recover);
    return sigsetjmp(before_fault, 1) ? 3 : oven_read_heat();
}

/* A test that passes because its child dies. */
static int expect_death(void) {
    int status;
    if (fork() == 0) _exit(oven_read_heat());
    wait(&status);
    return !WIFSIGNALED(status);
}

/* Crashes in every third run, counted in a file. */
static int sometimes(void) {
    FILE *runs = fopen("runs", "a");
    fputc('.', runs);
    long count = ftell(runs);
    fclose(runs);
    return count % 3 ? 0 : oven_read_heat();
}

static void *start_over(void *program) { return (void *)(long)execl(program, "oven", "null", NULL); }

static int exec_in_thread(char *program) {
    pthread_t thread;
    pthread_create(&thread, NULL, start_over, program);
    return pthread_join(thread, NULL);
}

static int count_signals(void) {
    signal(SIGUSR1, count);
    fclose(fopen("ready", "w"));
    while (!signals_seen) usleep(1000);
    for (int pause = 0; pause < 10; pause++) usleep(50000);
    return signals_seen;
}

static int use_real_time_signals(void) {
    signal(SIGRTMIN + 1, count);
    raise(SIGRTMIN + 1);
    return signals_seen != 1;
}

/* Runs a command as a sandbox would that forbids ptrace. */
static int sandbox(char **command) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) || execv(*command, command);
}

int main(int argc, char **argv) {
    const char *way = argc > 1 ? argv[1] : "";
#define WAY(name, act) if (!strcmp(way, name)) return act
    WAY("null", oven_read_heat() + 1);
    WAY("jump", oven_call_thermostat() + 1);
    WAY("twice", oven_empty_tray() + 1);
    WAY("assert", oven_weigh_dough(argc - 2) + 1);
    WAY("deep", oven_stack_racks(0));
    WAY("thread", in_thread(NULL));
    WAY("deep-thread", in_thread(argv));
    WAY("handler-raises", with_handler(raise_again));
    WAY("handler-kills", with_handler(send_to_process));
    WAY("handler-exits", with_handler(give_up));
    WAY("handler-aborts", with_handler(call_abort));
    WAY("survive", survive());
    WAY("expect-death", expect_death());
    WAY("sometimes", sometimes());
    WAY("leak", oven_lose_tray());
    WAY("real-time", use_real_time_signals());
    WAY("exec-in-thread", exec_in_thread(argv[0]));
    WAY("count-signals", count_signals());
    WAY("sandbox", sandbox(argv + 2));
    WAY("whoami", printf("%d %s\n", geteuid(), argv[2]) < 0);
    WAY("vanish", unlink(argv[0]) + oven_read_heat());
#ifdef TRACES
    WAY("trace", ptrace(PTRACE_TRACEME, 0, 0, 0) != 0);
#endif
    return 0;
}
