/* How far a scenario trusts its own metrics. */
#include "sim/frontends/lua/arguments.h"

#define MOST_WIDTH 5.0 /* a factor of 150; more is likely a percentage */

static bool is_width(double width) { return width > 0 && width <= MOST_WIDTH; }

static struct stated_doubt check_doubt(lua_State *state, int index, const char *name)
{
    static const struct option options[] = {
        OPTION(struct stated_doubt, faster, OPTION_NUMBER), OPTION(struct stated_doubt, slower, OPTION_NUMBER), {0}};
    struct stated_doubt doubt = {0};
    if (g_str_equal(name, "time") || g_str_equal(name, "job_time"))
        raise_message(state, "doubts cannot name '%s', whose interval is that of the run", name);
    if (lua_istable(state, index))
        read_options(state, index, options, &doubt);
    if (!is_width(doubt.faster) || !is_width(doubt.slower))
        raise_message(state,
                      "the doubt of '%.200s' needs two widths in the logarithm, above 0 and at most %g, as in "
                      "{ faster = 0.2, slower = 0.3 }",
                      name, MOST_WIDTH);
    return doubt;
}

/* A run need not report every metric that its scenario knows. */
static void give_doubt(lua_State *state, struct result *result, const char *name, struct stated_doubt doubt)
{
    struct metric *metric = (struct metric *)result_metric(result, name);
    if (metric && (metric->dimension != DURATION || metric->text))
        raise_message(state, "doubts names '%.200s', which is no metric of the type \"time\"", name);
    if (metric)
        metric->doubt = doubt;
}

void read_doubts(lua_State *state, int definition, struct result *result)
{
    int table = lua_gettop(state) + 1;
    if (lua_getfield(state, definition, "doubts") != LUA_TTABLE)
        return;
    for (lua_pushnil(state); lua_next(state, table); lua_settop(state, table + 1)) {
        if (lua_type(state, table + 1) != LUA_TSTRING)
            raise_message(state, "doubts go by a metric's name, as in { latency = { faster = 0.2, slower = 0.3 } }");
        const char *name = lua_tostring(state, table + 1);
        struct stated_doubt doubt = check_doubt(state, table + 2, name);
        if (result)
            give_doubt(state, result, name, doubt);
    }
}
