#include "sim/studies/proposal.h"

#include "models/racks/largest.h"
#include "models/topologies/topologies.h"
#include "platforms/prices/open_site.h"
#include "sim/studies/workloads.h"

enum { MOST_REFUSALS = 512, MOST_ROUNDS = 5 };

struct question {
    const char *scenario;
    const struct settings *settings;
    struct simulator simulator;
    struct site_terms site;
    bool on_grid; /* known once a size has been planned */
    int job_gpus; /* where the job is to leave some of the cluster's GPUs spare; otherwise 0 */
};

void proposal_free(struct proposal *proposal)
{
    g_clear_pointer(&proposal->plan, site_plan_free);
    g_clear_pointer(&proposal->site, site_terms_free);
    g_clear_pointer(&proposal->result, result_free);
    g_clear_pointer(&proposal->settings, settings_free);
    g_free(proposal);
}

/* Keeps what the site has taken. 0 nodes leaves the size as it was given. */
static struct settings *settings_at(const struct settings *given, int nodes)
{
    struct settings *settings = settings_copy(given);
    for (guint i = 0; i < given->assignments->len; i++)
        *settings_assignment(settings, i) = *settings_assignment(given, i);
    g_array_append_vals(settings->parameters, given->parameters->data, given->parameters->len);
    g_autofree char *count = g_strdup_printf("%d", nodes);
    if (nodes > 0)
        settings_set(settings, "nodes", count);
    return settings;
}

static bool plan_platform(const struct question *question, const struct platform *platform, struct proposal *proposal,
                          GError **error)
{
    proposal->platform = platform->name;
    proposal->plan = site_plan_new(platform->cluster, &question->site, proposal->result, error);
    for (int f = 0; proposal->plan && f < (int)platform->cluster->fabrics->len; f++) {
        const struct fabric *fabric = cluster_fabric(platform->cluster, f);
        proposal->on_grid |= (fabric->topology->has_coordinates || (fabric->dims.count > 0 && !fabric->switched)) &&
                             !fabric_is_listed(fabric);
        if (fabric->dims_chosen && !proposal->result && !grid_is_near_cubic((int)shape_volume(&fabric->dims)))
            g_ptr_array_add(proposal->plan->notes, grid_sides_note(fabric));
    }
    return proposal->plan;
}

/* The scenario is opened even if it is not run, as it may choose the platform. */
static struct proposal *propose_at(const struct question *question, int nodes, bool simulate, GError **error)
{
    owned(proposal) proposal = g_new0(struct proposal, 1);
    struct settings *settings = proposal->settings = settings_at(question->settings, nodes);
    if (question->job_gpus > 0) {
        g_autofree char *gpus = g_strdup_printf("%d", question->job_gpus);
        settings_set(settings, "gpus", gpus);
        settings_set(settings, "placement", placement_names[PACKED]);
    }
    owned(prediction) prediction = question->scenario ? prediction_open(question->scenario, settings, error) : NULL;
    owned(platform) alone = question->scenario ? NULL : platform_load(settings, error);
    if ((!prediction && !alone) || !settings_check_taken(settings, error))
        return NULL;
    if (prediction && simulate &&
        !(proposal->result = question->simulator.run(prediction, question->simulator.data, error)))
        return NULL;
    return plan_platform(question, prediction ? prediction->platform : alone, proposal, error)
               ? g_steal_pointer(&proposal)
               : NULL;
}

static struct site_plan *plan_unsimulated(int nodes, void *question, GError **error)
{
    owned(proposal) proposal = propose_at(question, nodes, false, error);
    ((struct question *)question)->on_grid |= proposal && proposal->on_grid;
    return proposal ? g_steal_pointer(&proposal->plan) : NULL;
}

static void mention_part_enclosure(struct question *question, struct site_plan *whole)
{
    int step = whole->hall_count * whole->enclosure_nodes;
    int most = whole->nodes, too_many = most % step ? most + 1 : most + step;
    while (too_many - most > 1) {
        int nodes = (most + too_many) / 2;
        owned(site_plan) plan = plan_unsimulated(nodes, question, NULL);
        *(plan && plan->fits ? &most : &too_many) = nodes;
    }
    g_autofree char *reason =
        g_strdup_printf("%s; up to %d fit, but only with %s", whole->next_size_breaks, most,
                        whole->hall_count > 1 ? "halls that are unequal or part filled" : "an enclosure part filled");
    if (most > whole->nodes)
        whole->next_size_breaks = g_intern_string(reason);
}

