#include "sim/studies/predict.h"

#include "models/results/assumptions.h"
#include "models/results/intervals.h"
#include "models/topologies/long_links.h"
#include "models/topologies/topologies.h"
#include "sim/network/simgrid/options.h"
#include "sim/studies/backend_choice.h"
#include "sim/studies/footprint.h"
#include "sim/studies/workloads.h"

static bool take_run_settings(struct prediction *prediction, GError **error)
{
    struct settings *settings = prediction->settings;
    struct parameter detail = {"detail", "ranks simulates replicas too; messages takes no shortcut, and much longer",
                               "bundles ranks messages", detail_names[DETAIL_BUNDLES]};
    if (!settings_declare(settings, &detail, error))
        return false;
    prediction->detail = choose("detail", detail.value, detail_names, NULL);
    prediction->network.exact = prediction->detail == DETAIL_MESSAGES;
    prediction->network.cluster = prediction->platform->cluster;
    return backend_take(settings, &prediction->network, error) &&
           settings_take_quantity(settings, "resolution", "a time grid for contended links: faster, less exact",
                                  DURATION, &prediction->network.resolution, error) &&
           (prediction->tenants =
                tenants_take(settings, prediction->scenario, prediction->workload, prediction->platform, error)) &&
           (prediction->conditions =
                conditions_take(settings, prediction->platform->cluster, prediction->tenants->placement.seed, error));
}

/* The scenario's parameters come before the platform's, but the platform may hold their defaults. So it is read first,
 * and again if that fails or the scenario suggests another. Returns its source. */
static const struct source *declare_scenario(struct prediction *prediction, GError **error)
{
    struct workload *workload = prediction->workload;
    struct settings *settings = prediction->settings;
    const struct premises *premises = &prediction->premises;
    const char *usual = workload->platform ? workload->platform : "generic",
               *named = settings_peek(settings, "platform");
    const struct source *source = premises->hardware;
    if (!source)
        source = prediction->source = source_open(named ? named : usual, NULL);
    prediction->fitted = fitted_software_suggest(premises->software ? premises->software : source, workload, settings);
    if (!workload->declare(workload, settings, error))
        return NULL;
    const char *chosen = platform_take_name(settings, usual);
    if (premises->hardware || (source && g_str_equal(chosen, named ? named : usual)))
        return source;
    return prediction->suggested_source = source_open(chosen, error);
}

struct prediction *prediction_open_under(const char *scenario, struct settings *settings, struct premises premises,
                                         GError **error)
{
    owned(prediction) prediction = g_new(struct prediction, 1);
    *prediction = (struct prediction){.workload = workload_open(scenario, error),
                                      .settings = settings,
                                      .scenario = g_intern_string(scenario),
                                      .premises = premises};
    const struct source *source = prediction->workload ? declare_scenario(prediction, error) : NULL;
    bool opened = source && (prediction->platform = platform_build(source, settings, premises.adjustments, error)) &&
                  take_run_settings(prediction, error);
    fitted_software_withdraw(&prediction->fitted, settings);
    if (!opened)
        return NULL;
    g_autoptr(GChecksum) files = g_checksum_copy(source->checksum);
    g_autofree char *checksum =
        g_strconcat(g_checksum_get_string(files), prediction->tenants->checksum, simgrid_options_text(), NULL);
    prediction->checksum = g_intern_string(checksum);
    return g_steal_pointer(&prediction);
}

struct prediction *prediction_open_adjusted(const char *scenario, struct settings *settings, const GArray *adjustments,
                                            GError **error)
{
    return prediction_open_under(scenario, settings, (struct premises){adjustments}, error);
}

struct prediction *prediction_open(const char *scenario, struct settings *settings, GError **error)
{
    return prediction_open_adjusted(scenario, settings, NULL, error);
}

void prediction_free(struct prediction *prediction)
{
    g_clear_pointer(&prediction->conditions, conditions_free);
    g_clear_pointer(&prediction->tenants, tenants_free);
    g_clear_pointer(&prediction->workload, workload_free);
    g_clear_pointer(&prediction->platform, platform_free);
    g_clear_pointer(&prediction->source, source_free);
    g_clear_pointer(&prediction->suggested_source, source_free);
    g_free(prediction);
}

