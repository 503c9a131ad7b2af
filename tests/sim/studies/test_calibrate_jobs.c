/* Fits to measured jobs, on scenarios whose times have closed forms. */
#include "sim/reports/calibration.h"
#include "sim/studies/calibrate.h"
#include "sim/studies/validate.h"
#include "tests/support/runs.h"

/* It takes work / speed + calls x overhead, and library b is twice as fast as a unless a fit says otherwise. */
static const char solver[] =
    "return scenario { platform = 'generic', suggest = { gpus = 1 }, params = {\n"
    "  work = { 1.0 }, calls = { 0 }, repeats = { 1 },\n"
    "  library = { 'a', choices = { 'a', 'b' }, names_software = true },\n"
    "  speed = { function(p) return p.library == 'a' and 1 or 2 end, type = 'number', fit = { min = 0.1, max = 8 } },\n"
    "  overhead = { '1ms', fit = { min = '1us', max = '1s', width = 1 } } },\n"
    "  setup = function(p, cluster) if p.work > 1000 then cluster:cannot_run('too much work') end end,\n"
    "  run = function(rank, p) rank:sleep(p.repeats * (p.work / p.speed + p.calls * p.overhead)) end }";

/* speed = 0.5 and overhead = 4 ms. */
#define SOLVER_RUNS "work,calls,time_s\n1,0,2\n1,500,4\n0.25,1000,4.5\n3,250,7\n2,100,4.4\n"

/* Files that are removed with it. */
struct folder {
    GPtrArray *paths;
};

static int open_folder(void **state)
{
    struct folder *folder = *state = g_new(struct folder, 1);
    folder->paths = g_ptr_array_new_with_free_func(g_free);
    return 0;
}

static int close_folder(void **state)
{
    struct folder *folder = *state;
    for (guint i = 0; i < folder->paths->len; i++)
        g_unlink(folder->paths->pdata[i]);
    g_ptr_array_unref(folder->paths);
    g_free(folder);
    return 0;
}

static const char *file_of(void **state, const char *pattern, const char *text)
{
    char *path = scratch_file(pattern, text);
    g_ptr_array_add(((struct folder *)*state)->paths, path);
    return path;
}

static struct measurements *table_of(void **state, const char *scenario, const char *table)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(arguments, g_strconcat(file_of(state, "XXXXXX.csv", table), ":scenario=", scenario, NULL));
    struct measurements *measurements = measurements_open(arguments, &error);
    assert_no_error(error);
    return measurements;
}

static struct calibration *fitted(void **state, const char *scenario, const char *table, const char *words)
{
    g_autoptr(GError) error = NULL;
    owned(measurements) measurements = table_of(state, scenario, table);
    owned(settings) settings = settings_of(words);
    struct calibration *calibration = calibrate_all(measurements, settings, (struct calibration_progress){0}, &error);
    assert_no_error(error);
    return calibration;
}

/* The word that names the calibrated platform; interned. */
static const char *platform_word(void **state, const struct calibration *calibration)
{
    g_autofree char *word = g_strconcat("platform=", file_of(state, "XXXXXX.xml", calibration->text), NULL);
    return g_intern_string(word);
}

static const struct constant *constant_of(const struct calibration *calibration, const char *name)
{
    const struct software_fit *fit = calibration->jobs.fits->pdata[0];
    for (guint i = 0; i < fit->constants->len; i++)
        if (g_str_equal(software_constant(fit, i)->name, name))
            return software_constant(fit, i);
    return NULL;
}

static void planted_constants_are_recovered_beside_an_outlier(void **state)
{
    const char *scenario = file_of(state, "XXXXXX.lua", solver);
    owned(calibration) calibration = fitted(state, scenario, SOLVER_RUNS "4,0,400\n", "");
    assert_close(constant_of(calibration, "speed")->value, 0.5, 0.005);
    assert_close(constant_of(calibration, "overhead")->value, 4e-3, 0.005);
    assert_int_equal(constant_of(calibration, "speed")->verdict, FITTED);
    assert_contains(calibration->findings->pdata[0], ".csv:7 (50");
    assert_close(time_of(scenario, "%s work=10 calls=5000", platform_word(state, calibration)), 40, 0.005);
}

