/* Stops a script that uses processor time without returning or moving the simulated clock. It costs a running script
 * nothing. */
#pragma once

#include <lua.h>
#include <signal.h>
#include <sys/types.h>
#include <time.h>

enum { WATCHDOG_SECONDS = 10 };

struct watchdog {
    timer_t timer;
    pid_t owner; /* of the timer */
    const char *path;
    int seconds;                 /* that the script may take; WATCHDOG_SECONDS at the start */
    const char *without;         /* what it has failed to do in that time; "returning" at the start */
    lua_State *volatile running; /* NULL while the simulator's own code has the processor */
    volatile sig_atomic_t ticks;
    double clock;
};

void watchdog_start(struct watchdog *watchdog, const char *path);
void watchdog_stop(struct watchdog *watchdog);

/* Stand round a call into the script. No other watchdog counts that time, so a scenario is not blamed for the routes
 * that a topology works out for it. The first returns what the second takes. */
struct watchdog *watchdog_enter(struct watchdog *watchdog, lua_State *thread);
void watchdog_leave(struct watchdog *watchdog, struct watchdog *outer);

static inline void watchdog_forgive(struct watchdog *watchdog) { watchdog->ticks = 0; }

/* `clock` is the simulated time at which `thread` goes on. */
static inline void watchdog_watch(struct watchdog *watchdog, lua_State *thread, double clock)
{
    if (clock > watchdog->clock) {
        watchdog->clock = clock;
        watchdog_forgive(watchdog);
    }
    watchdog->running = thread;
}
