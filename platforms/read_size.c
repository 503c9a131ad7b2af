#include "platforms/read_size.h"

#include "models/cluster/placement.h"
#include "platforms/scripted/topology_script.h"

struct share {
    struct node_type *type;
    int count;
};

struct size {
    GArray *shares;
    int client;                  /* the share that is the client, or -1 */
    int growing;                 /* the share that nodes= resizes, or -1 */
    bool is_users;               /* the size comes from a file that the user named */
    const struct shape *segment; /* of the ranks that it is to hold; NULL where they take every GPU */
    bool is_listed;              /* whether the first fabric lists its cables */
    bool cores_stand_in;         /* no node has a GPU, so a suggested count of GPUs means cores */
};

static struct share *share_at(const struct size *size, guint index)
{
    return &g_array_index(size->shares, struct share, index);
}

static struct node_type *find_type(const struct cluster *cluster, const char *name, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (guint i = 0; i < cluster->types->len; i++) {
        struct node_type *type = cluster->types->pdata[i];
        if (type->name == name)
            return type;
        g_ptr_array_add(known, (char *)type->name);
    }
    error_unknown(error, "node type", name, known);
    return NULL;
}

static bool read_shares(const struct cluster *cluster, const GPtrArray *pools, struct size *size, GError **error)
{
    for (guint i = 0; i < pools->len; i++) {
        const struct element *pool = pools->pdata[i];
        struct share share = {find_type(cluster, element_text(pool, "type"), error)};
        int grows = pools->len == 1, client = false;
        if (!share.type)
            return blame_attribute(pool, "type", error);
        if (!element_count(pool, "count", 0, MAX_NODES, &share.count, error) ||
            !element_choice(pool, "grows", no_yes, &grows, error) ||
            !element_choice(pool, "client", no_yes, &client, error))
            return false;
        if (grows && size->growing >= 0)
            return element_fail(pool, error, "only one <nodes> grows");
        if (client && (size->client >= 0 || grows || share.count != 1))
            return element_fail(pool, error, "the client is one node, with count=\"1\", beside other <nodes>");
        size->client = client ? (int)i : size->client;
        size->growing = grows ? (int)i : size->growing;
        g_array_append_val(size->shares, share);
    }
    return true;
}

/* What one node of a share adds to the size: 1 where nodes are counted, and otherwise its ranks. */
static int worth(const struct size *size, const struct share *share, bool in_gpus, int ranks_per_node)
{
    int gpus = share->type->counts[DEVICE_GPU];
    if (!in_gpus)
        return 1;
    if (size->client >= 0 && share == share_at(size, size->client))
        return 0;
    if (size->cores_stand_in)
        return MAX(1, ranks_per_node);
    return ranks_per_node ? MIN(gpus, ranks_per_node) : gpus;
}

/* What the nodes of one NVLink domain count for together, less the GPUs that no whole segment is left for. */
static int domain_worth(const struct size *size, const struct share *share, int each, bool in_gpus)
{
    int room = each * share->type->domain_nodes;
    return in_gpus && size->segment ? room - room % segment_within(size->segment, room) : room;
}

static double nodes_to_hold(const struct size *size, const struct share *share, int each, bool in_gpus, double wanted)
{
    double usable = domain_worth(size, share, each, in_gpus), full = fmax(0, ceil(wanted / usable) - 1);
    return full * share->type->domain_nodes + ceil((wanted - full * usable) / each);
}

/* The last domain may hold the end of the job, which need be no whole segment. */
static double held_by(const struct size *size, const struct share *share, int each, bool in_gpus, double wanted)
{
    int domain = share->type->domain_nodes, rest = share->count % domain * each, domains = share->count / domain;
    double held = (double)domains * domain_worth(size, share, each, in_gpus);
    if (!in_gpus || !size->segment || held + rest >= wanted)
        return held + rest;
    return held + rest - rest % segment_within(size->segment, domain * each);
}