static void a_constant_that_no_run_feels_stays(void **state)
{
    owned(calibration) calibration = fitted(state, file_of(state, "XXXXXX.lua", solver), "work,time_s\n1,2\n2,4\n", "");
    assert_false(constant_of(calibration, "overhead")->is_felt);
    assert_null(strstr(calibration->text, "overhead"));
    assert_int_equal(calibration_job_errors(calibration, NULL).left_out.rows, 0);
}

static void what_is_given_or_stated_is_held(void **state)
{
    const char *scenario = file_of(state, "XXXXXX.lua", solver);
    owned(calibration) by_word = fitted(state, scenario, "work,calls,time_s\n1,500,4\n", "speed=1");
    assert_null(constant_of(by_word, "speed"));
    assert_close(constant_of(by_word, "overhead")->value, 3 / 500.0, 0.005);
    owned(calibration) by_cell = fitted(state, scenario, "work,speed,time_s\n1,0.1,10\n1,,4\n", "");
    assert_close(constant_of(by_cell, "speed")->value, 0.25, 0.005);
}

/* A launch that is hidden behind its kernel has no slope where the fit starts. */
static void a_limit_that_does_not_bind_at_first_is_found(void **state)
{
    const char *scenario = file_of(state, "XXXXXX.lua",
                                   "return scenario { platform = 'ideal', params = { kernel = { 1.0 },\n"
                                   "  launch = { 1.0, fit = { min = 0.1, max = 20, width = 1 } } },\n"
                                   "  run = function(rank, p) rank:sleep(math.max(p.kernel, p.launch)) end }");
    owned(calibration) calibration = fitted(state, scenario, "kernel,time_s\n2,3.5\n3,3.5\n4,4\n8,8\n", "");
    assert_close(constant_of(calibration, "launch")->value, 3.5, 0.01);
    owned(calibration) narrow = fitted(state, scenario, "kernel,time_s\n3.4,3.9\n3.5,3.9\n6,6\n8,8\n", "");
    assert_close(constant_of(narrow, "launch")->value, 3.9, 0.01);
}

static void constants_stay_with_their_software(void **state)
{
    const char *scenario = file_of(state, "XXXXXX.lua", solver), *runs = "work,time_s\n1,8\n";
    owned(calibration) of_b = fitted(state, scenario, runs, "library=b repeats=2");
    const char *first = platform_word(state, of_b);
    assert_close(time_of(scenario, "%s", first), 8, 0.005);
    assert_close(time_of(scenario, "%s library=B speed=1", first), 2, 1e-9);
    assert_close(time_of(scenario, "%s library=a", first), 1, 1e-9);

    g_autofree char *words = g_strconcat(first, " library=a", NULL);
    owned(calibration) of_both = fitted(state, scenario, "work,time_s\n1,3\n", words);
    const char *second = platform_word(state, of_both);
    assert_close(time_of(scenario, "%s", second), 3, 0.005);
    assert_close(time_of(scenario, "%s library=b", second), 8, 0.005);
}

static void a_column_of_software_gets_a_fit_for_each(void **state)
{
    const char *scenario = file_of(state, "XXXXXX.lua", solver);
    owned(calibration) calibration = fitted(state, scenario, "library,work,time_s\n,1,2\nb,1,0.25\n", "");
    const char *platform = platform_word(state, calibration);
    assert_close(time_of(scenario, "%s", platform), 2, 0.005);
    assert_close(time_of(scenario, "%s library=b", platform), 0.25, 0.005);
}

/* Each site is predicted at the other's speed. */
static void a_group_that_is_left_out_is_not_seen(void **state)
{
    owned(calibration) calibration = fitted(state, file_of(state, "XXXXXX.lua", solver),
                                            "site,work,time_s\nx,1,1\nx,2,2\ny,1,1.25\n", "leave_out=site");
    assert_close(comparison_row(calibration->jobs.left_out, 1)->predicted, 2.5, 0.005);
    assert_close(comparison_row(calibration->jobs.left_out, 2)->predicted, 1, 0.005);
}

