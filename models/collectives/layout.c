#include "models/collectives/layout.h"

#include "models/base/sets.h"
#include "models/cluster/lockstep.h"
#include "models/collectives/channels.h"
#include "models/collectives/cycles.h"

static void free_tally(void *tally)
{
    tally_clear(tally);
    g_free(tally);
}

struct workspace *workspace_new(const struct cluster *cluster)
{
    struct workspace *workspace = g_new0(struct workspace, 1);
    workspace->cluster = cluster;
    workspace->tallies = g_ptr_array_new_with_free_func(free_tally);
    part_init(&workspace->messages, PART_LIBRARY, "messages");
    return workspace;
}

void workspace_free(struct workspace *workspace)
{
    path_clear(&workspace->path);
    path_clear(&workspace->lockstep_path);
    g_ptr_array_unref(workspace->tallies);
    g_free(workspace);
}

struct tally *workspace_tally(struct workspace *workspace, int index)
{
    while ((int)workspace->tallies->len <= index) {
        struct tally *tally = g_new(struct tally, 1);
        tally_init(tally, workspace->cluster->link_count);
        g_ptr_array_add(workspace->tallies, tally);
    }
    return workspace->tallies->pdata[index];
}

struct sort_key {
    int turn; /* of its NVLink domain */
    struct endpoint place;
};

static int by_key(const void *a, const void *b, void *keys)
{
    struct sort_key x = ((struct sort_key *)keys)[*(const int *)a], y = ((struct sort_key *)keys)[*(const int *)b];
    if (x.turn != y.turn)
        return x.turn - y.turn;
    return x.place.node != y.place.node ? x.place.node - y.place.node : x.place.device - y.place.device;
}

/* NCCL cannot see the switches, so it takes hosts in the order of their first ranks. A torus's library knows its grid.
 */
static void sort_members(struct layout *layout, const struct endpoint *ranks, int fabric)
{
    const struct cluster *cluster = layout->cluster;
    bool on_grid = cluster->fabrics->len > 0 && !cluster_fabric(cluster, MAX(0, fabric))->switched;
    g_autoptr(GHashTable) turns = g_hash_table_new(NULL, NULL);
    g_autofree struct sort_key *keys = g_new(struct sort_key, layout->size);
    g_autofree int *order = g_new0(int, layout->size);
    for (int i = 0; i < layout->size; i++) {
        gpointer domain = GINT_TO_POINTER(cluster->nodes[ranks[i].node].domain);
        if (!g_hash_table_contains(turns, domain))
            g_hash_table_insert(turns, domain, GINT_TO_POINTER(i));
        keys[i] = (struct sort_key){on_grid ? 0 : GPOINTER_TO_INT(g_hash_table_lookup(turns, domain)), ranks[i]};
        order[i] = i;
    }
    g_qsort_with_data(order, layout->size, sizeof *order, by_key, keys);
    for (int i = 0; i < layout->size; i++) {
        layout->members[i] = ranks[order[i]];
        layout->member_of[order[i]] = i;
    }
}

/* Whether NVLinks lead from each of a host's members to every other, if need be by way of the rest. */
static bool is_connected(const struct layout *layout, const struct host *host)
{
    g_autofree int *sets = sets_new(host->count);
    int parts = host->count;
    for (int distance = 1; distance < host->count && parts > 1; distance++)
        for (int i = distance; i < host->count; i++)
            if (sets_find(sets, i) != sets_find(sets, i - distance) &&
                joined_by_nvlink(layout->cluster, layout->members[host->first + i - distance],
                                 layout->members[host->first + i])) {
                sets_join(sets, i, i - distance);
                parts--;
            }
    return parts == 1;
}