static void record_settings(const struct settings *settings, struct result *result)
{
    for (guint i = 0; i < settings->parameters->len; i++) {
        const struct parameter *parameter = &g_array_index(settings->parameters, struct parameter, i);
        struct setting setting = {parameter->name, parameter->value, parameter->given, parameter->scope};
        if (setting.value && (setting.given || !parameter->fallback_is_derived || setting.value != parameter->fallback))
            g_array_append_val(result->settings, setting);
        const struct parameter *other = settings_parameter(settings, SCOPE_PLATFORM, parameter->name);
        if (parameter->scope == SCOPE_SCENARIO && other && settings_peek(settings, parameter->name))
            result_note(
                result,
                "Both the scenario and the platform have '%s', and it went to the scenario; the other is platform.%s.",
                parameter->name, parameter->name);
    }
}

/* A sweep over topologies would otherwise compare one port with six, or a tree with a long ring, unseen. */
static void note_grids(const struct cluster *cluster, struct result *result)
{
    for (guint i = 0; i < cluster->fabrics->len; i++) {
        const struct fabric *fabric = cluster_fabric(cluster, (int)i);
        g_autofree char *sides = grid_sides_note(fabric);
        if (sides)
            result_note(result, "%s.", sides);
        int protocol = fabric->link->link.protocol;
        if (fabric->nics_forward && (fabric->dims.count > 0 || !fabric_is_listed(fabric)) &&
            (protocol == LINK_INFINIBAND || protocol == LINK_ETHERNET))
            result_note(result,
                        "On this %s each NIC stands for a router with a whole %s to every neighbour, which an "
                        "ordinary NIC is not.",
                        fabric->topology->name, fabric->link->name);
    }
}

/* A lossless link runs at its full rate only if the switch at each end can hold a round trip of its data. */
static void note_halls(const struct cluster *cluster, struct result *result)
{
    const struct fabric *fabric = cluster->fabrics->len > 0 ? cluster_fabric(cluster, 0) : NULL;
    if (!fabric || fabric->long_cables == 0)
        return;
    g_autofree char *links = long_links_text(fabric_long_links(fabric), cluster->halls.count);
    double delay = fabric_hall_delay(fabric);
    result_note(result,
                "The %d halls are %s apart, which adds %s each way. The network has %s. Each link is taken to have "
                "the %s of buffer that its full rate needs over that distance.",
                cluster->halls.count, quantity_text(cluster->halls.distance, LENGTH).text,
                quantity_text(delay, DURATION).text, links,
                quantity_text(2 * delay * link_line_rate(&fabric->link->link), BYTES).text);
}

static void note_unused_fabrics(const struct cluster *cluster, struct result *result)
{
    for (int f = 1; f < (int)cluster->fabrics->len; f++) {
        const struct fabric *first = cluster_fabric(cluster, 0), *fabric = cluster_fabric(cluster, f);
        if (fabric->link->link.protocol == first->link->link.protocol && !(first->planes >> f & 1))
            result_note(result,
                        "Fabric '%s' differs too much from '%s' to be a plane of it, so it carries only what that "
                        "cannot, or what names it with via=.",
                        fabric->name, first->name);
    }
}

struct beat {
    const struct onlooker *onlooker;
    struct runtime *runtime;
    struct footprint footprint;
};

static void pass_on_heartbeat(void *data)
{
    struct beat *beat = data;
    footprint_watch(&beat->footprint, beat->runtime);
    if (beat->onlooker->progress)
        beat->onlooker->progress(beat->runtime, beat->onlooker->data);
}

enum { ALL_JOBS = -1 };

