#include "tests/support/runs.h"

#define WITH(declaration, parts) \
    "return scenario { platform = 'ideal', params = { data = " declaration " }, " parts " }"
#define ANY_FILE "{ nil, type = 'file' }"
#define CHOICE_OR_FILE "{ 'Small', type = 'file', choices = { 'Small', 'Large' } }"
#define COUNTING(value) "run = function(rank, p) rank:count('x', " value ") end"
#define IN_SETUP(body) "setup = function(p) " body " end, " COUNTING("1")

static int make_file(void **state)
{
    *state = scratch_file("XXXXXX.json", "");
    return 0;
}

static int remove_file(void **state)
{
    g_autofree char *path = *state;
    return g_unlink(path);
}

/* Returns the words of a run on that file, interned. */
static const char *holding(const char *path, const char *text)
{
    assert_true(g_file_set_contents(path, text, -1, NULL));
    g_autofree char *words = g_strconcat("nodes=1 data=", path, NULL);
    return g_intern_string(words);
}

static double counted(const char *scenario, const char *words)
{
    owned(result) result = run_of(scenario, words);
    return metric_of(result, "x");
}

static void assert_json(const char *path, const char *text, const char *condition)
{
    g_autofree char *scenario = g_strdup_printf(WITH(ANY_FILE, "run = function(rank, p) local v = files.json(p.data) "
                                                               "rank:count('x', (%s) and 1 or 0) end"),
                                                condition);
    if (counted(scenario, holding(path, text)) != 1)
        fail_test("%s does not hold of %s", condition, text);
}

static void assert_blames_file(const char *scenario, const char *path, const char *text, const char *after_path)
{
    g_autoptr(GError) error = NULL;
    owned(result) result = try_run(scenario, holding(path, text), &error);
    assert_error(error, after_path);
    assert_int_equal(error->code, ERROR_BAD_INPUT);
    assert_true(g_str_has_prefix(error->message, path) && g_str_has_prefix(error->message + strlen(path), after_path));
}

static void every_part_of_a_scenario_reads_the_file(void **state)
{
    const char *scenario =
        WITH(ANY_FILE, "suggest = function(p) return { nodes = files.json(p.data).nodes } end,"
                       "ranks = function(p) return files.json(p.data).nodes - 1 end,"
                       "setup = function(p) return files.json(p.data).each end,"
                       "run = function(rank, p, each) rank:count('x', each + #files.text(p.data)) end");
    const char *words = holding(*state, "{\"nodes\":37,\"each\":100}") + strlen("nodes=1 ");
    assert_close(counted(scenario, words), 36 * (100 + 23), 0);
}

static void text_comes_without_a_mark_and_with_plain_line_ends(void **state)
{
    assert_close(counted(WITH(ANY_FILE, COUNTING("files.text(p.data) == 'x\\ny\\n' and 1 or 0")),
                         holding(*state, "\xef\xbb\xbfx\r\ny\r\n")),
                 1, 0);
}

static void json_becomes_plain_values(void **state)
{
    assert_json(*state, "{\"a\": {\"b\": [true, false, \"\\u00e9\"]}}",
                "v.a.b[1] == true and v.a.b[2] == false and v.a.b[3] == '\\u{e9}'");
    assert_json(*state, "[4096, 4096.0, 1e3, 9007199254740993]",
                "table.concat(v, ' ') == '4096 4096 1000 9007199254740993'");
    assert_json(*state, "[-0.5, 1e30]", "v[1] == -0.5 and v[2] == 1e30");
    assert_json(*state, "{\"a\": null}", "next(v) == nil and files.json(p.data, false).a == false");
    assert_json(*state, "[1, null, 3]", "v[2] == nil and v[3] == 3");
    assert_json(*state, "7", "v == 7");
    g_autofree char *opening = g_strnfill(2000, '['), *closing = g_strnfill(2000, ']'),
                    *deep = g_strconcat(opening, closing, NULL);
    assert_json(*state, deep, "#v[1][1] == 1");
}

