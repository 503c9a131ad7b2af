#include "sim/studies/backend_choice.h"

#include "models/cluster/link_names.h"
#include "models/results/agreement.h"
#include "models/topologies/buffers.h"
#include "sim/network/simgrid/options.h"

/* In hops of packets, of which five to ten million take a second. A run follows each packet up to the first of these,
 * and beyond it sends them in trains, so as to have the second. It may take up to the third, or so many for each flow
 * that the fluid had. */
#define FOLLOWED_HOPS 1e7
#define TRAIN_HOPS 3e6
#define MOST_HOPS 4e7
#define HOPS_A_FLOW 100.0

/* What a transfer costs besides its packets, and the cost of a run that nobody would wait for. */
#define HOPS_A_TRANSFER 16.0
#define TRIVIAL_HOPS 2e5

/* Victims matter if they are this share of the flows, or lose this share of the run. */
#define SHARE_OF_FLOWS 1e-3
#define SHARE_OF_RUN 0.1

/* Packets are held to other simulators no more closely than this, and intervals were tested on a fluid. */
#define AGREEMENT 0.15

/* Of the run, for which a link must be full for its saturation to matter. */
#define BUSY_SHARE 0.1

/* Throughput is within a few percent of single packets' if a buffer holds so many trains, and a transfer has so many
 * hops of them. Where a queue's delay is in question, buffers keep their size and must hold two. */
enum { TRAINS_A_BUFFER = 6, TRAIN_HOPS_A_TRANSFER = 32, LONGEST_TRAIN = 256 };

bool backend_take(struct settings *settings, struct network_options *options, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (const struct backend *const *known = backends; *known; known++)
        g_string_append_printf(names, "%s%s", names->len ? " " : "", (*known)->name);
    struct parameter backend = {"backend", "what carries the flows; unless given, packets where buffers matter",
                                g_intern_string(names->str)};
    if (!settings_declare(settings, &backend, error))
        return false;
    for (const struct backend *const *known = backends; *known && backend.value; known++)
        if (g_str_equal((*known)->name, backend.value))
            options->backend = *known;
    return true;
}

static double packet_hops(const struct cluster *cluster, const struct fabric *fabric, const struct result *fluid)
{
    double bytes = 0;
    for (int link = fabric->first_link; link < fabric->first_link + (int)fabric->links->len; link++)
        if (g_array_index(fluid->link_uses, double, link) > 0)
            bytes += g_array_index(fluid->link_uses, double, link) * cluster->capacity[link] * fluid->span;
    return bytes / link_packet_data(&fabric->link->link);
}

/* Of which a buffer holds two. */
static int fitting_train(const struct fabric *fabric)
{
    const struct link *link = &fabric->link->link;
    double spare = (link->flow.buffer - fabric_full_rate_buffer(fabric)) * link_data_share(link);
    return (int)CLAMP(spare / (2 * link_packet_data(link)), 1, LONGEST_TRAIN);
}

/* A figure of flow control that the user has asked for by a parameter, or NULL. A fluid would ignore it. */
static const char *figure_asked_for(const struct fabric *fabric)
{
    for (const struct field *field = link_fields; field->name; field++) {
        const struct provenance *provenance = part_provenance(fabric->link, field);
        if (field->offset >= offsetof(struct link, flow) && field->offset != offsetof(struct link, flow.queue_pairs) &&
            provenance->origin == ORIGIN_GIVEN)
            return provenance->source;
    }
    return NULL;
}

/* Why a fluid is wrong on this fabric even for a lone transfer, or NULL. The caller owns it. */
static char *shortage_of(const struct fabric *fabric)
{
    const struct flow_control *flow = &fabric->link->link.flow;
    if (fabric_lacks_credits(fabric))
        return g_strdup_printf("The buffers of fabric '%s' hold %s, and its full rate needs %s", fabric->name,
                               quantity_text(flow->buffer, BYTES).text,
                               quantity_text(fabric_full_rate_buffer(fabric), BYTES).text);
    if (flow->virtual_channels > 0 && flow->virtual_channels < fabric_classes_needed(fabric))
        return g_strdup_printf("Fabric '%s' has fewer than the %d virtual channels that rule out deadlock",
                               fabric->name, fabric_classes_needed(fabric));
    return NULL;
}

/* An all-to-all keeps every router of a direct network backed up, and their FIFOs then block each other. */
static bool is_saturated(const struct fabric *fabric, const struct result *fluid)
{
    bool is_crossed = false;
    for (guint i = 0; fabric->nics_forward && i < fluid->collectives->len; i++) {
        const struct collective_use *use = &g_array_index(fluid->collectives, struct collective_use, i);
        is_crossed |= use->op == ALL_TO_ALL && use->nodes > 2 &&
                      use->largest > crossing_buffer(fabric, 0, link_packet_data(&fabric->link->link));
    }
    for (int link = 0; is_crossed && link < (int)fabric->links->len; link++)
        if (g_array_index(fluid->link_uses, double, fabric->first_link + link) >= BUSY_SHARE)
            return true;
    return false;
}