static void find_hosts(struct layout *layout, bool across_domain)
{
    const struct cluster *cluster = layout->cluster;
    layout->on_gpus = layout->nvlink = layout->nvswitch = layout->nvls = true;
    for (int i = 0; i < layout->size; i++) {
        struct endpoint here = layout->members[i], before = layout->members[MAX(0, i - 1)];
        bool nvlink = i > 0 && joined_by_nvlink(cluster, before, here);
        bool same_host = i > 0 && (before.node == here.node || (nvlink && across_domain));
        layout->host_count += !same_host;
        layout->host_of[i] = layout->host_count - 1;

        int nvswitch = nvswitch_of(cluster, here);
        layout->on_gpus &= endpoint_device(cluster, here)->kind == DEVICE_GPU;
        layout->nvswitch &= nvswitch >= 0;
        layout->nvls &=
            nvswitch >= 0 && endpoint_device(cluster, (struct endpoint){here.node, nvswitch})->part->crossbar.reduces;
    }
    layout->hosts = g_new0(struct host, layout->host_count);
    for (int i = layout->size - 1; i >= 0; i--) {
        struct host *host = &layout->hosts[layout->host_of[i]];
        host->first = i;
        host->count++;
        layout->largest_host = MAX(layout->largest_host, host->count);
    }
    layout->smallest_host = layout->size;
    for (int h = 0; h < layout->host_count; h++)
        layout->smallest_host = MIN(layout->smallest_host, layout->hosts[h].count);
    for (int h = 0; layout->nvlink && h < layout->host_count; h++)
        layout->nvlink = layout->hosts[h].count == 1 || is_connected(layout, &layout->hosts[h]);
}

/* Of the members in [first, end), all in one node, one that has this NIC among its nearest; or -1. NICs that are
 * equally near to several are dealt among them. A node's only member takes every NIC, unless the node has GPUs. */
static int member_served(const struct layout *layout, const struct host *host, int first, int end, struct head nic)
{
    const struct node *node = &layout->cluster->nodes[layout->members[first].node];
    const struct attachment *attachment = &node->pool->attachments[nic.fabric];
    if (end - first == 1 && node->type->counts[DEVICE_GPU] == 0)
        return first;
    int served = -1, best = G_MAXINT;
    for (int i = first; i < end; i++) {
        int device = layout->members[i].device, own = attachment->rail_of[device];
        int hops = node_leg(node->type, device, attachment->nics[nic.rail])->hops;
        if (hops != node_leg(node->type, device, attachment->nics[own])->hops ||
            !(rails_nearest_planes(node, layout->planes, device) >> nic.fabric & 1))
            continue;
        int score = 4 * MOST_HEADS * hops + (own != nic.rail);
        for (int h = 0; h < host->head_count; h++)
            score += 2 * (host->heads[h].member == i);
        if (score < best) {
            served = i;
            best = score;
        }
    }
    return served;
}

/* A NIC of a faster plane is the head of as many channels as it takes shares. */
static void add_head(const struct layout *layout, struct host *host, int first, int end, struct head head)
{
    const struct fabric *fabric = cluster_fabric(layout->cluster, head.fabric);
    if (!fabric_port_is_up(fabric, fabric->first_port[layout->members[first].node] + head.rail) ||
        (head.member = member_served(layout, host, first, end, head)) < 0)
        return;
    for (int share = rails_plane_shares(layout->cluster, layout->planes, head.fabric);
         share > 0 && host->head_count < MOST_HEADS; share--)
        host->heads[host->head_count++] = head;
}

/* NICs are taken in the node's own order, whichever plane each is in. */
static void find_heads(const struct layout *layout, struct host *host)
{
    for (int first = host->first, end = first; first < host->first + host->count; first = end) {
        const struct node_type *type = layout->cluster->nodes[layout->members[first].node].type;
        while (end < host->first + host->count && layout->members[end].node == layout->members[first].node)
            end++;
        short rails[MAX_FABRICS] = {0};
        for (int i = 0; i < type->counts[DEVICE_NIC]; i++)
            for (short f = 0; layout->planes >> f; f++)
                if (layout->planes >> f & 1 &&
                    type->devices[type->by_kind[DEVICE_NIC][i]].fabric == cluster_fabric(layout->cluster, f)->name)
                    add_head(layout, host, first, end, (struct head){-1, f, rails[f]++});
    }
    /* Where none of the members' nearest NICs has a cable, routing finds one that does. */
    if (host->head_count == 0)
        host->heads[host->head_count++] = (struct head){host->first, (short)layout->fabric, 0};
}

