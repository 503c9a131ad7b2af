#include "models/cluster/stripes.h"

/* The part of a transfer that goes from one NIC to another. */
struct stripe {
    const struct fabric *fabric;
    int source, target;            /* ports */
    const struct nic_leg *legs[2]; /* by `outward`: from the receiver's NIC, and to the sender's */
};

enum { MOST_STRIPES = 64 };

/* A transfer between two nodes while it is being routed. Its stripes run side by side. */
struct crossing {
    const struct cluster *cluster;
    struct endpoint from, to;
    const struct node *source, *target;
    const struct route_choice *choice;
    struct path *path;
    int count;
    struct stripe *stripes;
    double latency; /* the longest of the stripes' latencies from NIC to NIC */
};

/* `index` modulo `count`. It is seldom out of range, and a division is much of what a route costs. */
static int wrap(int index, int count) { return G_LIKELY(index < count) ? index : index % count; }

static inline const struct nic_leg *leg_to_rail(const struct node *node, int device, int fabric, int rail, bool outward,
                                                enum nic_way way)
{
    return node_nic_leg(node->type, device, node->pool->attachments[fabric].nics[rail], outward, way);
}

/* Adds the way between two NICs, if there is one. */
static void add_stripe(struct crossing *crossing, int index, int source_rail, int target_rail, bool relay)
{
    const struct fabric *fabric = cluster_fabric(crossing->cluster, index);
    int source = fabric->first_port[crossing->from.node] + source_rail,
        target = fabric->first_port[crossing->to.node] + target_rail;
    struct path *path = crossing->path;
    int loads = path->count;
    path->latency = 0;
    if (crossing->count == (crossing->choice->source_rail == ONE_RAIL ? 1 : MOST_STRIPES) ||
        !fabric_route(fabric, source, target, path) ||
        (crossing->choice->classes && !node_classes_load(crossing->choice->classes, fabric, source, target, path))) {
        path->count = loads;
        return;
    }
    crossing->latency = MAX(crossing->latency, path->latency);
    enum nic_way way = nic_way_of(crossing->choice, relay || fabric->separate_rails);
    crossing->stripes[crossing->count++] =
        (struct stripe){fabric,
                        source,
                        target,
                        {leg_to_rail(crossing->target, crossing->to.device, index, target_rail, false, way),
                         leg_to_rail(crossing->source, crossing->from.device, index, source_rail, true, way)}};
}

static void add_named_stripe(struct crossing *crossing, int index)
{
    const struct fabric *fabric = cluster_fabric(crossing->cluster, index);
    int sources = fabric_rails(fabric, crossing->from.node), targets = fabric_rails(fabric, crossing->to.node);
    if (sources == 0 || targets == 0)
        return;
    int target = wrap(crossing->choice->target_rail, targets);
    if (fabric->separate_rails)
        add_stripe(crossing, index, wrap(target, sources), wrap(target, sources), false);
    else
        add_stripe(crossing, index, wrap(crossing->choice->source_rail, sources), target, false);
}

/* The device whose NICs an end takes, or ALL_NICS. */
static int nic_user(const struct route_choice *choice, int user, struct endpoint end)
{
    return user == OWN_NICS || (user == ALL_NICS && choice->source_rail == ONE_RAIL) ? end.device : user;
}

/* Stripes are equal, so the end with more NICs uses them all only if the other's can take as many each. */
static void add_plane_stripes(struct crossing *crossing, int index, int sender, int receiver, bool relay)
{
    const struct node *source = crossing->source, *target = crossing->target;
    unsigned char out[MAX_DEVICES], in[MAX_DEVICES];
    int outs = rails_of(source, index, sender, out), ins = rails_of(target, index, receiver, in);
    if (outs == 0 || ins == 0)
        return;
    int rails = source->pool->attachments[index].rails, more = MAX(outs, ins), fewer = MIN(outs, ins);
    bool apart = cluster_fabric(crossing->cluster, index)->separate_rails;
    bool same_rail =
        apart || (crossing->choice->source_rail == RECEIVERS_RAIL && rails == target->pool->attachments[index].rails);
    int count = more > fewer && more % fewer ? fewer : more;
    count = same_rail ? MIN(ins, rails) : count;
    for (int i = 0; i < count; i++)
        add_stripe(crossing, index, same_rail ? wrap(in[i], rails) : out[wrap(i, outs)],
                   apart ? wrap(in[i], rails) : in[wrap(i, ins)], relay);
}

/* The receiver's NICs set the planes. A sender that is far from its NIC in one of them goes by way of its owner. */
static void add_own_stripes(struct crossing *crossing, int index, unsigned planes)
{
    const struct cluster *cluster = crossing->cluster;
    int sender = nic_user(crossing->choice, crossing->choice->source_user, crossing->from),
        receiver = nic_user(crossing->choice, crossing->choice->target_user, crossing->to);
    if (planes == 1U << index) {
        add_plane_stripes(crossing, index, sender, receiver, false);
        return;
    }
    unsigned near = rails_nearest_planes(crossing->source, planes, sender);
    planes = rails_nearest_planes(crossing->target, planes, receiver);
    for (int f = 0; planes >> f; f++)
        for (int share = planes >> f & 1 ? rails_plane_shares(cluster, planes, f) : 0; share > 0; share--)
            add_plane_stripes(crossing, f, sender, receiver, !(near >> f & 1));
}