/* Where the links between switches hold collectives back, queues stand there, and DCQCN cuts the senders' rates by more
 * than would be fair. */
static bool is_throttled(const struct cluster *cluster, const struct fabric *fabric, const struct result *fluid)
{
    if (fabric->link->link.flow.congestion != CONGESTION_DCQCN || fluid->collectives->len == 0)
        return false;
    double busiest[2] = {0};
    for (int link = fabric->first_link; link < fabric->first_link + (int)fabric->links->len; link++) {
        double *most = &busiest[cluster->causes[link] != CAUSE_NETWORK];
        *most = fmax(*most, g_array_index(fluid->link_uses, double, link));
    }
    return busiest[true] >= BUSY_SHARE && busiest[true] > (1 + AGREEMENT) * busiest[false];
}

/* The caller owns it. */
static char *describe_overload(const struct cluster *cluster, const struct overload *overload)
{
    static const char *const effects[] = {[SIGN_BACKLOG] = "messages queue for it",
                                          [SIGN_SPREADING] = "its back pressure reaches other traffic",
                                          [SIGN_QUEUEING] = "other traffic waits behind its queue",
                                          [SIGN_DROPS] = "its queue overflows"};
    g_autofree char *link = cluster_link_name(cluster, overload->link);
    return g_strdup_printf("The link %s is overloaded, and %s", link, effects[overload->sign]);
}

/* What the fabrics that a run has used ask for. */
struct demands {
    double hops;
    int fitting_train;
    bool has_control; /* of congestion, which acts on single packets */
    char *shortage;
    const char *figure;
    const struct fabric *saturated, *throttled;
};

static struct demands demands_of(const struct cluster *cluster, const struct result *fluid)
{
    struct demands demands = {.fitting_train = LONGEST_TRAIN};
    for (int f = 0; f < (int)cluster->fabrics->len; f++) {
        const struct fabric *fabric = cluster_fabric(cluster, f);
        double hops = packet_hops(cluster, fabric, fluid);
        if (hops == 0)
            continue;
        demands.hops += hops;
        demands.fitting_train = MIN(demands.fitting_train, fitting_train(fabric));
        demands.has_control |= fabric->link->link.flow.congestion != CONGESTION_NONE;
        demands.shortage = demands.shortage ? demands.shortage : shortage_of(fabric);
        demands.figure = demands.figure ? demands.figure : figure_asked_for(fabric);
        demands.saturated = is_saturated(fabric, fluid) ? fabric : demands.saturated;
        demands.throttled = is_throttled(cluster, fabric, fluid) ? fabric : demands.throttled;
    }
    return demands;
}

/* The run's time moves only if victims lose much of it. What a scenario says of single messages can move with few. */
static bool overload_matters(const struct fluid_run *run, bool is_exact, double hops)
{
    const struct overload *overload = &run->overload;
    const struct result *fluid = run->result;
    double watched = overload->flows > 0 ? overload->flows : fluid->flows;
    bool times_messages = run->output->len > 0 || fluid->jobs->len > 0 || overload->sign == SIGN_DROPS;
    for (guint i = 0; i < fluid->metrics->len; i++)
        times_messages |= g_array_index(fluid->metrics, struct metric, i).count > 0;
    double lost_by_rank = overload->all_lost * fluid->flows / watched / fluid->ranks;
    if (overload->sign == SIGN_BACKLOG)
        return times_messages && !is_exact && hops <= FOLLOWED_HOPS;
    return overload->victims > 0 &&
           (fmax(overload->lost, lost_by_rank) >= SHARE_OF_RUN * fluid->span || hops <= TRIVIAL_HOPS ||
            (times_messages && (hops <= FOLLOWED_HOPS || overload->victims >= SHARE_OF_FLOWS * watched)));
}

/* Why packets should be tried, or NULL. The caller owns it. */
static char *find_reason(const struct platform *platform, const struct fluid_run *run, const struct demands *demands,
                         double cost)
{
    if (demands->shortage)
        return g_strdup(demands->shortage);
    if (overload_matters(run, platform->is_exact, cost))
        return describe_overload(platform->cluster, &run->overload);
    if (demands->figure)
        return g_strdup_printf("A fluid takes no notice of %s", demands->figure);
    if (demands->saturated && !platform->is_exact)
        return g_strdup_printf("An all-to-all saturates the routers of fabric '%s'", demands->saturated->name);
    if (demands->throttled)
        return g_strdup_printf(
            "Collectives overload links between the switches of fabric '%s', where DCQCN holds their "
            "senders back",
            demands->throttled->name);
    return NULL;
}

