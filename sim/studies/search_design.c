#include "sim/studies/search_design.h"

#include <string.h>

static struct design_figures figures_of(const struct cluster *cluster, const struct site_plan *plan,
                                        const struct result *result)
{
    struct design_figures figures = {
        .nodes = plan->nodes,
        .gpus = plan->gpus,
        .racks = (int)plan->racks->len,
        .switches = plan->total.leaves + plan->total.spines + plan->total.cores,
        .power = {plan->power.idle, result ? plan->power.expected : NAN, plan->power.nameplate},
        .seconds = result ? result->seconds : NAN,
        .job_seconds = plan->job_seconds,
        .capital = plan->costs.capital,
        .ownership = result ? plan->costs.ownership : NAN,
        .per_run = plan->costs.per_run,
        .per_million = plan->costs.per_million,
        .serves = result && is_service(result->service),
        .latency = plan->service.latency,
        .stock = plan->costs.stock,
        .assumed = plan->costs.assumed,
    };
    for (guint i = 0; i < cluster->pools->len && !*figures.gpu.name; i++) {
        const struct part *gpu = node_type_gpu(((struct pool *)cluster->pools->pdata[i])->type);
        if (!gpu)
            continue;
        g_strlcpy(figures.gpu.name, gpu->name, sizeof figures.gpu.name);
        figures.gpu.flops = gpu->gpu.peak[FP32];
        figures.gpu.memory_bandwidth = gpu->gpu.memory_bandwidth;
    }
    memcpy(figures.limits, plan->limits, sizeof figures.limits);
    return figures;
}

GVariant *design_appraise(const struct cluster *cluster, const struct result *result, const struct site_terms *site,
                          bool *fits, GError **error)
{
    struct site_terms at_rest = *site;
    at_rest.gpu_load = 0;
    owned(site_plan) plan = site_plan_new(cluster, result ? site : &at_rest, result, error);
    if (!plan)
        return NULL;
    *fits = plan->fits;
    g_autoptr(GPtrArray) complaints = g_ptr_array_new_with_free_func(g_free);
    for (int kind = 0; kind < LIMIT_KINDS; kind++)
        if (limit_exceeded(plan->limits[kind]))
            g_ptr_array_add(complaints, limit_complaint(plan, kind));
    struct design_figures figures = figures_of(cluster, plan, result);
    return g_variant_new(
        "(@ay@aay@aay@aay@aay)", g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, &figures, sizeof figures, 1),
        pack_texts(plan->unpriced), pack_texts(plan->unpowered), pack_texts(complaints), pack_texts(plan->notes));
}

void design_read(struct design *design, const struct point *outcome, int point)
{
    *design = (struct design){.point = point, .failure = outcome->failure, .worst = NO_LIMIT};
    if (design->failure)
        return;
    design->simulated = outcome->result;
    g_autoptr(GVariant) figures = NULL;
    g_variant_get(outcome->appraisal, "(@ay^aay^aay^aay^aay)", &figures, &design->unpriced, &design->unpowered,
                  &design->complaints, &design->notes);
    memcpy(&design->figures, g_variant_get_data(figures), sizeof design->figures);
    for (int kind = 0; kind < LIMIT_KINDS; kind++) {
        struct limit limit = design->figures.limits[kind];
        design->broken += limit_exceeded(limit);
        if (limit_exceeded(limit) && limit_share(limit) > design->excess) {
            design->excess = limit_share(limit);
            design->worst = kind;
        }
    }
}

static double stated_figure(const struct design_figures *figures, enum goal goal)
{
    if (goal == GOAL_TIME)
        return figures->serves ? figures->latency : figures->job_seconds;
    if (goal == GOAL_COST_PER_RUN)
        return figures->serves ? figures->per_million : figures->per_run;
    return goal == GOAL_COST ? figures->capital : figures->power.nameplate;
}

bool design_lacks(const struct design *design, enum goal goal)
{
    return ((goal == GOAL_COST || goal == GOAL_COST_PER_RUN) && !design_priced(design)) ||
           ((goal == GOAL_POWER || goal == GOAL_COST_PER_RUN) && !design_powered(design)) ||
           (design->figures.serves && isnan(stated_figure(&design->figures, goal)));
}

double design_figure(const struct design *design, const struct site_terms *site, enum goal goal)
{
    if (design_lacks(design, goal))
        return NAN;
    if (goal == GOAL_POWER && site->power_basis == BASIS_EXPECTED)
        return design->figures.power.expected;
    return stated_figure(&design->figures, goal);
}

void design_clear(struct design *design)
{
    g_clear_pointer(&design->unpriced, g_strfreev);
    g_clear_pointer(&design->unpowered, g_strfreev);
    g_clear_pointer(&design->complaints, g_strfreev);
    g_clear_pointer(&design->notes, g_strfreev);
}
