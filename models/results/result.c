#include "models/results/result.h"

#include <math.h>

#include "models/base/notes.h"

struct result *result_new(void)
{
    struct result *result = g_new0(struct result, 1);
    result->settings = g_array_new(FALSE, FALSE, sizeof(struct setting));
    result->links = g_array_new(FALSE, FALSE, sizeof(struct link_load));
    result->slow_links = g_array_new(FALSE, FALSE, sizeof(struct link_load));
    result->dead_parts = g_array_new(FALSE, FALSE, sizeof(struct dead_part));
    result->unpowered = g_ptr_array_new();
    result->link_uses = g_array_new(FALSE, TRUE, sizeof(double));
    result->rank_times = g_array_new(FALSE, TRUE, sizeof(struct rank_time));
    result->collectives = g_array_new(FALSE, FALSE, sizeof(struct collective_use));
    result->phases = g_array_new(FALSE, FALSE, sizeof(struct phase_time));
    result->metrics = g_array_new(FALSE, FALSE, sizeof(struct metric));
    result->assumptions = g_array_new(FALSE, FALSE, sizeof(struct assumption));
    result->jobs = g_array_new(FALSE, FALSE, sizeof(struct job_time));
    result->notes = g_ptr_array_new_with_free_func(g_free);
    return result;
}

void result_free(struct result *result)
{
    g_array_unref(result->settings);
    g_array_unref(result->links);
    g_array_unref(result->slow_links);
    g_array_unref(result->dead_parts);
    g_ptr_array_unref(result->unpowered);
    g_array_unref(result->link_uses);
    g_array_unref(result->rank_times);
    g_array_unref(result->collectives);
    g_array_unref(result->phases);
    g_array_unref(result->metrics);
    g_array_unref(result->assumptions);
    g_array_unref(result->jobs);
    g_ptr_array_unref(result->notes);
    g_free(result);
}

void result_note(struct result *result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    note_once_va(result->notes, format, arguments);
    va_end(arguments);
}

void result_add_metric(struct result *result, const char *name, enum dimension dimension, double value)
{
    if (value > 0)
        g_array_append_val(result->metrics, ((struct metric){g_intern_static_string(name), dimension, .value = value}));
}

const struct metric *result_metric(const struct result *result, const char *name)
{
    for (guint i = 0; i < result->metrics->len; i++)
        if (g_str_equal(g_array_index(result->metrics, struct metric, i).name, name))
            return &g_array_index(result->metrics, struct metric, i);
    return NULL;
}

static const struct metric *job_time_of(const struct result *result)
{
    const struct metric *whole = result_metric(result, "job_time");
    return whole && whole->dimension == DURATION && !whole->text ? whole : NULL;
}

double result_job_seconds(const struct result *result)
{
    return job_time_of(result) ? job_time_of(result)->value : result->seconds;
}

static struct interval follow_time(const struct result *result, double figure, double exponent)
{
    if (!result || result->interval[1] == 0 || exponent == 0)
        return (struct interval){NAN, NAN};
    double if_fast = figure * pow(result->interval[0] / result->seconds, exponent),
           if_slow = figure * pow(result->interval[1] / result->seconds, exponent);
    return (struct interval){fmin(if_fast, if_slow), fmax(if_fast, if_slow)};
}

struct interval result_interval(const struct result *result, double figure) { return follow_time(result, figure, 1); }

struct interval metric_interval(const struct result *result, const struct metric *metric)
{
    if (!metric)
        return (struct interval){NAN, NAN};
    if (metric_has_own_interval(metric))
        return (struct interval){metric->interval[0], metric->interval[1]};
    return follow_time(result, metric->value, metric == job_time_of(result) ? 1 : metric->time_exponent);
}

double result_own_active_watts(const struct result *result)
{
    if (result->sharing.others_share > 0)
        return result->sharing.own_watts;
    return result->seconds > 0 ? fmax(0, result->joules / result->seconds - result->idle_watts) : 0;
}

double result_active_watts(const struct result *result)
{
    return result_own_active_watts(result) + result->sharing.others_watts;
}

void histogram_add(struct metric *metric, double value, double weight)
{
    double place = 0;
    if (histogram_is_logarithmic(metric))
        place = log(value / metric->least) / log(metric->most / metric->least);
    else if (metric->most > metric->least)
        place = (value - metric->least) / (metric->most - metric->least);
    metric->histogram[(int)fmin(fmax(place * HISTOGRAM_BARS, 0), HISTOGRAM_BARS - 1)] += weight;
}

double result_work(const struct result *result)
{
    const struct metric *work = result_metric(result, "work");
    return work && !work->text && work->value > 0 ? work->value : 0;
}

const char *result_work_unit(const struct result *result)
{
    return result_work(result) > 0 ? result_metric(result, "work")->unit : NULL;
}