static bool start_jobs(const struct tenants *tenants, struct runtime *runtime, int only, GError **error)
{
    runtime_report_on(runtime, tenant_at(tenants, 0)->job.count);
    for (guint i = 0; i < tenants->list->len; i++) {
        struct tenant *tenant = tenant_at(tenants, i);
        tenant->job.runtime = runtime;
        if ((only == ALL_JOBS || only == (int)i) && !tenant->workload->start(tenant->workload, &tenant->job, error))
            return false;
    }
    return true;
}

static struct runtime *place_jobs(struct prediction *prediction, GError **error)
{
    struct cluster *cluster = prediction->platform->cluster;
    g_autoptr(GArray) places = tenants_place(prediction->tenants, cluster, error);
    if (!places || !footprint_check(cluster, (int)places->len, error))
        return NULL;
    prediction->network.seed = prediction->tenants->placement.seed;
    return runtime_new(cluster, places, prediction->detail, &prediction->network, error);
}

static bool impose_circumstances(struct prediction *prediction, struct runtime *runtime, struct failures *failures,
                                 GError **error)
{
    return remoting_impose(&prediction->tenants->remoting, runtime, error) &&
           conditions_impose(prediction->conditions, runtime, failures, error);
}

bool prediction_has_suggested_nodes(const struct prediction *prediction)
{
    const struct parameter *nodes = settings_parameter(prediction->settings, SCOPE_RUN, "nodes");
    return nodes->value && !nodes->given &&
           g_ascii_strtod(nodes->value, NULL) == prediction->platform->cluster->node_count;
}

bool prediction_offer_layouts(struct prediction *prediction, struct layout_offer *offer, GError **error)
{
    if (is_service(prediction->workload->service))
        prediction->workload->take_ranks = NULL; /* its default layout may want more than there is room for */
    owned(failures) failures = NULL;             /* outlives the runtime */
    owned(runtime) runtime = place_jobs(prediction, error);
    if (!runtime)
        return false;
    failures = failures_new(runtime, prediction->platform->cluster);
    struct tenant *first = tenant_at(prediction->tenants, 0);
    first->job.runtime = runtime;
    int room = first->room && !prediction_has_suggested_nodes(prediction) ? first->room : 0;
    /* A service takes no room to mean that its size is open. */
    if (is_service(first->workload->service) && settings_parameter(prediction->settings, SCOPE_RUN, "gpus")->given)
        room = first->job.count;
    return impose_circumstances(prediction, runtime, failures, error) &&
           first->workload->offer_layouts(first->workload, &first->job, room, offer, error);
}

/* Runs all the jobs, or one while the others' nodes stand idle. */
static struct result *run_jobs(struct prediction *prediction, int only, const struct onlooker *onlooker, GError **error)
{
    struct workload *workload = prediction->workload;
    owned(failures) failures = NULL; /* outlives the runtime, whose queue holds its timers */
    owned(runtime) runtime = place_jobs(prediction, error);
    if (!runtime)
        return NULL;
    failures = failures_new(runtime, prediction->platform->cluster);
    struct beat beat = {onlooker, runtime};
    runtime_clock(runtime)->heartbeat = pass_on_heartbeat;
    runtime_clock(runtime)->heartbeat_data = &beat;
    if (onlooker->begin)
        onlooker->begin(runtime, onlooker->data);
    bool started = impose_circumstances(prediction, runtime, failures, error) &&
                   start_jobs(prediction->tenants, runtime, only, error);
    owned(result) result = started ? runtime_run(runtime, error) : NULL;
    if (runtime_network(runtime)->failure) {
        g_clear_error(error);
        g_propagate_error(error, g_error_copy(runtime_network(runtime)->failure));
        return NULL;
    }
    if (!result) {
        if (workload->explain)
            workload->explain(workload, error);
        failures_explain(failures, error);
        return NULL;
    }
    tenants_report(prediction->tenants, runtime, result);
    remoting_report(&prediction->tenants->remoting, runtime, result);
    if (only == ALL_JOBS && workload->report && !workload->report(workload, result, error))
        return NULL;
    if (onlooker->end)
        onlooker->end(runtime, onlooker->data);
    return g_steal_pointer(&result);
}