/* The first host that the fabric does not join to host 0, or -1. */
static int host_cut_off(const struct layout *layout, int fabric)
{
    struct route_choice choice = DEFAULT_ROUTE;
    choice.fabric = fabric;
    for (int h = 1; h < layout->host_count; h++) {
        path_empty(&layout->workspace->path);
        if (!route_between(layout->cluster, layout->members[0], layout->members[layout->hosts[h].first], &choice,
                           &layout->workspace->path))
            return h;
    }
    return -1;
}

static bool join_hosts(struct layout *layout, int wanted, GError **error)
{
    int cut_off = 1;
    for (int f = 0; f < (int)layout->cluster->fabrics->len && cut_off >= 0; f++)
        if (wanted == ANY_FABRIC || wanted == f)
            cut_off = host_cut_off(layout, layout->fabric = f);
    if (cut_off >= 0)
        return cannot_finish(error, "no fabric joins node %d to node %d", layout->members[0].node,
                             layout->members[layout->hosts[cut_off].first].node);
    unsigned others = wanted == ANY_FABRIC ? cluster_fabric(layout->cluster, layout->fabric)->planes : 0;
    layout->planes = 1U << layout->fabric;
    for (int f = layout->fabric + 1; others >> f; f++)
        layout->planes |= (unsigned)(others >> f & 1 && host_cut_off(layout, f) < 0) << f;
    layout->rails = MOST_HEADS;
    for (int h = 0; h < layout->host_count; h++) {
        find_heads(layout, &layout->hosts[h]);
        layout->rails = MIN(layout->rails, layout->hosts[h].head_count);
    }
    INVARIANT(layout->rails > 0);
    struct head head = layout->hosts[0].heads[0];
    const struct fabric *fabric = cluster_fabric(layout->cluster, head.fabric);
    layout->nic = port_nic(layout->cluster, fabric, fabric->first_port[layout->members[head.member].node] + head.rail);
    return true;
}

static bool hosts_alike(const struct layout *layout, const struct host *a, const struct host *b)
{
    const struct endpoint *x = &layout->members[a->first], *y = &layout->members[b->first];
    bool alike = a->count == b->count && layout->cluster->nodes[x->node].type == layout->cluster->nodes[y->node].type;
    for (int i = 0; alike && i < a->count; i++)
        alike = x[i].device == y[i].device;
    return alike;
}

/* With a ring for each NIC, some link of a mesh carries two. If it is too slow for that, more rings spread the load. */
static bool needs_every_cycle(const struct layout *layout)
{
    const struct host *host = layout->hosts;
    if (layout->host_count == 1)
        return true;
    if (host->count < 3 || layout->rails < host->count || layout->nvswitch || !layout->nvlink)
        return false;
    const struct endpoint *gpus = layout->members;
    return node_leg(layout->cluster->nodes[gpus->node].type, gpus[0].device, gpus[1].device)->line_rate <
           2 * link_line_rate(&cluster_fabric(layout->cluster, layout->fabric)->link->link);
}

/* Through a switch one order is as good as another. Direct NVLinks need several rings, to use them all. */
static void find_cycles(struct layout *layout, struct host *host)
{
    host->cycle_count = 1;
    if (!layout->nvlink || layout->nvswitch || host->count < 3 || host->count > MOST_SEARCHED)
        return;
    if (host > layout->hosts && hosts_alike(layout, host - 1, host)) {
        host->cycle_count = host[-1].cycle_count;
        host->cycles = host[-1].cycles;
        return;
    }
    int *cycles = cycles_find(layout->cluster, &layout->members[host->first], host->count, needs_every_cycle(layout),
                              &host->cycle_count);
    g_ptr_array_add(layout->owned_cycles, cycles);
    host->cycles = cycles;
}