/* Where the NICs that are due are cut off, the node's next takes their place. */
static void add_any_stripe(struct crossing *crossing, int index)
{
    const struct cluster *cluster = crossing->cluster;
    const struct attachment *source = &crossing->source->pool->attachments[index],
                            *target = &crossing->target->pool->attachments[index];
    const struct route_choice *choice = crossing->choice;
    int first_in = choice->target_rail >= 0 ? choice->target_rail : target->rail_of[crossing->to.device];
    int first_out = choice->source_rail >= 0 ? choice->source_rail : source->rail_of[crossing->from.device];
    first_out =
        choice->source_rail == RECEIVERS_RAIL || cluster_fabric(cluster, index)->separate_rails ? first_in : first_out;
    for (int i = 0; crossing->count == 0 && i < source->rails * target->rails; i++)
        add_stripe(crossing, index, (first_out + i) % source->rails, (first_in + i / source->rails) % target->rails,
                   false);
}

/* Adds a leg to the `count` loads of other legs in its node, and returns their new number. A link that they share is
 * listed once. The leg is taken from its end, so that each new link can go before all that it feeds. */
static int merge_leg(const struct node *node, const struct nic_leg *leg, struct load *loads, int count)
{
    const short *links = nic_leg_links(node->type, leg);
    for (int i = leg->count - 1, fed = count; i >= 0; i--) {
        int link = node->first_link + links[i], same = 0;
        while (same < count && loads[same].link != link)
            same++;
        if (same < count) {
            loads[same].weight++;
            fed = MIN(fed, same);
            continue;
        }
        for (int moved = count++; moved > fed; moved--)
            loads[moved] = loads[moved - 1];
        loads[fed] = (struct load){link, 1};
    }
    return count;
}

static void insert_merged_legs(const struct crossing *crossing, const struct node *node, bool outward, int at)
{
    struct load merged[MOST_STRIPES * MAX_NIC_LEG_LINKS];
    int count = 0;
    for (int i = 0; i < crossing->count; i++)
        count = merge_leg(node, crossing->stripes[i].legs[outward], merged, count);
    memcpy(path_insert(crossing->path, at, count), merged, count * sizeof *merged);
}

/* Inserts the stripes' legs inside the sender's node if `outward`, and otherwise inside the receiver's. */
static inline void insert_legs(const struct crossing *crossing, bool outward, int at)
{
    const struct node *node = outward ? crossing->source : crossing->target;
    const struct nic_leg *leg = crossing->stripes->legs[outward];
    if (crossing->count == 1)
        path_insert_links(crossing->path, at, node->first_link, nic_leg_links(node->type, leg), leg->count);
    else
        insert_merged_legs(crossing, node, outward, at);
}

static const char *name_stripes(const struct crossing *crossing)
{
    char text[3 * MOST_STRIPES + 1], *end = text;
    for (const struct stripe *stripe = crossing->stripes; stripe < crossing->stripes + crossing->count; stripe++) {
        *end++ = (char)(1 + stripe->fabric->index);
        *end++ = (char)(1 + stripe->fabric->ports[stripe->source].rail);
        *end++ = (char)(1 + stripe->fabric->ports[stripe->target].rail);
    }
    *end = '\0';
    return g_intern_string(text);
}

/* Puts the legs inside the two nodes around the loads from `first` on, which are the stripes' ways between NICs. The
 * stripes carry equal shares, so the transfer has the latency of the longest and n times the rate of the slowest. */
static void join_stripes(const struct crossing *crossing, int first)
{
    struct path *path = crossing->path;
    insert_legs(crossing, true, first);
    insert_legs(crossing, false, path->count);
    path->latency = 0;
    for (const struct stripe *stripe = crossing->stripes; stripe < crossing->stripes + crossing->count; stripe++) {
        const struct nic_leg *out = stripe->legs[true], *in = stripe->legs[false];
        path->latency = MAX(path->latency, crossing->latency + out->latency + in->latency);
        path->rate = MIN(path->rate, out->rate);
    }
    for (int i = first; crossing->count > 1 && i < path->count; i++)
        path->loads[i].weight /= (float)crossing->count;
    path->rate *= crossing->count;
    path->fabric = crossing->stripes->fabric;
    path->source_port = crossing->stripes->source;
    path->target_port = crossing->stripes->target;
    path->stripes = crossing->count > 1 ? name_stripes(crossing) : NULL;
}

bool route_striped(const struct cluster *cluster, int index, struct endpoint from, struct endpoint to,
                   const struct route_choice *choice, struct path *path)
{
    struct stripe stripes[MOST_STRIPES];
    struct crossing crossing = {cluster, from, to,     &cluster->nodes[from.node], &cluster->nodes[to.node], choice,
                                path,    0,    stripes};
    unsigned planes =
        choice->fabric == ANY_FABRIC || choice->with_planes ? cluster_fabric(cluster, index)->planes : 1U << index;
    int first = path->count;
    double latency = path->latency, rate = path->rate;
    path->rate = INFINITY;
    if (choice->target_rail >= 0)
        add_named_stripe(&crossing, index);
    else
        add_own_stripes(&crossing, index, planes);
    for (int turn = 0; crossing.count == 0 && turn < MAX_FABRICS; turn++)
        if (planes >> (index + turn) % MAX_FABRICS & 1)
            add_any_stripe(&crossing, (index + turn) % MAX_FABRICS);
    if (crossing.count > 0)
        join_stripes(&crossing, first);
    path->latency = latency + (crossing.count > 0 ? path->latency : 0);
    path->rate = MIN(rate, path->rate);
    return crossing.count > 0;
}