/* The growing share takes what the others leave. Without one, the first nodes are kept. */
static bool resize(struct size *size, double wanted, bool in_gpus, int ranks_per_node, GError **error)
{
    const char *unit = in_gpus ? "GPUs" : "nodes";
    double left = wanted;
    for (guint i = 0; i < size->shares->len; i++) {
        struct share *share = share_at(size, i);
        int each = worth(size, share, in_gpus, ranks_per_node);
        if ((int)i == size->growing || each == 0)
            continue;
        if (size->growing < 0)
            share->count = (int)CLAMP(nodes_to_hold(size, share, each, in_gpus, left), 0, share->count);
        left -= held_by(size, share, each, in_gpus, left);
    }
    int each = size->growing >= 0 ? worth(size, share_at(size, size->growing), in_gpus, ranks_per_node) : 0;
    if (each == 0)
        return left <= 0 ||
               bad_input(error, "the platform has %.0f %s, and no <nodes grows=\"yes\"> to make %.0f%s", wanted - left,
                         unit, wanted,
                         size->is_listed ? "; a larger cluster needs a topology, such as topology=fat-tree" : "");
    if (left < 0)
        return bad_input(error, "the platform has %.0f fixed %s, more than the %.0f asked for", wanted - left, unit,
                         wanted);
    double count = nodes_to_hold(size, share_at(size, size->growing), each, in_gpus, left);
    if (count > MAX_NODES)
        return bad_input(error, "a cluster has at most %d nodes", MAX_NODES);
    share_at(size, size->growing)->count = (int)count;
    return true;
}

static double count_nodes(const struct size *size, const struct fabric *off_fabric)
{
    double nodes = 0;
    for (guint i = 0; i < size->shares->len; i++) {
        const struct node_type *type = share_at(size, i)->type;
        bool on_fabric = false;
        for (int d = 0; off_fabric && d < type->device_count; d++)
            on_fabric |= type->devices[d].fabric == off_fabric->name;
        nodes += on_fabric ? 0 : share_at(size, i)->count;
    }
    return nodes;
}

static bool has_gpus(const struct size *size)
{
    guint i = 0;
    while (i < size->shares->len && share_at(size, i)->type->counts[DEVICE_GPU] == 0)
        i++;
    return i < size->shares->len;
}

static bool is_given(const struct settings *settings, const char *name)
{
    return settings_parameter(settings, SCOPE_RUN, name)->given;
}

/* A size that a scenario merely suggests yields to that of the user's own file. */
static void weigh_suggestion(const struct size *size, const struct settings *settings, const char *name, int *count)
{
    const struct parameter *parameter = settings_parameter(settings, SCOPE_RUN, name);
    if (size->is_users && !parameter->given && !parameter->insisted)
        *count = 0;
}

/* A ranks_per_node that a workload merely suggests yields to what a node holds. */
static void fit_suggested_ranks(const struct size *size, const struct settings *settings, int *ranks_per_node)
{
    double most = 1;
    for (guint i = 0; i < size->shares->len; i++) {
        const struct node_type *type = share_at(size, i)->type;
        most = fmax(most, has_gpus(size) ? type->counts[DEVICE_GPU] : node_type_cores(type));
    }
    if (!is_given(settings, "ranks_per_node"))
        *ranks_per_node = (int)fmin(most, *ranks_per_node);
}

static bool take_segment(struct platform *platform, struct settings *settings, GError **error)
{
    const char *text = settings_take(settings, SCOPE_RUN, "segment", NULL,
                                     "ranks in a row to keep in one NVLink domain; 1 to fill every GPU in order");
    const char *placement = settings_peek(settings, "placement");
    if (text && !segments_parse(text, &platform->segment, error)) {
        g_prefix_error(error, "segment: ");
        return false;
    }
    if (placement && g_ascii_strcasecmp(placement, placement_names[PACKED]) != 0) {
        platform->segment.count = 0;
        return !is_given(settings, "segment") || bad_input(error, "segment= goes only with placement=packed");
    }
    return true;
}

/* A number of nodes that makes no whole domains, but whole segments, is meant as Slurm would place it: each domain
 * gives the segments that it can hold, and no node stands idle. The domains are shrunk to that. */
static void fill_domains_by_segment(const struct size *size, const struct shape *segment, int ranks_per_node)
{
    struct share *share = size->growing >= 0 ? share_at(size, size->growing) : NULL;
    int each = share ? worth(size, share, true, ranks_per_node) : 0, domain = share ? share->type->domain_nodes : 1;
    int ranks = segment_within(segment, each * domain);
    if (each > 0 && ranks % each == 0 && share->count % domain != 0 && share->count % (ranks / each) == 0)
        share->type->filled_nodes = share->type->domain_nodes = domain - domain % (ranks / each);
}

/* Whether so many nodes are more than gpus= fills only because its segments take whole domains. */
static bool spaces_segments(const struct size *size, const struct platform *platform, int nodes)
{
    if (size->growing < 0)
        return false;
    struct size segmented = *size;
    segmented.segment = &platform->segment;
    const struct share *share = share_at(size, size->growing);
    int each = worth(size, share, true, platform->ranks_per_node), domain = share->type->domain_nodes;
    double needed = each > 0 ? nodes_to_hold(&segmented, share, each, true, platform->ranks) : 0;
    return needed > share->count && nodes >= needed && nodes <= ceil(needed / domain) * domain;
}