/* The largest plan that fits; on a torus or mesh, the largest that is also near cubic. */
static struct site_plan *largest_sensible(struct question *question, GError **error)
{
    owned(site_plan) bound = largest_plan(plan_unsimulated, question, error);
    if (bound && bound->fits && !question->on_grid)
        mention_part_enclosure(question, bound);
    if (!bound || !bound->fits || !question->on_grid || grid_is_near_cubic(bound->nodes))
        return g_steal_pointer(&bound);
    for (int nodes = bound->nodes - 1; nodes > 0; nodes--) {
        owned(site_plan) plan = grid_is_near_cubic(nodes) ? plan_unsimulated(nodes, question, NULL) : NULL;
        if (plan && plan->fits) {
            g_autofree char *reason =
                g_strdup_printf("%s; up to %d fit, but only as a grid with a side over twice another",
                                bound->next_size_breaks, bound->nodes);
            plan->binding_limit = bound->binding_limit;
            plan->next_size_breaks = g_intern_string(reason);
            return g_steal_pointer(&plan);
        }
    }
    return g_steal_pointer(&bound);
}

/* A job can leave GPUs spare where its ranks are simply packed. On a grid it is folded onto the whole. */
static bool can_spare_gpus(const struct question *question, const struct site_plan *bound)
{
    static const char *const shaping[] = {"placement", "jobs", "beside", "ranks_per_node", "client_node"};
    for (size_t i = 0; i < G_N_ELEMENTS(shaping); i++)
        if (settings_peek(question->settings, shaping[i]))
            return false;
    return !question->on_grid && bound->gpus > 0 && bound->gpus % bound->nodes == 0;
}

/* A scenario may need its ranks to divide a lattice or a batch, so it is tried on fewer nodes, down to half. Those are
 * part of the same cluster where they can be. A refusal that reads the same for two sizes is not about the size. */
static struct proposal *propose_up_to(const struct question *question, const struct site_plan *bound, GError **error)
{
    bool spares = can_spare_gpus(question, bound);
    int step = spares || bound->nodes % bound->enclosure_nodes ? 1 : bound->enclosure_nodes;
    g_autoptr(GError) first = NULL;
    struct proposal *proposal = propose_at(question, bound->nodes, true, &first);
    for (int tried = 1; !proposal && first->code == ERROR_BAD_INPUT; tried++) {
        int nodes = bound->nodes - tried * step;
        if (tried == MOST_REFUSALS || 2 * nodes < bound->nodes)
            break;
        if (question->on_grid && !grid_is_near_cubic(nodes))
            continue;
        struct question smaller = *question;
        smaller.job_gpus = spares ? bound->gpus / bound->nodes * nodes : 0;
        g_autoptr(GError) refusal = NULL;
        proposal = propose_at(&smaller, spares ? bound->nodes : nodes, true, &refusal);
        if (proposal && spares)
            plan_note(
                proposal->plan,
                "the job takes %d of the %d GPUs, so nodes=%d would do for it alone; on all, the scenario refuses: %s",
                smaller.job_gpus, bound->gpus, nodes, first->message);
        else if (proposal)
            plan_note(proposal->plan, "%d nodes would fit, but the scenario refuses them: %s", bound->nodes,
                      first->message);
        else if (tried == 1 && g_str_equal(refusal->message, first->message))
            break;
    }
    if (proposal && first)
        proposal->refusal = g_intern_string(proposal->plan->notes->pdata[proposal->plan->notes->len - 1]);
    if (!proposal)
        g_propagate_prefixed_error(error, g_steal_pointer(&first), "with the %d nodes that fit: ", bound->nodes);
    return proposal;
}

static bool is_better(const struct proposal *candidate, const struct proposal *best)
{
    if (!best || limit_exceeded(best->plan->limits[LIMIT_SITE_POWER]))
        return true;
    return !limit_exceeded(candidate->plan->limits[LIMIT_SITE_POWER]) && candidate->plan->nodes >= best->plan->nodes;
}

