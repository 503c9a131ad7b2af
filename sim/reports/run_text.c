#include <math.h>

#include "models/racks/money.h"
#include "sim/reports/assumed.h"
#include "sim/reports/congestion.h"
#include "sim/reports/run.h"
#include "sim/reports/table.h"

enum { SHOWN_LINKS = 3, SHOWN_DEAD_PARTS = 8, SHOWN_COLLECTIVES = 12 };

#define NEGLIGIBLE 0.005
#define UNEVEN 0.03 /* of the run: less waiting, or a smaller difference in it, is not worth a word */
#define TIME(seconds) quantity_text(seconds, DURATION).text

static double percent(double part, double whole) { return whole > 0 ? 100 * part / whole : 0; }
static const char *plural(double count) { return count == 1 ? "" : "s"; }

static void write_heading(const struct result *result, GString *text)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%s on %s: %d node%s, %d GPU%s", result->scenario, result->platform, result->nodes,
                    plural(result->nodes), result->gpus, plural(result->gpus));
    if (result->ranks != result->gpus)
        g_string_append_printf(line, ", %d rank%s", result->ranks, plural(result->ranks));
    text_paragraph(text, 0, line->str);
    g_string_truncate(line, 0);
    for (guint i = 0; i < result->settings->len; i++) {
        const struct setting *setting = &g_array_index(result->settings, struct setting, i);
        bool in_heading = g_strv_contains((const char *const[]){"platform", "nodes", "gpus", NULL}, setting->name);
        if (setting->scope == SCOPE_SCENARIO || (setting->given && !in_heading))
            g_string_append_printf(line, "%s%s=%s", line->len ? " " : "", setting->name, setting->value);
    }
    if (line->len)
        text_paragraph(text, 0, line->str);
}

/* Counts and plain numbers keep every digit up to 1e9, where other quantities are rounded to four. */
static struct quantity_text number_text(double value, enum dimension dimension)
{
    static const char *const words[] = {"million", "billion", "trillion"};
    struct quantity_text result = quantity_text(value, dimension);
    if ((dimension == COUNT || dimension == NUMBER) && value >= 1e4 && value < 1e9)
        result = grouped_text(round(value));
    if ((dimension != NUMBER && dimension != COUNT) || !isfinite(value) ||
        fabs(value) < (dimension == COUNT ? 1e9 : 1e6))
        return result;
    int group = (int)(log10(fabs(value) / 0.99995) / 3) - 2;
    if (group < (int)G_N_ELEMENTS(words))
        g_snprintf(result.text, sizeof result.text, "%.4g %s", value / pow(1e3, group + 2), words[group]);
    else
        g_snprintf(result.text, sizeof result.text, "%.4g", value);
    return result;
}

char *metric_text(const struct metric *metric, double value)
{
    if (metric->text)
        return g_strdup(metric->text);
    return g_strjoin(metric->unit ? " " : "", number_text(value, metric->dimension).text, metric->unit, NULL);
}

struct interval_text metric_interval_text(const struct result *result, const struct metric *metric)
{
    struct interval_text text = {""};
    if (!interval_exists(metric_interval(result, metric)))
        return text;
    struct interval ends = interval_rounded(metric_interval(result, metric), metric->dimension);
    g_autofree char *low = metric_text(metric, ends.low), *high = metric_text(metric, ends.high);
    g_snprintf(text.text, sizeof text.text, "%s to %s", low, high);
    return text;
}

char *metric_title(const char *name) { return g_strdelimit(g_strdup(name), "_\t", ' '); }

static void add_metric(const struct result *result, const struct metric *metric, struct table *table)
{
    g_autofree char *name = metric_title(metric->name), *value = metric_text(metric, metric->value);
    if (metric->count == 0) {
        table_row(table, "%s\t%s%s", name, value, in_brackets(metric_interval_text(result, metric)).text);
        return;
    }
    g_autofree char *median = metric_text(metric, metric->p50), *high = metric_text(metric, metric->p99),
                    *most = metric_text(metric, metric->most);
    table_row(table, "%s\t%s%s on average; median %s, 99 %% within %s, at most %s", name, value,
              in_brackets(metric_interval_text(result, metric)).text, median, high, most);
}

static void write_answer(const struct result *result, GString *text)
{
    owned(table) table = table_new("ll");
    table_row(table, "time\t%s%s", TIME(result->seconds),
              in_named_brackets(interval_text(result_interval(result, result->seconds), DURATION)).text);
    if (result->joules > 0)
        table_row(table, "energy\t%s%s%s, at %s on average", result->unpowered->len > 0 ? "at least " : "",
                  quantity_text(result->joules, ENERGY).text,
                  in_brackets(interval_text(result_interval(result, result->joules), ENERGY)).text,
                  quantity_text(result->joules / result->seconds, POWER).text);
    if (result->gpu_memory > 0)
        table_row(table, "GPU memory\t%s at most", quantity_text(result->gpu_memory, BYTES).text);
    for (guint i = 0; i < result->metrics->len; i++)
        add_metric(result, &g_array_index(result->metrics, struct metric, i), table);
    g_string_append_c(text, '\n');
    table_write(table, NULL, text);
}

