#include "sim/reports/simgrid.h"

#include "models/cluster/link_names.h"
#include "models/cluster/placement.h"
#include "models/cluster/power.h"
#include "models/cluster/route_failure.h"
#include "models/topologies/topologies.h"

enum { MPI_ENVELOPE = 16, LARGEST_THRESHOLD = 1 << 30 }; /* bytes that SMPI adds to each message; its sizes are ints */
#define UNLIMITED 1e18
#define ROUNDING 1e-9

struct export
{
    const struct cluster *cluster;
    const GArray *ranks;
    enum memory buffer;
    int fabric, digits;
    struct path path;
    bool *used;         /* for each link, whether a route crosses it */
    GHashTable *delays; /* the number of each link that stands for a latency and a rate limit, by its attributes */
    GString *links, *routes;
    double *link_watts; /* for each link, its share of its cables' power */
    double watts_left;  /* of the cluster's idle power, what no host or link has been given yet */
};

static const struct nic no_nic = {.eager_copy_rate = INFINITY};

static struct endpoint place_of(const struct export *export, int rank)
{
    return g_array_index(export->ranks, struct endpoint, rank);
}

static const struct attachment *attachment_of(const struct export *export, struct endpoint place, int fabric)
{
    return &export->cluster->nodes[place.node].pool->attachments[fabric];
}

/* As in the runtime, host buffers go by the NIC of the rank's GPU. SimGrid cannot stripe a message, so only by its
 * first. */
static bool find_path(struct export *export, struct endpoint from, struct endpoint to, GError **error)
{
    const struct cluster *cluster = export->cluster;
    struct path *path = &export->path;
    struct route_choice choice = DEFAULT_ROUTE;
    choice.fabric = export->fabric;
    bool on_host = export->buffer == HOST_MEMORY;
    struct endpoint source = on_host ? endpoint_host(cluster, from) : from,
                    target = on_host ? endpoint_host(cluster, to) : to;
    path_empty(path);
    if (!route_between(cluster, source, target, &choice, path))
        return cannot_finish(error, "no route leads from node %d to node %d", from.node, to.node);
    if (path->fabric) {
        choice.fabric = path->fabric->index;
        choice.source_rail = attachment_of(export, from, path->fabric->index)->rail_of[from.device];
        choice.target_rail = attachment_of(export, to, path->fabric->index)->rail_of[to.device];
        path_empty(path);
        route_between(cluster, source, target, &choice, path);
    }
    return !path->fabric || endpoint_device(cluster, source)->kind != DEVICE_GPU ||
           port_nic(cluster, path->fabric, path->source_port)->gpudirect ||
           bad_input(error, "the NICs have no GPUDirect, and SimGrid cannot stage a message; export with buffer=host");
}

/* The NIC whose software costs a message on the last path pays. */
static const struct nic *software_of(const struct export *export, struct endpoint from)
{
    if (export->path.fabric)
        return port_nic(export->cluster, export->path.fabric, export->path.source_port);
    const struct nic *nearest = endpoint_nic(export->cluster, from);
    return nearest ? nearest : &no_nic;
}

static double eager_latency(const struct path *path, const struct nic *nic)
{
    return path->latency + (path->fabric ? nic->fetch_latency : 0);
}

/* All that a message past the eager limit takes, besides its bytes. */
static double rendezvous_latency(const struct path *path, const struct nic *nic)
{
    return nic->send_overhead + nic->rendezvous_trips * path->latency + nic->rendezvous_overhead +
           eager_latency(path, nic);
}

/* Each direction of a cable draws half its power. The caller owns the array. */
static double *share_cable_power(const struct cluster *cluster)
{
    double *watts = g_new0(double, cluster->link_count);
    for (int f = 0; f < (int)cluster->fabrics->len; f++) {
        const struct fabric *fabric = cluster_fabric(cluster, f);
        for (int c = 0; c < (int)fabric->cables->len; c++) {
            const struct cable *cable = fabric_cable(fabric, c);
            for (int way = 0; way < 2 && cable_link(cable, way, 0) != NO_LINK; way++)
                watts[fabric->first_link + cable_link(cable, way, 0)] +=
                    cable->count * cable_share(fabric, cable) * cable_power(cable->link) / 2;
        }
    }
    return watts;
}

/* A link draws the same at any load. */
static void end_link(struct export *export, double watts)
{
    if (watts > 0)
        g_string_append_printf(export->links, "<prop id=\"wattage_range\" value=\"%.9g:%.9g\"/>", watts, watts);
    g_string_append(export->links, "</link>\n");
    export->watts_left -= watts;
}

/* SimGrid has no switches, and the file has only the nodes and cables that the ranks use. */
static void append_other_power(struct export *export)
{
    if (export->watts_left <= ROUNDING * cluster_idle_power(export->cluster))
        return;
    g_string_append(export->links, "    <link id=\"switches-and-unused-parts\" bandwidth=\"1Bps\" latency=\"0s\">");
    end_link(export, export->watts_left);
}