/* A prediction runs only once, so this opens another like it, on the same back end. `output` may be NULL. */
static struct result *run_again(const struct prediction *first, const GArray *adjustments, int only,
                                const struct onlooker *onlooker, GString *output, GError **error)
{
    owned(settings) settings = settings_copy(first->settings);
    struct premises premises = {adjustments, first->premises.hardware, first->premises.software};
    owned(prediction) again = prediction_open_under(first->scenario, settings, premises, error);
    if (!again)
        return NULL;
    again->network.backend = first->network.backend;
    again->network.trains = first->network.trains;
    again->workload->held_output = output;
    return run_jobs(again, only, onlooker, error);
}

/* Returns the result that counts, of the fluid's and the trial's. Only that run's output is shown. */
static struct result *try_packets(struct prediction *prediction, const struct onlooker *onlooker, struct fluid_run *run,
                                  const struct packet_trial *trial, GError **error)
{
    owned(result) fluid = run->result;
    struct onlooker quiet = {.progress = onlooker->progress, .data = onlooker->data};
    g_autoptr(GString) output = g_string_new(NULL), repeated = g_string_new(NULL);
    prediction->network.backend = &packets_backend;
    prediction->network.trains = trial->trains;
    owned(result) packets = run_again(prediction, prediction->premises.adjustments, ALL_JOBS, &quiet, output, error);
    if (packets && !backend_prefers_packets(trial, run, packets, output)) {
        prediction->network.backend = &fluid_backend;
        g_printerr("%s", run->output->str);
        return g_steal_pointer(&fluid);
    }
    g_printerr("%s", output->str);
    if (!packets || !(onlooker->begin || onlooker->end))
        return g_steal_pointer(&packets);
    owned(result) watched =
        run_again(prediction, prediction->premises.adjustments, ALL_JOBS, onlooker, repeated, error);
    return watched ? g_steal_pointer(&packets) : NULL;
}

static struct result *run_on_chosen_backend(struct prediction *prediction, const struct onlooker *onlooker,
                                            GError **error)
{
    g_autoptr(GString) output = prediction->workload->held_output = g_string_new(NULL);
    struct fluid_run run = {.output = output};
    struct packet_trial trial = {0};
    prediction->network.backend = &fluid_backend;
    prediction->network.overload = &run.overload;
    owned(result) result = run.result = run_jobs(prediction, ALL_JOBS, onlooker, error);
    prediction->network.overload = NULL;
    prediction->workload->held_output = NULL;
    bool is_fine = result && backend_plan_trial(prediction->platform, &run, &trial, error);
    if (is_fine && trial.reason) {
        result = NULL;
        return try_packets(prediction, onlooker, &run, &trial, error);
    }
    g_printerr("%s", output->str);
    return is_fine ? g_steal_pointer(&result) : NULL;
}

static bool time_jobs_alone(const struct prediction *together, const struct onlooker *onlooker, struct result *result,
                            GError **error)
{
    struct onlooker quiet = {.progress = onlooker->progress, .data = onlooker->data};
    for (guint i = 0; i < result->jobs->len; i++) {
        owned(result) alone = run_again(together, together->premises.adjustments, (int)i, &quiet, NULL, error);
        if (!alone)
            return false;
        g_array_index(result->jobs, struct job_time, i).alone = g_array_index(alone->jobs, struct job_time, i).seconds;
    }
    return true;
}

static void cover_rival_metrics(struct result *result, const GArray *unwidened, const struct result *rival)
{
    for (guint i = 0; i < result->metrics->len; i++) {
        struct metric *metric = &g_array_index(result->metrics, struct metric, i);
        const struct metric *other = result_metric(rival, metric->name);
        if (metric_has_own_interval(metric) && other)
            interval_cover(metric->interval, g_array_index(unwidened, struct metric, i).interval, metric->value,
                           other->value);
    }
}

