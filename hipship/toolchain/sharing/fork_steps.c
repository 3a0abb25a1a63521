/* Preloaded into a compiler, so that sources which begin alike have their beginning compiled once.
 *
 * The main file includes $HIPSHIP_PLAN/step/0, step/1 and so on, which do not exist. Each such open() moves one
 * level down a tree of source fragments, and opens $HIPSHIP_PLAN/fragment/N instead. Where the tree branches, the
 * compiler forks once for each branch. A branch therefore continues from the very state in which a compiler given
 * its source alone would be, and gets the same answer.
 *
 * $HIPSHIP_PLAN/tree holds three ints a node: its first child, its next sibling or 0, and its fragment. Node 0 is the
 * root. A branch writes its diagnostics to log/N, and its output to out/N if that folder exists. When it ends without
 * branching again, the line "branch N STATUS" goes to standard output, with STATUS as wait() gives it.
 *
 * Branches run in turn. The FIFO $HIPSHIP_SPARE holds a byte for each idle core, as make's job server does, and a
 * process that takes one runs one more branch at once.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BRANCHED = 77, BROKEN = 78 };

enum { MOST_AT_ONCE = 256, MOST_OUTPUT = 256 << 20 };

static const struct { int child, sibling, fragment; } *tree;
static int node, results, spare, ended;

static int open_file(const char *path, int flags, int mode) {
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

static int try_in_plan(const char *plan, const char *format, int number, int flags) {
    char path[4096];
    snprintf(path, sizeof path, format, plan, number);
    return open_file(path, flags, 0644);
}

static int checked(int result) {
    if (result < 0) _exit(BROKEN);
    return result;
}

static void begin(const char *plan) {
    struct stat status;
    int fd = checked(try_in_plan(plan, "%s/tree", 0, O_RDONLY));
    checked(fstat(fd, &status));
    tree = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (tree == MAP_FAILED) _exit(BROKEN);
    close(fd);
    results = checked(dup(STDOUT_FILENO));
    spare = checked(open_file(getenv("HIPSHIP_SPARE"), O_RDWR | O_NONBLOCK, 0));
    /* Macros can expand without end. A lower limit stays, since it cannot be raised. */
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MOST_OUTPUT, MOST_OUTPUT});
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, NULL);
    ended = checked(signalfd(-1, &children, SFD_NONBLOCK)); /* each process reads its own signals from it */
}

/* After an error there is no need to go on: everything below this node fails with it. */
static void stop_if_failed(void) {
    char log[4096];
    ssize_t size = pread(STDERR_FILENO, log, sizeof log, 0);
    const char *error = size > 0 ? memmem(log, size, "fatal error: ", 13) : NULL;
    if (error && memchr(error, '\n', log + size - error)) _exit(1);
}

/* The compiler's own clean-up would only copy pages that it shares with its parent. */
static void leave(int status, void *unused) {
    (void)unused;
    _exit(status);
}

static void redirect(int fd, int to) {
    if (to < 0) return;
    dup2(to, fd);
    close(to);
}

/* Returns in each child process, with `node` set to its branch. */
static void branch(const char *plan) {
    struct { pid_t pid; int node; } running[MOST_AT_ONCE];
    int next = tree[node].child, count = 0, cores = 1, status;
    char byte = 0;
    alarm(0);
    while (next || count) {
        pid_t pid;
        if (next && count < cores) {
            if ((pid = checked(fork())) == 0) {
                int flags = O_RDWR | O_CREAT | O_TRUNC;
                node = next;
                redirect(STDERR_FILENO, checked(try_in_plan(plan, "%s/log/%d", node, flags)));
                redirect(STDOUT_FILENO, try_in_plan(plan, "%s/out/%d", node, flags));
                return;
            }
            running[count].pid = pid;
            running[count++].node = next;
            next = tree[next].sibling;
        } else if ((pid = checked(waitpid(-1, &status, WNOHANG)))) {
            for (int at = 0; at < count; at++) {
                if (running[at].pid != pid) continue;
                if (!WIFEXITED(status) || WEXITSTATUS(status) != BRANCHED)
                    dprintf(results, "\nbranch %d %d\n", running[at].node, status);
                running[at] = running[--count];
                /* The last core goes back to the parent, with this process's end. */
                if (!next && cores > 1) cores -= syscall(SYS_write, spare, &byte, 1) == 1;
            }
        } else {
            struct signalfd_siginfo signal;
            struct pollfd events[] = {{ended, POLLIN, 0}, {spare, POLLIN, 0}};
            int wants_a_core = next && count < MOST_AT_ONCE;
            poll(events, 1 + wants_a_core, 1000);
            while (read(ended, &signal, sizeof signal) > 0) continue;
            if (wants_a_core && read(spare, &byte, 1) == 1) cores++;
        }
    }
    while (--cores > 0) syscall(SYS_write, spare, &byte, 1);
    _exit(BRANCHED);
}

static int step(const char *plan) {
    if (!tree) {
        begin(plan);
        on_exit(leave, NULL);
    }
    stop_if_failed();
    int child = tree[node].child;
    if (child && (node == 0 || tree[child].sibling))
        branch(plan);
    else if (child)
        node = child;
    signal(SIGALRM, SIG_DFL);
    alarm(atoi(getenv("HIPSHIP_STEP_SECONDS")));
    /* A leaf is empty, and serves for all the steps that are left. */
    return checked(try_in_plan(plan, "%s/fragment/%d", tree[node].fragment, O_RDONLY));
}

/* clang would parse on to the end after a fatal error, with nothing more to say. */
ssize_t write(int fd, const void *data, size_t size) {
    ssize_t written = syscall(SYS_write, fd, data, size);
    if (tree && fd == STDERR_FILENO && written > 0 && memchr(data, '\n', written)) stop_if_failed();
    return written;
}

int open(const char *path, int flags, ...) {
    const char *plan = getenv("HIPSHIP_PLAN");
    size_t length = plan ? strlen(plan) : 0;
    if (plan && strncmp(path, plan, length) == 0 && strncmp(path + length, "/step/", 6) == 0) return step(plan);
    va_list rest;
    va_start(rest, flags);
    int mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0;
    va_end(rest);
    return open_file(path, flags, mode);
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));