static void each_metric_of_a_row_is_fitted(void **state)
{
    const char *scenario = file_of(
        state, "XXXXXX.lua",
        "return scenario { platform = 'ideal', measured = { first_s = 'first', next_s = 'next.p50' },\n"
        "  params = { size = { 1 }, a = { 1.0, fit = { max = 9 } }, b = { 0.0, fit = { min = 0.1, max = 9 } } },\n"
        "  run = function(rank, p) rank:sample('next', 1 + p.b * p.size, 'time') end,\n"
        "  report = function(result, p) result:metric('first', p.a * p.size, 'time') end }");
    owned(calibration) calibration = fitted(state, scenario, "size,first_s,next_s\n1,2,4\n2,4,7\n3,,10\n", "");
    assert_int_equal(calibration->jobs.after->rows->len, 5);
    assert_close(constant_of(calibration, "a")->value, 2, 0.005);
    assert_close(constant_of(calibration, "b")->value, 3, 0.01);
}

static void a_row_that_cannot_run_keeps_its_place(void **state)
{
    const char *scenario = file_of(state, "XXXXXX.lua", solver);
    owned(calibration) calibration = fitted(state, scenario, "work,time_s\n1,2\n5000,9\n", "");
    owned(measurements) table = table_of(state, scenario, "Runs\n\nWork;Time (s)\n5.000,0;9\n1,5;3,1\n;\n1;2\n2;OOM\n");
    owned(settings) settings = settings_of(platform_word(state, calibration));
    owned(comparison) comparison = validate_all(table, settings, NULL, NULL);
    assert_int_equal(comparison->rows->len, 3);
    assert_contains(comparison_row(comparison, 0)->failure, "too much work");
    assert_close(comparison_row(comparison, 1)->predicted, 3, 0.005);
    assert_false(comparison_row(comparison, 1)->fitted);
    assert_true(comparison_row(comparison, 2)->fitted);
    assert_contains(comparison->notes->pdata[0], ".csv:8: time_s 'OOM'");
}

static double width_of(const char *scenario, const char *platform, const char *more)
{
    g_autofree char *words = g_strjoin(" ", platform, more, NULL);
    owned(result) result = run_of(scenario, words);
    return log(result->interval[1] / result->interval[0]);
}

static void intervals_widen_away_from_the_runs(void **state)
{
    const char *scenario = file_of(state, "XXXXXX.lua", solver);
    owned(calibration) calibration = fitted(state, scenario, SOLVER_RUNS, "");
    const char *platform = platform_word(state, calibration);
    double near = width_of(scenario, platform, "gpus=1"), farther = width_of(scenario, platform, "gpus=4");
    assert_true(near < farther && farther < width_of(scenario, platform, "gpus=16"));
    assert_true(2 * near < width_of(scenario, platform, "gpus=1 gpu=a100-sxm"));
}

static void a_fit_needs_a_quantity_and_bounds(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"1, fit = { max = 2 }", "it is a whole number"},
        {"1.0, fit = {}", "needs a max"},
        {"1.0, max = 2, fit = { max = 3 }", "within the parameter's own"},
        {"1.0, fit = { max = 2, widht = 1 }", "did you mean 'width'"},
        {"function() return 1 end", "needs a type"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text =
            g_strdup_printf("return scenario { params = { x = { %s } }, run = function() end }", cases[i][0]);
        assert_run_fails(text, "", ERROR_BAD_INPUT, cases[i][1]);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_folder, close_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(planted_constants_are_recovered_beside_an_outlier),
        TEST(a_constant_that_no_run_feels_stays),
        TEST(what_is_given_or_stated_is_held),
        TEST(a_limit_that_does_not_bind_at_first_is_found),
        TEST(constants_stay_with_their_software),
        TEST(a_column_of_software_gets_a_fit_for_each),
        TEST(a_group_that_is_left_out_is_not_seen),
        TEST(each_metric_of_a_row_is_fitted),
        TEST(a_row_that_cannot_run_keeps_its_place),
        TEST(intervals_widen_away_from_the_runs),
        TEST(a_fit_needs_a_quantity_and_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