/* NCCL has transports for InfiniBand and Ethernet, and none for a card with a link protocol of its own. */
static bool nccl_can_drive(const struct fabric *fabric)
{
    return fabric->link->link.protocol == LINK_INFINIBAND || fabric->link->link.protocol == LINK_ETHERNET;
}

const struct library *library_for(const struct workspace *workspace, struct endpoint place, const struct fabric *fabric)
{
    const struct device *device = endpoint_device(workspace->cluster, place);
    const struct part *library = fabric ? fabric->library : NULL;
    if (!library && device->kind == DEVICE_GPU) {
        library = device->part->gpu.library;
        if (library && library->library.style == STYLE_NCCL && fabric && !nccl_can_drive(fabric))
            library = NULL;
    }
    return library ? &library->library : &workspace->messages.library;
}

struct layout *layout_new(struct workspace *workspace, const struct endpoint *ranks, int size, int fabric,
                          GError **error)
{
    owned(layout) layout = g_new(struct layout, 1);
    *layout = (struct layout){.workspace = workspace,
                              .cluster = workspace->cluster,
                              .size = size,
                              .fabric = ANY_FABRIC,
                              .lockstep = 1,
                              .members = g_new0(struct endpoint, size),
                              .member_of = g_new(int, size),
                              .host_of = g_new0(int, size),
                              .owned_cycles = g_ptr_array_new_with_free_func(g_free)};
    sort_members(layout, ranks, fabric);
    find_hosts(layout, fabric == ANY_FABRIC);
    if (layout->host_count > 1 && !join_hosts(layout, fabric, error))
        return NULL;
    for (int h = 0; h < layout->host_count; h++)
        find_cycles(layout, &layout->hosts[h]);
    if (layout->host_count == 1)
        layout->rails = layout->hosts[0].cycle_count;
    layout->rings = needs_every_cycle(layout) ? MAX(layout->rails, layout->hosts[0].cycle_count) : layout->rails;
    layout->library = library_for(workspace, layout->members[0],
                                  layout->nic ? cluster_fabric(layout->cluster, layout->fabric) : NULL);
    if (!layout->on_gpus && layout->library->style == STYLE_NCCL)
        layout->library = &workspace->messages.library;
    layout->peer_channels = peer_channels_find(layout);
    return g_steal_pointer(&layout);
}

void layout_set_lockstep(struct layout *layout, int width, int spanned)
{
    layout->lockstep_offsets = g_new(int, width);
    layout->lockstep_members = g_new(struct endpoint, (size_t)(width - 1) * layout->size);
    struct endpoint *member = layout->lockstep_members;
    for (int offset = 1; offset < width; offset++) {
        if (offset & spanned)
            continue;
        layout->lockstep_offsets[layout->lockstep++] = offset;
        for (int i = 0; i < layout->size; i++)
            *member++ = lockstep_gpu(layout->cluster, layout->members[i], offset);
    }
}

void layout_free(struct layout *layout)
{
    g_ptr_array_unref(layout->owned_cycles);
    g_free(layout->members);
    g_free(layout->lockstep_members);
    g_free(layout->lockstep_offsets);
    g_free(layout->member_of);
    g_free(layout->host_of);
    g_free(layout->hosts);
    g_free(layout);
}

void host_order(const struct host *host, int channel, int start, int *order)
{
    const int *cycle = host->cycles ? &host->cycles[channel % host->cycle_count * host->count] : NULL;
    int offset = cycle ? 0 : start - host->first;
    while (cycle && cycle[offset] != start - host->first)
        offset++;
    for (int i = 0; i < host->count; i++, offset = offset + 1 == host->count ? 0 : offset + 1)
        order[i] = host->first + (cycle ? cycle[offset] : offset);
}