static void add_share(struct table *table, const char *name, double seconds, double whole)
{
    if (seconds > NEGLIGIBLE * whole)
        table_row(table, "%s\t%s\t%.0f %%", name, TIME(seconds), percent(seconds, whole));
}

static void write_dead_parts(const struct result *result, GString *text)
{
    owned(table) table = table_new("ll");
    for (guint i = 0; i < MIN(result->dead_parts->len, SHOWN_DEAD_PARTS); i++) {
        const struct dead_part *part = &g_array_index(result->dead_parts, struct dead_part, i);
        table_row(table, "%s\tfrom %s", part->name, part->since > 0 ? TIME(part->since) : "the start");
    }
    if (result->dead_parts->len > SHOWN_DEAD_PARTS)
        table_row(table, "and %u more", result->dead_parts->len - SHOWN_DEAD_PARTS);
    table_write(table, "Dead parts", text);
}

static void write_slow_links(const struct result *result, GString *text)
{
    owned(table) table = table_new("lll");
    for (guint i = 0; i < MIN(result->slow_links->len, SHOWN_LINKS); i++) {
        const struct link_load *link = &g_array_index(result->slow_links, struct link_load, i);
        table_row(table, "%s\truns at %s of its usual %s\tfull for %.0f %% of the run", link->name,
                  quantity_text(link->capacity / link->usual, FRACTION).text, quantity_text(link->usual, RATE).text,
                  100 * link->use);
    }
    if (result->slow_link_count > SHOWN_LINKS)
        table_row(table, "and %d more", result->slow_link_count - SHOWN_LINKS);
    table_write(table, "Slow links", text);
}

static bool has_sources(const struct result *result)
{
    const struct rank_time *times = (const struct rank_time *)result->rank_times->data;
    int id = 0;
    while (id < result->ranks && (times[id].counts || times[id].communication == 0))
        id++;
    return id < result->ranks;
}

static void write_time_split(const struct result *result, GString *text)
{
    g_autoptr(GString) title = g_string_new("Where the average rank's time went");
    if (result->counted_ranks < result->ranks)
        g_string_append_printf(title, " (%d of the %d ranks; the rest are idle%s)", result->counted_ranks,
                               result->ranks, has_sources(result) ? " or only move data" : "");
    owned(table) table = table_new("lrr");
    add_share(table, "compute", result->compute, result->seconds);
    add_share(table, result->compute > 0 ? "exposed communication" : "communication", result->communication,
              result->seconds);
    add_share(table, "waiting for other ranks", result->waiting, result->seconds);
    add_share(table, "overheads and stated delays", result->overhead, result->seconds);
    table_write(table, title->str, text);
}

static void write_phases(const struct result *result, GString *text)
{
    owned(table) table = table_new("lrrl");
    for (guint i = 0; i < result->phases->len; i++) {
        const struct phase_time *phase = &g_array_index(result->phases, struct phase_time, i);
        bool even = g_str_equal(TIME(phase->mean), TIME(phase->longest));
        if (phase->longest > 0)
            table_row(table, "%s\t%s\t%.0f %%\t%s%s", phase->name, TIME(phase->mean),
                      percent(phase->mean, result->seconds), even ? "" : "at most ", even ? "" : TIME(phase->longest));
    }
    table_write(table, "Phases", text);
}

char *waiting_text(const struct result *result)
{
    if (result->waiting < UNEVEN * result->seconds || result->waiting == 0)
        return NULL;
    const struct rank_time *slowest = &g_array_index(result->rank_times, struct rank_time, result->slowest_rank);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "The average rank waits for others for %.0f %% of the run",
                    percent(result->waiting, result->seconds));
    if (result->waiting - slowest->waiting < UNEVEN * result->seconds)
        return g_string_free(g_string_append(text, ". All wait about as long, so no one rank is to blame."), FALSE);
    g_string_append_printf(text, ". The slowest is rank %d, on node%d, which waits %.0f %%", result->slowest_rank,
                           slowest->node, percent(slowest->waiting, result->seconds));
    if (result->as_slow > 0)
        g_string_append_printf(text, ", as do%s %d other%s", result->as_slow == 1 ? "es" : "", result->as_slow,
                               plural(result->as_slow));
    g_string_append(text, result->dead_parts->len > 0 ? "; with parts dead, it need not be at fault itself." : ".");
    return g_string_free(text, FALSE);
}