static void a_fault_in_the_file_names_no_line_of_the_scenario(void **state)
{
    const char *parses = WITH(ANY_FILE, IN_SETUP("files.json(p.data)"));
    assert_blames_file(parses, *state, "{\r\n\"a\": 1,\r\n}", ":3: not valid JSON: string or '}' expected");
    assert_blames_file(parses, *state, "{\"a\": 1,\n\"a\": 2}", ":2: not valid JSON: duplicate object key");
    assert_blames_file(parses, *state, "", ":1: not valid JSON");
    assert_blames_file(WITH(ANY_FILE, COUNTING("files.json(p.data)")), *state, "\nx", ":2: not valid JSON");
    assert_blames_file(WITH(ANY_FILE, IN_SETUP("error(p.data .. ': no rows', 0)")), *state, "", ": no rows");
    assert_run_fails(WITH(ANY_FILE, IN_SETUP("error('mine', 0)")), holding(*state, ""), ERROR_BAD_INPUT,
                     ".lua:1: mine");
}

static void a_value_is_a_choice_or_a_file(void **state)
{
    const char *scenario = WITH(CHOICE_OR_FILE, COUNTING("({ Small = 1, Large = 2 })[p.data] or files.json(p.data)"));
    assert_close(counted(scenario, "nodes=1"), 1, 0);
    assert_close(counted(scenario, "nodes=1 data=LARGE"), 2, 0);
    assert_close(counted(scenario, holding(*state, "3")), 3, 0);
    assert_run_fails(scenario, "data=lagre", ERROR_BAD_INPUT,
                     "unknown data 'lagre'; did you mean 'Large', or the path of a file?");
    assert_run_fails(scenario, "data=absent.json", ERROR_BAD_INPUT, "choose from Small, Large, or the path of a file");
    assert_run_fails(scenario, "data=tests", ERROR_BAD_INPUT, "data: tests is a folder; give the path of a file in it");
    assert_run_fails(WITH(ANY_FILE, COUNTING("1")), "data=absent.json", ERROR_BAD_INPUT,
                     "data: cannot read absent.json: No such file");
    assert_run_fails(WITH("{ 'a', choices = { 'a' } }", COUNTING("1")), holding(*state, ""), ERROR_BAD_INPUT,
                     "unknown data");
}

static void only_what_the_user_gave_as_a_file_is_read(void **state)
{
    const char *refusal = "a scenario reads only a path that the user gave", *words = holding(*state, "1");
    assert_run_fails(WITH(ANY_FILE, IN_SETUP("files.text('README.md')")), words, ERROR_BAD_INPUT, refusal);
    assert_run_fails(WITH(ANY_FILE, IN_SETUP("p.data = 'README.md' files.json(p.data)")), words, ERROR_BAD_INPUT,
                     ".lua:1: cannot read 'README.md'");
    assert_run_fails(WITH("{ 'x' }", IN_SETUP("files.text(p.data)")), words, ERROR_BAD_INPUT, refusal);
    assert_run_fails(WITH("{ 'README.md', type = 'file' }", IN_SETUP("files.text(p.data)")), "nodes=1", ERROR_BAD_INPUT,
                     refusal);
    assert_run_fails(WITH("{ nil, type = 'file', choices = { 'README.md' } }", IN_SETUP("files.text(p.data)")),
                     "data=readme.MD", ERROR_BAD_INPUT, refusal);
    assert_run_fails(
        WITH(ANY_FILE, "suggest = { data = 'README.md' }," IN_SETUP("return p.data and files.text(p.data)")),
        "nodes=2 jobs=2", ERROR_BAD_INPUT, refusal);
    assert_run_fails(WITH(ANY_FILE, "suggest = { beside = 'other.lua data=README.md' }," COUNTING("1")), "nodes=2",
                     ERROR_BAD_INPUT, "cannot suggest beside=");
}

static void a_large_file_is_refused_by_its_size(void **state)
{
    const char *words = holding(*state, "");
    assert_int_equal(truncate(*state, (16 << 20) + 1), 0);
    assert_run_fails(WITH(ANY_FILE, COUNTING("1")), words, ERROR_BAD_INPUT, "is larger than the limit of 16");
}

#define ON_A_FILE(test) cmocka_unit_test_setup_teardown(test, make_file, remove_file)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_A_FILE(every_part_of_a_scenario_reads_the_file),
        ON_A_FILE(text_comes_without_a_mark_and_with_plain_line_ends),
        ON_A_FILE(json_becomes_plain_values),
        ON_A_FILE(a_fault_in_the_file_names_no_line_of_the_scenario),
        ON_A_FILE(a_value_is_a_choice_or_a_file),
        ON_A_FILE(only_what_the_user_gave_as_a_file_is_read),
        ON_A_FILE(a_large_file_is_refused_by_its_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
