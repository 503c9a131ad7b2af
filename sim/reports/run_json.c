#include <math.h>

#include "sim/reports/congestion.h"
#include "sim/reports/run.h"

static json_t *settings_json(const struct result *result)
{
    json_t *params = json_object();
    for (guint i = 0; i < result->settings->len; i++) {
        const struct setting *setting = &g_array_index(result->settings, struct setting, i);
        g_autofree char *name =
            g_strconcat(json_object_get(params, setting->name) ? "platform." : "", setting->name, NULL);
        json_object_set_new(params, name, json_text(setting->value));
    }
    return params;
}

json_t *metric_json(const struct metric *metric)
{
    if (metric->text)
        return json_text(metric->text);
    if (metric->count == 0)
        return json_figure(metric->value);
    return json_pack("{so so so so so so so so}", "mean", json_figure(metric->value), "count",
                     json_figure(metric->count), "min", json_figure(metric->least), "p50", json_figure(metric->p50),
                     "p90", json_figure(metric->p90), "p99", json_figure(metric->p99), "p999",
                     json_figure(metric->p999), "max", json_figure(metric->most));
}

void put_run_intervals(json_t *object, const struct result *result)
{
    if (!result)
        return;
    put_interval(object, "time_interval_s", result_interval(result, result->seconds));
    put_interval(object, "job_time_interval_s", result_interval(result, result_job_seconds(result)));
    put_interval(object, "energy_interval_j", result_interval(result, result->joules));
    json_t *metrics = json_object();
    for (guint i = 0; i < result->metrics->len; i++) {
        const struct metric *metric = &g_array_index(result->metrics, struct metric, i);
        put_interval(metrics, metric->name, metric_interval(result, metric));
    }
    if (json_object_size(metrics) > 0 || interval_exists(result_interval(result, result->seconds)))
        json_object_set(object, "metric_intervals", metrics);
    json_decref(metrics);
}

static json_t *split_json(const struct result *result)
{
    return json_pack("{so so so so}", "compute", json_figure(result->compute), "communication",
                     json_figure(result->communication), "waiting", json_figure(result->waiting), "overhead",
                     json_figure(result->overhead));
}

static json_t *slowest_rank_json(const struct result *result)
{
    if (result->counted_ranks == 0)
        return json_null();
    const struct rank_time *time = &g_array_index(result->rank_times, struct rank_time, result->slowest_rank);
    return json_pack("{si si so si}", "rank", result->slowest_rank, "node", time->node, "waiting_s",
                     json_figure(time->waiting), "alike", result->as_slow);
}

json_t *critical_path_json(const struct result *result)
{
    json_t *path = json_object();
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        json_object_set_new(path, cause_names[cause], json_figure(result->critical_path[cause]));
    return path;
}

static void add_times(const struct result *result, json_t *report)
{
    json_t *phases = json_object(), *metrics = json_object();
    for (guint i = 0; i < result->phases->len; i++) {
        const struct phase_time *phase = &g_array_index(result->phases, struct phase_time, i);
        json_object_set_new(
            phases, phase->name,
            json_pack("{so so}", "mean_s", json_figure(phase->mean), "longest_s", json_figure(phase->longest)));
    }
    for (guint i = 0; i < result->metrics->len; i++)
        json_object_set_new(metrics, g_array_index(result->metrics, struct metric, i).name,
                            metric_json(&g_array_index(result->metrics, struct metric, i)));
    json_object_update_new(report, json_pack("{so so so so}", "metrics", metrics, "time_split_s", split_json(result),
                                             "critical_path_s", critical_path_json(result), "phases", phases));
    json_object_set_new(report, "averaged_ranks", json_integer(result->counted_ranks));
    json_object_set_new(report, "slowest_rank", slowest_rank_json(result));
}

static json_t *collectives_json(const struct result *result)
{
    json_t *list = json_array();
    for (guint i = 0; i < result->collectives->len; i++) {
        const struct collective_use *use = &g_array_index(result->collectives, struct collective_use, i);
        json_array_append_new(list, json_pack("{ss ss so si si si so so so so}", "op", collective_op_names[use->op],
                                              "algorithm", use->algorithm, "protocol", json_text(use->protocol),
                                              "channels", use->channels, "ranks", use->ranks, "hosts", use->nodes,
                                              "calls", json_figure(use->calls), "smallest_bytes",
                                              json_figure(use->smallest), "largest_bytes", json_figure(use->largest),
                                              "total_s", json_figure(use->seconds)));
    }
    return list;
}