/* The size that the parameters of a topology in Lua make, or 0. It counts as the user's. */
static int scripted_nodes(const struct cluster *cluster, const struct size *size)
{
    for (int f = 0; f < (int)cluster->fabrics->len; f++) {
        const struct topology_script *script = topology_script_of(cluster_fabric(cluster, f));
        if (script && topology_script_nodes(script) > 0)
            return topology_script_nodes(script) + (int)count_nodes(size, cluster_fabric(cluster, f));
    }
    return 0;
}

/* What the user gave outranks what a scenario suggests, and that outranks a stock platform's dims and counts. */
static bool follow_request(struct platform *platform, struct size *size, const GPtrArray *fabrics,
                           struct settings *settings, GError **error)
{
    int nodes = 0;
    if (!settings_take_count(settings, "nodes", "hosts in the cluster", 1, MAX_NODES, &nodes, error) ||
        !settings_take_count(settings, "gpus", "GPUs that run, in place of nodes", 1, MAX_GPUS, &platform->ranks,
                             error) ||
        !settings_take_count(settings, "ranks_per_node", "fewer than one for each GPU", 1, MAX_RANKS,
                             &platform->ranks_per_node, error) ||
        !take_segment(platform, settings, error))
        return false;
    fit_suggested_ranks(size, settings, &platform->ranks_per_node);
    weigh_suggestion(size, settings, "nodes", &nodes);
    weigh_suggestion(size, settings, "gpus", &platform->ranks);
    bool nodes_given = is_given(settings, "nodes"), gpus_given = is_given(settings, "gpus"),
         sized = nodes || platform->ranks;
    nodes = gpus_given && !nodes_given ? 0 : nodes;
    size->cores_stand_in = !gpus_given && !has_gpus(size);
    for (guint i = 0; i < fabrics->len; i++) {
        struct fabric *fabric = platform->cluster->fabrics->pdata[i];
        bool dims_given = fabric->dims.count && element_attribute(fabrics->pdata[i], "dims")->parameter;
        if (sized && !dims_given)
            fabric->dims.count = 0;
        if (fabric->dims.count && !nodes_given)
            nodes = (int)fmin(shape_volume(&fabric->dims) + count_nodes(size, fabric), MAX_NODES + 1);
        nodes_given |= dims_given;
    }
    int scripted = nodes_given || gpus_given ? 0 : scripted_nodes(platform->cluster, size);
    nodes = scripted ? scripted : nodes;
    nodes_given |= scripted > 0;
    platform->ranks = nodes_given && !gpus_given ? 0 : platform->ranks;
    size->segment = nodes ? NULL : &platform->segment;
    if (platform->ranks && !resize(size, platform->ranks, true, platform->ranks_per_node, error))
        return false;
    if (platform->ranks && nodes && nodes != count_nodes(size, NULL) && !settings_peek(settings, "placement") &&
        !spaces_segments(size, platform, nodes))
        return bad_input(error, "gpus=%d fills %.0f nodes, not %d; give one of the two, or add placement=spread",
                         platform->ranks, count_nodes(size, NULL), nodes);
    if (nodes && !resize(size, nodes, false, 0, error))
        return false;
    if (nodes)
        fill_domains_by_segment(size, &platform->segment, platform->ranks_per_node);
    return true;
}

static bool is_in_users_file(const struct element *element, const struct settings *settings)
{
    const struct parameter *platform = settings_parameter(settings, SCOPE_RUN, "platform");
    return platform && platform->given && !source_is_stock_file(element->file);
}

bool read_size(struct platform *platform, const GPtrArray *pools, const GPtrArray *fabrics, struct settings *settings,
               GError **error)
{
    g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(struct share));
    struct size size = {shares, -1, -1, .is_users = is_in_users_file(pools->pdata[0], settings),
                        .is_listed = fabrics->len > 0 && cluster_fabric(platform->cluster, 0)->topology->lists_cables};
    for (guint i = 0; i < fabrics->len; i++)
        size.is_users |= element_text(fabrics->pdata[i], "dims") && is_in_users_file(fabrics->pdata[i], settings);
    if (!read_shares(platform->cluster, pools, &size, error) ||
        !follow_request(platform, &size, fabrics, settings, error))
        return false;
    platform->client = NO_CLIENT;
    for (guint i = 0; i < shares->len; i++) {
        if ((int)i == size.client && share_at(&size, i)->count > 0)
            platform->client = platform->cluster->node_count;
        if (!cluster_add_nodes(platform->cluster, share_at(&size, i)->type, share_at(&size, i)->count, error))
            return false;
    }
    return true;
}