static void append_link(struct export *export, int link)
{
    if (isinf(export->cluster->capacity[link]))
        return;
    g_string_append_printf(export->routes, "<link_ctn id=\"l%d\"/>", link);
    if (export->used[link])
        return;
    export->used[link] = true;
    g_autofree char *name = cluster_link_name(export->cluster, link), *valid = g_markup_escape_text(name, -1);
    g_string_append_printf(export->links,
                           "    <link id=\"l%d\" bandwidth=\"%.9gBps\" latency=\"0s\"><prop id=\"name\" value=\"%s\"/>",
                           link, export->cluster->capacity[link], valid);
    end_link(export, export->link_watts[link]);
}

/* Shared links carry no latency. That, and the limit of one transfer's rate, lie on a link that flows do not share. */
static void append_delay(struct export *export, double latency, double rate)
{
    char *attributes = g_strdup_printf("bandwidth=\"%.9gBps\" latency=\"%.9gs\"", fmin(rate, UNLIMITED), latency);
    int number = GPOINTER_TO_INT(g_hash_table_lookup(export->delays, attributes));
    if (number == 0) {
        number = (int)g_hash_table_size(export->delays) + 1;
        g_string_append_printf(export->links, "    <link id=\"delay%d\" %s sharing_policy=\"FATPIPE\"/>\n", number,
                               attributes);
    }
    g_hash_table_insert(export->delays, attributes, GINT_TO_POINTER(number));
    g_string_append_printf(export->routes, "<link_ctn id=\"delay%d\"/>", number);
}

static bool write_route(struct export *export, int from, int to, GError **error)
{
    if (!find_path(export, place_of(export, from), place_of(export, to), error))
        return false;
    g_string_append_printf(export->routes, "    <route src=\"rank%0*d\" dst=\"rank%0*d\" symmetrical=\"NO\">",
                           export->digits, from, export->digits, to);
    for (int i = 0; i < export->path.count; i++) {
        INVARIANT(export->path.loads[i].weight == 1);
        append_link(export, export->path.loads[i].link);
    }
    append_delay(export, rendezvous_latency(&export->path, software_of(export, place_of(export, from))),
                 export->path.rate);
    g_string_append(export->routes, "</route>\n");
    return true;
}

G_GNUC_PRINTF(3, 4) static void write_option(GString *file, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_string_append_printf(file, "    <prop id=\"%s\" value=\"%s\"/>\n", name, value);
}

/* SMPI has one latency factor for each size, so eager messages take that of the way from the first rank to the first
 * on another node. */
static void write_protocol(struct export *export, GString *file)
{
    int peer = 1;
    struct endpoint first = place_of(export, 0);
    while (peer < (int)export->ranks->len - 1 && place_of(export, peer).node == first.node)
        peer++;
    find_path(export, first, place_of(export, peer), NULL);
    const struct nic *nic = software_of(export, first);
    double whole = rendezvous_latency(&export->path, nic);
    int eager = (int)fmin(nic->eager_limit, LARGEST_THRESHOLD);
    int inlined = endpoint_device(export->cluster, first)->kind == DEVICE_GPU && export->buffer == GPU_MEMORY
                      ? 0
                      : (int)fmin(nic->inline_limit, eager);
    g_autoptr(GString) factors = g_string_new(NULL);
    if (whole > 0 && inlined > 0)
        g_string_append_printf(factors, "0:%.6g;", export->path.latency / whole);
    if (whole > 0 && eager > inlined)
        g_string_append_printf(factors, "%d:%.6g;", inlined ? inlined + MPI_ENVELOPE : 0,
                               eager_latency(&export->path, nic) / whole);
    write_option(file, "smpi/lat-factor", "%s%d:1", factors->str, eager + MPI_ENVELOPE);
    write_option(file, "smpi/async-small-thresh", "%d", eager + 1);
    write_option(file, "smpi/send-is-detached-thresh", "%d", eager + 1);
    write_option(file, "smpi/os", "0:%.6g:0;%d:0:0", nic->send_overhead, MAX(1, eager));
    write_option(file, "smpi/ois", "0:%.6g:0;%d:0:0", nic->send_overhead, MAX(1, eager));
    write_option(file, "smpi/or", "0:0:%.6g", 1 / nic->eager_copy_rate);
}

static const struct cpu *cpu_of(const struct export *export, int rank)
{
    return &endpoint_device(export->cluster, endpoint_host(export->cluster, place_of(export, rank)))->part->cpu;
}

static double core_speed(const struct export *export, int rank)
{
    return fmin(cpu_of(export, rank)->flops / fmax(1, cpu_of(export, rank)->cores), UNLIMITED);
}

