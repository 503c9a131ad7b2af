/* Reads a config.json through a scenario, and holds its shape against the one that is due. */
#pragma once

#include "tests/support/runs.h"

/* The scenario fails unless the shape has exactly the fields of `expected`, a Lua table's contents. */
static inline struct result *try_shape(const char *path, const char *expected, GError **error)
{
    g_autofree char *scenario = g_strdup_printf(
        "local function listed(shape) local words = {} "
        "  for key, value in pairs(shape) do "
        "    words[#words + 1] = key .. '=' .. (type(value) == 'table' and listed(value) or tostring(value)) end "
        "  return '{' .. table.concat(words, ' ') .. '}' end "
        "return scenario { platform = 'ideal', params = { model = { nil, type = 'file' } }, run = function() end, "
        "  setup = function(p) local found, due = listed(require('transformer_config').read(p.model)), listed { %s } "
        "    assert(found == due, found .. ' is not ' .. due) end }",
        expected);
    g_autofree char *words = g_strconcat("nodes=1 model=", path, NULL);
    return try_run(scenario, words, error);
}

static inline void assert_file_has_shape(const char *path, const char *expected)
{
    g_autoptr(GError) error = NULL;
    owned(result) result = try_shape(path, expected, &error);
    assert_no_error(error);
}