static void write_critical_path(const struct result *result, GString *text)
{
    owned(table) table = table_new("lrr");
    bool shown[CAUSE_COUNT] = {0};
    for (int row = 0; row < CAUSE_COUNT; row++) {
        int longest = -1;
        for (int cause = 0; cause < CAUSE_COUNT; cause++)
            if (!shown[cause] && (longest < 0 || result->critical_path[cause] > result->critical_path[longest]))
                longest = cause;
        shown[longest] = true;
        add_share(table, cause_descriptions[longest], result->critical_path[longest], result->seconds);
    }
    table_write(table, "Critical path", text);
    g_autofree char *waiting = waiting_text(result);
    if (waiting)
        text_paragraph(text, 2, waiting);
}

static void write_jobs(const struct result *result, GString *text)
{
    owned(table) table = table_new("lrrl");
    for (guint i = 0; i < result->jobs->len; i++) {
        const struct job_time *job = &g_array_index(result->jobs, struct job_time, i);
        table_row(table, "%s\t%d node%s\t%s\t%.2f times its %s alone", job->title, job->nodes, plural(job->nodes),
                  TIME(job->seconds), job_slowdown(job), TIME(job->alone));
    }
    table_write(table, "Jobs", text);
}

static void write_collectives(const struct result *result, GString *text)
{
    owned(table) table = table_new("llll");
    for (guint i = 0; i < MIN(result->collectives->len, SHOWN_COLLECTIVES); i++) {
        const struct collective_use *use = &g_array_index(result->collectives, struct collective_use, i);
        g_autofree char *protocol =
            use->protocol ? g_strdup_printf(", %s, %d channel%s", use->protocol, use->channels, plural(use->channels))
                          : g_strdup("");
        table_row(table, "%s\t%s%s on %d rank%s\t%s%s\t%s call%s of %s", collective_op_names[use->op],
                  use->smallest < use->largest ? "up to " : "", quantity_text(use->largest, BYTES).text, use->ranks,
                  plural(use->ranks), use->algorithm, protocol, number_text(use->calls, COUNT).text, plural(use->calls),
                  TIME(use->seconds / use->calls));
    }
    table_write(table, "Collectives", text);
}

static void write_links(const struct result *result, GString *text)
{
    owned(table) table = table_new("lrll");
    for (guint i = 0; i < MIN(result->links->len, SHOWN_LINKS); i++) {
        const struct link_load *link = &g_array_index(result->links, struct link_load, i);
        g_autofree char *alike = link->alike ? g_strdup_printf("and %d more like it", link->alike) : g_strdup("");
        if (link->use > NEGLIGIBLE)
            table_row(table, "%s\t%.0f %%\tof %s\t%s", link->name, 100 * link->use,
                      quantity_text(link->capacity, RATE).text, alike);
    }
    table_write(table, "Busiest links", text);
}

static void write_assumptions(const struct result *result, GString *text)
{
    if (result->assumptions->len == 0)
        return;
    const struct assumption *all = (const struct assumption *)result->assumptions->data;
    bool on_energy = all[result->assumptions->len - 1].share == 0;
    g_autofree char *on_time = assumed_time_text(result);
    g_autoptr(GString) line = g_string_new(on_time);
    g_string_append_printf(line, "%s%s--json lists them with their sources%s.", on_time ? " " : "",
                           on_energy ? "Some power figures are assumed. " : "",
                           on_time ? ", and --sensitivity shows which matter" : "");
    g_string_append_c(text, '\n');
    text_paragraph(text, 0, line->str);
}

char *run_text(const struct result *result)
{
    GString *text = g_string_new(NULL);
    write_heading(result, text);
    g_auto(GStrv) preface = g_strsplit(result->preface ? result->preface : "", "\n", -1);
    for (char **paragraph = preface; *paragraph; paragraph++)
        text_paragraph(g_string_append_c(text, '\n'), 0, *paragraph);
    write_answer(result, text);
    write_dead_parts(result, text);
    write_slow_links(result, text);
    write_jobs(result, text);
    write_time_split(result, text);
    write_phases(result, text);
    write_critical_path(result, text);
    write_collectives(result, text);
    write_links(result, text);
    congestion_write(result, text);
    write_assumptions(result, text);
    for (guint shown = 0, i = 0; i < result->notes->len; i++) {
        if (g_strv_contains((const char *const *)preface, result->notes->pdata[i]))
            continue;
        g_string_append(text, shown++ ? "" : "\n");
        text_paragraph(text, 0, result->notes->pdata[i]);
    }
    return g_string_free(text, FALSE);
}