/* SimGrid's defaults model TCP over Ethernet. */
static void write_options(struct export *export, GString *file)
{
    g_string_append(file, "  <config>\n");
    write_option(file, "network/crosstraffic", "no");
    write_option(file, "network/TCP-gamma", "%g", UNLIMITED);
    write_option(file, "network/weight-S", "0");
    write_option(file, "smpi/bw-factor", "0:1");
    write_protocol(export, file);
    write_option(file, "smpi/simulate-computation", "no");
    write_option(file, "smpi/host-speed", "%.9gf", core_speed(export, 0));
    g_string_append(file, "  </config>\n");
}

/* A host is one core, and idles at its share of its node. In pstate 1 its work draws what a kernel on its GPU does.
 * Without a host file SMPI takes hosts in the order of their names, hence the zeros. */
static void write_host(const struct export *export, int rank, double idle, GString *file)
{
    struct endpoint place = place_of(export, rank);
    const struct device *device = endpoint_device(export->cluster, place);
    g_autoptr(GString) speeds = g_string_new(NULL);
    g_autoptr(GString) wattages = g_string_new(NULL);
    for (int pstate = 0; pstate <= (device->kind == DEVICE_GPU); pstate++) {
        double excess = pstate ? gpu_busy_excess(export->cluster->nodes[place.node].type, &device->part->gpu)
                               : core_busy_excess(cpu_of(export, rank));
        g_string_append_printf(speeds, "%s%.9gf", pstate ? "," : "", core_speed(export, rank));
        g_string_append_printf(wattages, "%s%.9g:%.9g:%.9g", pstate ? "," : "", idle, idle, idle + excess);
    }
    g_string_append_printf(
        file,
        "    <host id=\"rank%0*d\" speed=\"%s\"><prop id=\"place\" value=\"node%d.%s\"/>"
        "<prop id=\"wattage_per_state\" value=\"%s\"/><prop id=\"wattage_off\" value=\"0\"/></host>\n",
        export->digits, rank, speeds->str, place.node, device_name(device).text, wattages->str);
}

static void write_hosts(struct export *export, GString *file)
{
    g_autofree int *ranks_on = g_new0(int, export->cluster->node_count);
    for (int rank = 0; rank < (int)export->ranks->len; rank++)
        ranks_on[place_of(export, rank).node]++;
    for (int rank = 0; rank < (int)export->ranks->len; rank++) {
        int node = place_of(export, rank).node;
        double idle = node_idle_power(export->cluster->nodes[node].type) / ranks_on[node];
        write_host(export, rank, idle, file);
        export->watts_left -= idle;
    }
}

static void keep_flows_whole(struct cluster *cluster)
{
    for (guint i = 0; i < cluster->fabrics->len; i++) {
        struct fabric *fabric = cluster->fabrics->pdata[i];
        if (fabric->routing == ROUTING_ADAPTIVE &&
            (fabric->topology->has_coordinates || fabric->topology->routes_by_search))
            fabric->routing = ROUTING_STATIC;
    }
}

static void export_clear(struct export *export)
{
    path_clear(&export->path);
    g_free(export->used);
    g_free(export->link_watts);
    g_hash_table_unref(export->delays);
    g_string_free(export->links, TRUE);
    g_string_free(export->routes, TRUE);
}

char *simgrid_platform(struct platform *platform, enum memory buffer, int fabric, GError **error)
{
    struct placement placement = {PACKED, platform->ranks_per_node, platform->ranks,
                                  .counts_gpus = platform->ranks && platform->cluster->gpu_count > 0};
    g_autoptr(GArray) slots = node_slots(platform->cluster, &placement);
    g_autoptr(GArray) ranks = place_ranks(platform->cluster, slots, &placement, error);
    if (!ranks)
        return NULL;
    int count = (int)ranks->len;
    if (count < 2 || count > MOST_EXPORTED_RANKS) {
        bad_input(error, "a SimGrid platform has from 2 to %d ranks, not %d; change nodes= or ranks_per_node=",
                  MOST_EXPORTED_RANKS, count);
        return NULL;
    }
    keep_flows_whole(platform->cluster);
    __attribute__((cleanup(export_clear))) struct export export = {
        platform->cluster,
        ranks,
        buffer,
        fabric,
        (int)log10(count - 1) + 1,
        .used = g_new0(bool, platform->cluster->link_count),
        .delays = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .links = g_string_new(NULL),
        .routes = g_string_new(NULL),
        .link_watts = share_cable_power(platform->cluster),
        .watts_left = cluster_idle_power(platform->cluster)};
    for (int pair = 0; pair < count * count; pair++)
        if (pair / count != pair % count && !write_route(&export, pair / count, pair % count, error))
            return NULL;
    if (!cluster_check_routes(platform->cluster, error))
        return NULL;
    GString *file = g_string_new("<?xml version=\"1.0\"?>\n"
                                 "<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
                                 "<platform version=\"4.1\">\n");
    write_options(&export, file);
    g_string_append(file, "  <zone id=\"cluster\" routing=\"Full\">\n");
    write_hosts(&export, file);
    append_other_power(&export);
    g_string_append(g_string_append(file, export.links->str), export.routes->str);
    return g_string_free(g_string_append(file, "  </zone>\n</platform>\n"), FALSE);
}
