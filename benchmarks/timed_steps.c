/* fork_steps.c, which also appends "NODE SECONDS" to $HIPSHIP_PLAN/times for the CPU time of each step. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void tick(void);
/* The library sets an alarm between any two steps. */
#define alarm(seconds) (tick(), alarm(seconds))
#define _exit(status) (tick(), _exit(status))
#include "fork_steps.c"

static void tick(void) {
    static int times, timed_node;
    static pid_t process;
    static double before;
    struct timespec clock;
    if (!times) times = try_in_plan(getenv("HIPSHIP_PLAN"), "%s/times", 0, O_WRONLY | O_CREAT | O_APPEND);
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &clock);
    double now = clock.tv_sec + clock.tv_nsec / 1e9;
    dprintf(times, "%d %f\n", timed_node, now - (process == getpid() ? before : 0));
    timed_node = node, process = getpid(), before = now;
}