static void adopt_bound(struct site_plan *plan, const struct site_plan *bound)
{
    plan->next_size_breaks = bound->next_size_breaks;
    if (plan->fits)
        plan->binding_limit = bound->binding_limit;
}

/* A fixed-point iteration: expected power depends on the simulated load, and that on the size, so each round sizes
 * the cluster for the last round's load. */
struct proposal *propose_largest(const char *scenario, const struct settings *settings, const struct site_terms *site,
                                 struct simulator simulator, GError **error)
{
    bool load_matters = scenario && site->power_basis == BASIS_EXPECTED && isfinite(site->site_power);
    struct question question = {scenario, settings, simulator, *site}, guess = question;
    owned(proposal) best = NULL;
    for (int round = 0, best_bound = 0; round < (load_matters ? MOST_ROUNDS : 1); round++) {
        owned(site_plan) bound = largest_sensible(&guess, error);
        if (!bound)
            return NULL;
        if (best && bound->nodes == best_bound) {
            adopt_bound(best->plan, bound);
            break;
        }
        struct question asked = question;
        asked.on_grid = guess.on_grid;
        owned(proposal) candidate =
            bound->fits ? propose_up_to(&asked, bound, error) : propose_at(&question, bound->nodes, false, error);
        if (!candidate)
            return NULL;
        adopt_bound(candidate->plan, bound);
        guess.site.gpu_load = candidate->plan->load;
        if (is_better(candidate, best)) {
            g_clear_pointer(&best, proposal_free);
            best = g_steal_pointer(&candidate);
            best_bound = bound->nodes;
        }
    }
    return g_steal_pointer(&best);
}

static bool is_size(const struct assignment *assignment)
{
    return g_strv_contains((const char *const[]){"nodes", "gpus", "dims", NULL}, assignment->name);
}

bool size_is_insisted(const struct settings *settings)
{
    for (guint i = 0; i < settings->assignments->len; i++)
        if (is_size(settings_assignment(settings, i)) && settings_assignment(settings, i)->insisted)
            return true;
    return false;
}

bool size_is_given(const struct settings *settings)
{
    for (guint i = 0; i < settings->assignments->len; i++)
        if (is_size(settings_assignment(settings, i)))
            return true;
    return false;
}

char *shared_name_note(const struct settings *given, enum scope scope, const char *name)
{
    const char *owner = scope == SCOPE_SCENARIO ? "scenario" : "platform";
    if (scope == SCOPE_RUN || !site_takes(name) || !settings_peek(given, name))
        return NULL;
    return g_strdup_printf("both the site and the %s have '%s', and it went to the site; the other is %s.%s", owner,
                           name, owner, name);
}

static void note_shared_names(const struct proposal *proposal)
{
    for (guint i = 0; i < proposal->settings->parameters->len; i++) {
        const struct parameter *other = &g_array_index(proposal->settings->parameters, struct parameter, i);
        char *note = shared_name_note(proposal->settings, other->scope, other->name);
        if (note)
            g_ptr_array_add(proposal->plan->notes, note);
    }
}

static struct result *run_watched(struct prediction *prediction, const void *onlooker, GError **error)
{
    return prediction_run(prediction, onlooker, error);
}

/* A scenario that does not open fails later, with its own reason. */
static bool check_deadline(const char *scenario, const struct site_terms *site, GError **error)
{
    owned(workload) workload = scenario && isfinite(site->deadline) ? workload_open(scenario, NULL) : NULL;
    return !workload || site_check_service(site, workload->service, error);
}

struct proposal *propose(const char *scenario, struct settings *settings, const struct onlooker *onlooker,
                         GError **error)
{
    owned(site_terms) site = site_open(settings, error);
    if (!site || !check_deadline(scenario, site, error))
        return NULL;
    struct question question = {scenario, settings, {run_watched, onlooker}, *site};
    bool size_is_open = site_limits_size(site) && !size_is_given(settings);
    struct proposal *proposal = size_is_open ? propose_largest(scenario, settings, site, question.simulator, error)
                                             : propose_at(&question, 0, true, error);
    if (!proposal)
        return NULL;
    proposal->site = g_steal_pointer(&site);
    note_shared_names(proposal);
    return proposal;
}