static json_t *links_json(const GArray *links)
{
    json_t *list = json_array();
    for (guint i = 0; i < links->len; i++) {
        const struct link_load *link = &g_array_index(links, struct link_load, i);
        json_t *entry = json_pack("{so ss so so so si}", "name", json_text(link->name), "kind",
                                  cause_names[link->cause], "bytes", json_figure(round(link->bytes)), "capacity",
                                  json_figure(link->capacity), "use", json_figure(link->use), "alike", link->alike);
        if (link->usual > 0)
            json_object_set_new(entry, "usual_capacity", json_figure(link->usual));
        json_array_append_new(list, entry);
    }
    return list;
}

static json_t *assumptions_json(const struct result *result)
{
    json_t *list = json_array();
    for (guint i = 0; i < result->assumptions->len; i++) {
        const struct assumption *assumption = &g_array_index(result->assumptions, struct assumption, i);
        json_array_append_new(list, json_pack("{so ss ss so so}", "part", json_text(assumption->part), "figure",
                                              assumption->figure, "value", assumption->value, "source",
                                              json_text(assumption->source), "share", json_figure(assumption->share)));
    }
    return list;
}

static json_t *jobs_json(const struct result *result)
{
    json_t *list = json_array();
    for (guint i = 0; i < result->jobs->len; i++) {
        const struct job_time *job = &g_array_index(result->jobs, struct job_time, i);
        json_array_append_new(list, json_pack("{so si si so so so}", "job", json_text(job->title), "ranks", job->ranks,
                                              "nodes", job->nodes, "time_s", json_figure(job->seconds), "alone_s",
                                              json_figure(job->alone), "slowdown", json_figure(job_slowdown(job))));
    }
    return list;
}

static json_t *dead_parts_json(const struct result *result)
{
    json_t *list = json_array();
    for (guint i = 0; i < result->dead_parts->len; i++) {
        const struct dead_part *part = &g_array_index(result->dead_parts, struct dead_part, i);
        json_array_append_new(list,
                              json_pack("{so so}", "name", json_text(part->name), "since_s", json_figure(part->since)));
    }
    return list;
}

json_t *run_json(const struct result *result)
{
    json_t *report = json_report("run");
    json_object_update_new(report, json_pack("{so so so si si si sf}", "scenario", json_text(result->scenario),
                                             "platform", json_text(result->platform), "params", settings_json(result),
                                             "nodes", result->nodes, "gpus", result->gpus, "ranks", result->ranks,
                                             "time_s", result->seconds));
    put_run_intervals(report, result);
    if (result->preface)
        json_object_set_new(report, "preface", json_text(result->preface));
    json_object_update_new(report, json_pack("{sf so so}", "energy_j", result->joules, "idle_power_w",
                                             json_figure(result->idle_watts), "gpu_memory_bytes",
                                             json_figure(result->gpu_memory)));
    json_object_set_new(report, "unpowered", json_texts(result->unpowered));
    if (result->jobs->len > 0)
        json_object_set_new(report, "jobs", jobs_json(result));
    json_object_set_new(report, "dead_parts", dead_parts_json(result));
    json_object_set_new(report, "slow_links", links_json(result->slow_links));
    json_object_set_new(report, "backend", json_text(result->backend));
    if (result->congestion.packets > 0)
        json_object_set_new(report, "packets", congestion_json(&result->congestion));
    add_times(result, report);
    json_object_update_new(
        report, json_pack("{so so so so so s{so so so so}}", "collectives", collectives_json(result), "busiest_links",
                          links_json(result->links), "assumed_share", json_figure(result->assumed_share), "assumptions",
                          assumptions_json(result), "notes", json_texts(result->notes), "counts", "messages",
                          json_figure(result->messages), "events", json_figure(result->events), "flows",
                          json_figure(result->flows), "shared_flows", json_figure(result->shared_flows)));
    return report;
}
