#include "models/sandbox/watchdog.h"

#include <string.h>
#include <unistd.h>

#include "models/sandbox/sandbox.h"

enum { TICKS_PER_SECOND = 10, GRACE = 2 * TICKS_PER_SECOND };

/* The one between watchdog_enter and watchdog_leave, or NULL. A signal's handler has no other way to know of it. */
static struct watchdog *volatile innermost;

/* The hook stays set and fires at each instruction, so that pcall cannot catch the error and go on. */
static void interrupt(lua_State *thread, lua_Debug *where G_GNUC_UNUSED)
{
    const struct watchdog *watchdog = &sandbox_of(thread)->watchdog;
    luaL_where(thread, 0);
    lua_pushfstring(thread, "%sthe script ran for %d s without %s; does a loop never end?", lua_tostring(thread, -1),
                    watchdog->seconds, watchdog->without);
    lua_error(thread);
}

/* Lua calls no hook inside its pattern matcher, so a runaway pattern can only be ended with the process. */
static void give_up(const char *path)
{
    static const char message[] = ": one call of the string library runs without end; simplify its pattern\n";
    (void)!write(STDERR_FILENO, path, strlen(path));
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(ERROR_BAD_INPUT);
}

static void tick(int signal G_GNUC_UNUSED, siginfo_t *info, void *context G_GNUC_UNUSED)
{
    struct watchdog *watchdog = info->si_value.sival_ptr;
    if (info->si_code != SI_TIMER || !watchdog->running || (innermost && innermost != watchdog))
        return;
    if (++watchdog->ticks < watchdog->seconds * TICKS_PER_SECOND)
        return;
    if (watchdog->ticks > watchdog->seconds * TICKS_PER_SECOND + GRACE)
        give_up(watchdog->path);
    lua_sethook(watchdog->running, interrupt, LUA_MASKCOUNT, 1);
}

static void start_timer(struct watchdog *watchdog)
{
    watchdog->owner = getpid();
    struct sigaction action = {.sa_sigaction = tick, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGVTALRM, .sigev_value.sival_ptr = watchdog};
    struct timespec period = {.tv_nsec = 1000000000 / TICKS_PER_SECOND};
    bool started = sigaction(SIGVTALRM, &action, NULL) == 0 &&
                   timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &watchdog->timer) == 0 &&
                   timer_settime(watchdog->timer, 0, &(struct itimerspec){period, period}, NULL) == 0;
    INVARIANT(started);
}

void watchdog_start(struct watchdog *watchdog, const char *path)
{
    *watchdog = (struct watchdog){.path = path, .seconds = WATCHDOG_SECONDS, .without = "returning"};
    start_timer(watchdog);
}

struct watchdog *watchdog_enter(struct watchdog *watchdog, lua_State *thread)
{
    struct watchdog *outer = innermost;
    if (watchdog->owner != getpid()) /* a forked process inherits no timers */
        start_timer(watchdog);
    watchdog_forgive(watchdog);
    watchdog->running = thread;
    innermost = watchdog;
    return outer;
}

void watchdog_leave(struct watchdog *watchdog, struct watchdog *outer)
{
    watchdog->running = NULL;
    innermost = outer;
}

void watchdog_stop(struct watchdog *watchdog)
{
    if (watchdog->owner == getpid())
        timer_delete(watchdog->timer);
}
