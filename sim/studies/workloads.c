#include "sim/studies/workloads.h"

#include <string.h>

#include "models/base/text_order.h"
#include "sim/frontends/lua/scenario.h"
#include "sim/frontends/traces/replay.h"

/* A workload that is not Lua is one row here. */
static const struct {
    const char *name;
    struct workload *(*open)(void);
} built_in[] = {
    {"replay", replay_open},
    {0},
};

GPtrArray *workload_names(void)
{
    GPtrArray *names = stock_names(stock_scenarios);
    for (int i = 0; built_in[i].name; i++)
        g_ptr_array_add(names, (char *)built_in[i].name);
    g_ptr_array_sort(names, by_text);
    return names;
}

struct workload *workload_open(const char *name, GError **error)
{
    for (int i = 0; built_in[i].name; i++)
        if (g_str_equal(built_in[i].name, name))
            return built_in[i].open();
    const struct stock_file *stock = stock_find(stock_scenarios, name);
    if (stock)
        return scenario_parse(stock->path, stock->text, error);
    if (strpbrk(name, "/.") || g_file_test(name, G_FILE_TEST_IS_REGULAR))
        return scenario_open(name, error);
    g_autoptr(GPtrArray) known = workload_names();
    error_unknown(error, "scenario", name, known);
    return NULL;
}