/* Runs it again under each other explanation of the calibration's rows. */
static bool cover_rivals(const struct prediction *fitted, const struct onlooker *onlooker, struct result *result,
                         GError **error)
{
    const struct evidence *evidence = fitted->premises.adjustments ? NULL : fitted->platform->evidence;
    struct onlooker quiet = {.progress = onlooker->progress, .data = onlooker->data};
    double unwidened[] = {result->interval[0], result->interval[1]};
    g_autoptr(GArray) unwidened_metrics = g_array_copy(result->metrics);
    for (guint i = 0; evidence && i < evidence->rivals->len; i++) {
        owned(result) rival = run_again(fitted, evidence->rivals->pdata[i], ALL_JOBS, &quiet, NULL, error);
        if (!rival)
            return false;
        interval_cover(result->interval, unwidened, result->seconds, rival->seconds);
        cover_rival_metrics(result, unwidened_metrics, rival);
        if (rival->seconds < unwidened[0] || rival->seconds > unwidened[1])
            result_note(result,
                        "Another explanation fits the calibration's rows as well, and gives %s; the interval covers "
                        "both. The report of `calibrate` names the benchmark that tells them apart.",
                        quantity_text(rival->seconds, DURATION).text);
    }
    return true;
}

/* Measured runs outrank the scenario's doubt. A metric with no such doubt that follows the time goes on doing so. */
static void set_metric_interval(const struct prediction *prediction, const struct result *result, struct metric *metric)
{
    bool follows_time = !metric_is_doubted(metric) && interval_exists(metric_interval(result, metric));
    if (follows_time || metric->value <= 0)
        return;
    if (fitted_software_covers(&prediction->fitted, metric->name))
        fitted_software_interval(&prediction->fitted, prediction->platform, result, metric->name, metric->value,
                                 metric->interval);
    else if (metric_is_doubted(metric) && !prediction->platform->is_exact)
        interval_of_doubted_metric(metric);
}

static void set_interval(const struct prediction *prediction, struct result *result)
{
    const struct platform *platform = prediction->platform;
    const char *note = fitted_software_note(&prediction->fitted, platform->cluster);
    if (note)
        result_note(result, "%s", note);
    if (!fitted_software_interval(&prediction->fitted, platform, result, NULL, result->seconds, result->interval) &&
        !platform->is_exact)
        interval_of_result(platform->cluster, platform->evidence, result);
    for (guint i = 0; i < result->metrics->len; i++)
        set_metric_interval(prediction, result, &g_array_index(result->metrics, struct metric, i));
}

struct result *prediction_run(struct prediction *prediction, const struct onlooker *onlooker, GError **error)
{
    static const struct onlooker nobody = {0};
    onlooker = onlooker ? onlooker : &nobody;
    owned(result) result = prediction->network.backend ? run_jobs(prediction, ALL_JOBS, onlooker, error)
                                                       : run_on_chosen_backend(prediction, onlooker, error);
    if (!result || !time_jobs_alone(prediction, onlooker, result, error))
        return NULL;
    result->service = prediction->workload->service;
    service_note_missing(result);
    result->scenario = prediction->workload->name;
    result->platform = prediction->platform->name;
    result->is_fitted = prediction->workload->fitted;
    record_settings(prediction->settings, result);
    assumptions_find(prediction->platform->cluster, result);
    set_interval(prediction, result);
    if (!cover_rivals(prediction, onlooker, result, error))
        return NULL;
    note_grids(prediction->platform->cluster, result);
    note_halls(prediction->platform->cluster, result);
    note_unused_fabrics(prediction->platform->cluster, result);
    conditions_report(prediction->conditions, result);
    if (result->jobs->len > 0)
        result_note(result, "All figures are the first job's, but for the links' loads, power and energy, which are "
                            "the whole cluster's.");
    backend_report(prediction->platform->cluster, &prediction->network, result);
    return g_steal_pointer(&result);
}

struct result *predict(const char *scenario, struct settings *settings, const struct onlooker *onlooker, GError **error)
{
    owned(prediction) prediction = prediction_open(scenario, settings, error);
    return prediction && settings_check_taken(settings, error) ? prediction_run(prediction, onlooker, error) : NULL;
}
