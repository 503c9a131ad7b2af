#include "sim/studies/backend_choice.h"

#include "models/cluster/link_names.h"
#include "models/topologies/buffers.h"
#include "sim/network/simgrid/options.h"

/* In hops of packets, of which about ten million take a second. A run follows each packet up to the first of these, and
 * beyond it sends them in trains. It may take up to the second, or so many for each flow that the fluid had. */
#define FOLLOWED_HOPS 1e7
#define MOST_HOPS 6e7
#define HOPS_A_FLOW 100.0

/* What a transfer costs besides its packets, and below which a run is so cheap that one victim is reason enough. */
#define HOPS_A_TRANSFER 16.0
#define CHEAP_HOPS 1e6

/* Otherwise victims must be this share of the flows, or the worst must lose this share of the run. */
#define SHARE_OF_FLOWS 1e-3
#define SHARE_OF_RUN 0.05

/* Of the run, for which a link must be full for its saturation to matter. */
#define BUSY_SHARE 0.1

enum { LONGEST_TRAIN = 64, LONGEST_TRAIN_IN_ANY_BUFFER = 16 };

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

/* A buffer must hold two trains beside its round trip, and congestion control acts on single packets. */
static int longest_train(const struct fabric *fabric)
{
    const struct link *link = &fabric->link->link;
    if (link->flow.congestion != CONGESTION_NONE)
        return 1;
    if (link->flow.buffer == 0)
        return LONGEST_TRAIN_IN_ANY_BUFFER;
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
        return g_strdup_printf("Fabric '%s' has fewer than the %d virtual channels that rule out deadlock", fabric->name,
                               fabric_classes_needed(fabric));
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

/* The caller owns it. */
static char *describe_overload(const struct cluster *cluster, const struct overload *overload)
{
    static const char *const effects[] = {[SIGN_SPREADING] = "its back pressure reaches other traffic",
                                          [SIGN_QUEUEING] = "other traffic waits behind its queue",
                                          [SIGN_DROPS] = "its queue overflows"};
    g_autofree char *link = cluster_link_name(cluster, overload->link);
    return g_strdup_printf("The link %s is overloaded, and %s", link, effects[overload->sign]);
}

/* What the fabrics that a run has used ask for. */
struct demands {
    double hops;
    int longest_train;
    char *shortage;
    const char *figure;
    const struct fabric *saturated;
};

static struct demands demands_of(const struct cluster *cluster, const struct result *fluid)
{
    struct demands demands = {.longest_train = LONGEST_TRAIN};
    for (int f = 0; f < (int)cluster->fabrics->len; f++) {
        const struct fabric *fabric = cluster_fabric(cluster, f);
        double hops = packet_hops(cluster, fabric, fluid);
        if (hops == 0)
            continue;
        demands.hops += hops;
        demands.longest_train = MIN(demands.longest_train, longest_train(fabric));
        demands.shortage = demands.shortage ? demands.shortage : shortage_of(fabric);
        demands.figure = demands.figure ? demands.figure : figure_asked_for(fabric);
        demands.saturated = is_saturated(fabric, fluid) ? fabric : demands.saturated;
    }
    return demands;
}

static bool overload_matters(const struct overload *overload, const struct result *fluid, double hops)
{
    return overload->victims > 0 && (hops <= CHEAP_HOPS || overload->victims >= SHARE_OF_FLOWS * fluid->flows ||
                                     overload->lost >= SHARE_OF_RUN * fluid->span);
}

bool backend_choose(const struct platform *platform, const struct result *fluid, const struct overload *overload,
                    struct backend_choice *choice, GError **error)
{
    const struct cluster *cluster = platform->cluster;
    *choice = (struct backend_choice){&fluid_backend, 1};
    struct demands demands = demands_of(cluster, fluid);
    g_autofree char *reason = demands.shortage;
    double transfers = HOPS_A_TRANSFER * (fmax(fluid->flows, fluid->messages) + fluid->bundled_transfers);
    if (!reason && overload_matters(overload, fluid, demands.hops + transfers))
        reason = describe_overload(cluster, overload);
    if (!reason && demands.figure)
        reason = g_strdup_printf("A fluid takes no notice of %s", demands.figure);
    if (!reason && demands.saturated && platform->is_exact)
        choice->note = "This all-to-all keeps every link full, as its closed form does. Real routers fall well short of "
                       "that; backend=packets or port_buffer= shows how far.";
    else if (!reason && demands.saturated)
        reason = g_strdup_printf("An all-to-all saturates the routers of fabric '%s'", demands.saturated->name);
    if (!reason)
        return true;

    int train = (int)fmin(demands.longest_train, demands.hops <= FOLLOWED_HOPS ? 1 : ceil(2 * demands.hops / FOLLOWED_HOPS));
    bool is_affordable = demands.hops / train + transfers <= fmax(MOST_HOPS, HOPS_A_FLOW * fluid->flows);
    if (!is_affordable && demands.shortage)
        return bad_input(error, "%s. Only packets show what that does, and this run has %.2g hops of them; give "
                                "backend=packets to follow them all, or backend=fluid to ignore it", reason, demands.hops);
    g_autofree char *note =
        is_affordable ? g_strdup_printf("%s, so rackcast chose packets; backend=fluid would leave that out.", reason)
                      : g_strdup_printf("%s, but the run is too large for packets by default (%.2g hops). The time is "
                                        "that of a fluid, and may be too short; backend=packets takes longer and tells.",
                                        reason, demands.hops + transfers);
    *choice = (struct backend_choice){is_affordable ? &packets_backend : &fluid_backend, train, g_intern_string(note)};
    return true;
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
        result_note(result, "Packets went in trains of %d, to save time; backend=packets follows each one.",
                    result->congestion.train);
    if (result->congestion.channels_needed > 0)
        result_note(result, "The routes that packets took needed %d virtual channels to rule out deadlock.",
                    result->congestion.channels_needed);
    if (result->congestion.has_fluid_on_cables)
        result_note(result, "What switches or cards summed or filtered on its way went as a fluid, and met no packets on the cables.");
    g_autofree char *shortage = options->backend == &packets_backend ? NULL : demands_of(cluster, result).shortage;
    if (shortage)
        result_note(result, "%s; backend=%s ignores that.", shortage, result->backend);
}