static struct trains choose_trains(const struct demands *demands, const struct overload *overload, double transfers)
{
    if (demands->hops <= FOLLOWED_HOPS || demands->has_control || demands->shortage)
        return (struct trains){1};
    double wanted = ceil(demands->hops / TRAIN_HOPS);
    if (demands->figure || (overload->victims > 0 && overload->sign != SIGN_SPREADING))
        return (struct trains){(int)fmin(wanted, demands->fitting_train)};
    double longest = CLAMP(demands->hops / transfers / TRAIN_HOPS_A_TRANSFER, 1, LONGEST_TRAIN);
    return (struct trains){(int)fmin(wanted, longest), TRAINS_A_BUFFER};
}

bool backend_plan_trial(const struct platform *platform, const struct fluid_run *run, struct packet_trial *trial,
                        GError **error)
{
    struct result *fluid = run->result;
    struct demands demands = demands_of(platform->cluster, fluid);
    g_autofree char *shortage = demands.shortage;
    double transfers = fmax(fluid->flows, fluid->messages) + fluid->bundled_transfers,
           overhead = HOPS_A_TRANSFER * transfers;
    g_autofree char *reason = find_reason(platform, run, &demands, demands.hops + overhead);
    struct trains trains = choose_trains(&demands, &run->overload, transfers);
    bool is_affordable = demands.hops / trains.packets + overhead <= fmax(MOST_HOPS, HOPS_A_FLOW * fluid->flows);
    *trial = (struct packet_trial){is_affordable ? g_intern_string(reason) : NULL, trains, shortage || demands.figure};
    if (shortage && !is_affordable)
        return bad_input(error,
                         "%s. Only packets show what that does, and this run has %.2g hops of them; give "
                         "backend=packets to follow them all, or backend=fluid to ignore it",
                         shortage, demands.hops);
    if (reason && !is_affordable)
        result_note(fluid,
                    "%s, but the run is too large to try packets by default (%.2g hops). These figures are a fluid's, "
                    "and may be too good; backend=packets takes longer and tells.",
                    reason, demands.hops + overhead);
    if (!reason && demands.saturated)
        result_note(fluid, "This all-to-all is a fluid that keeps links full, as its closed form does. Real routers "
                           "fall well short of that; backend=packets shows how far.");
    return true;
}

bool backend_prefers_packets(const struct packet_trial *trial, const struct fluid_run *run, struct result *packets,
                             const GString *output)
{
    if (trial->is_binding || !results_agree(run->result, packets, AGREEMENT) ||
        !texts_agree(run->output->str, output->str, AGREEMENT)) {
        result_note(packets, "%s, so rackcast chose packets. With backend=fluid the run takes %s.", trial->reason,
                    quantity_text(run->result->seconds, DURATION).text);
        return true;
    }
    result_note(run->result,
                "%s, so rackcast tried packets too. They take %s, and change no figure by more than %.0f %%, so these "
                "are the fluid's; backend=packets shows the queues.",
                trial->reason, quantity_text(packets->seconds, DURATION).text, 100 * AGREEMENT);
    return false;
}

void backend_report(const struct cluster *cluster, const struct network_options *options, struct result *result)
{
    if (options->backend == &simgrid_backend)
        result_note(result, "SimGrid's engine and network model carried this run%s%s.",
                    *simgrid_options_text() ? ", with" : "", simgrid_options_text());
    if (options->resolution > 0)
        result_note(result, "Contended links were shared on a time grid of %s.",
                    quantity_text(options->resolution, DURATION).text);
    if (result->congestion.train > 1)
        result_note(result, "To save time, packets went in trains of %d%s; backend=packets follows each one.",
                    result->congestion.train,
                    options->trains.in_a_buffer > 0 ? ", in buffers made deep enough for them, which can overstate "
                                                      "queues"
                                                    : "");
    if (result->congestion.channels_needed > 0)
        result_note(result, "The routes that packets took needed %d virtual channels to rule out deadlock.",
                    result->congestion.channels_needed);
    if (result->congestion.has_fluid_on_cables)
        result_note(
            result,
            "What switches or cards summed or filtered on its way went as a fluid, and met no packets on the cables.");
    g_autofree char *shortage = options->backend == &packets_backend ? NULL : demands_of(cluster, result).shortage;
    if (shortage)
        result_note(result, "%s; backend=%s ignores that.", shortage, result->backend);
}
