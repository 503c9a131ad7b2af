/* A watchdog among others, and in a forked process. */
#include <sys/wait.h>
#include <unistd.h>

#include "models/sandbox/sandbox.h"
#include "tests/support/check.h"

static void start(struct sandbox *sandbox, int seconds)
{
    *sandbox = (struct sandbox){"test.lua", "test"};
    sandbox_start(sandbox);
    sandbox->watchdog.seconds = seconds;
}

static int run_text(lua_State *state)
{
    sandbox_load(state, "test.lua", lua_touserdata(state, 1), true);
    lua_call(state, 0, 0);
    return 0;
}

static int work_for_over_a_second(lua_State *state G_GNUC_UNUSED)
{
    for (clock_t end = clock() + 3 * CLOCKS_PER_SEC / 2; clock() < end;)
        continue;
    return 0;
}

static int call_inner_and_go_on(lua_State *state)
{
    assert_true(sandbox_call(lua_touserdata(state, 1), work_for_over_a_second, NULL, NULL));
    sandbox_load(state, "test.lua", "return 1", true);
    lua_call(state, 0, 0);
    return 0;
}

static void time_in_another_script_is_not_counted(void **state G_GNUC_UNUSED)
{
    struct sandbox outer, inner;
    g_autoptr(GError) error = NULL;
    start(&outer, 1);
    start(&inner, WATCHDOG_SECONDS);
    sandbox_call(&outer, call_inner_and_go_on, &inner, &error);
    assert_no_error(error);
    sandbox_clear(&inner);
    sandbox_clear(&outer);
}

static void a_forked_process_is_watched_too(void **state G_GNUC_UNUSED)
{
    enum { PATIENCE_SECONDS = 60 };
    struct sandbox sandbox;
    int status = 0;
    start(&sandbox, 1);
    pid_t child = fork();
    if (child == 0) {
        GError *error = NULL;
        alarm(PATIENCE_SECONDS);
        sandbox_call(&sandbox, run_text, "while true do end", &error);
        _exit(strstr(error->message, "ran for 1 s without returning") ? 0 : 1);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    sandbox_clear(&sandbox);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_in_another_script_is_not_counted),
        cmocka_unit_test(a_forked_process_is_watched_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
