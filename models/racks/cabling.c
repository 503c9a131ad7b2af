/* Each cable of the graph gets its length from the floor, and the first kind of cable that reaches so far. */
#include "models/racks/planning.h"
#include "models/topologies/topologies.h"

enum { MOST_LAID_CABLES = 1 << 24 };

static double bought_length(double distance)
{
    static const double lengths[] = {1, 1.5, 2, 2.5, 3, 4, 5, 7, 10, 15, 20, 30, 50, 75, 100};
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++)
        if (lengths[i] >= distance)
            return lengths[i];
    return ceil(distance / 50) * 50;
}

static guint hash_count(const void *key)
{
    const struct cable_count *count = key;
    return g_direct_hash(count->model) + (guint)(count->length * 2);
}

static gboolean same_cable(const void *left, const void *right)
{
    const struct cable_count *a = left, *b = right;
    return a->model == b->model && a->length == b->length;
}

static void count_cables(struct planning *planning, const struct cable_model *model, double length, double count)
{
    struct cable_count key = {model, length}, *found = g_hash_table_lookup(planning->cable_counts, &key);
    if (!found) {
        found = g_memdup2(&key, sizeof key);
        g_hash_table_add(planning->cable_counts, found);
    }
    found->count += count;
}

/* The state of one fabric while its cables are being laid. */
struct laying {
    struct planning *planning;
    const struct fabric *fabric;
    const struct part *link; /* of the last cable */
    struct cabling cabling;
    int legs;             /* into which the fabric's planes split one cable of the equipment list */
    double longest_split; /* the length of the longest of those legs */
    int *legs_used;       /* of each vertex */
    GHashTable *ends;     /* a cable model, to how many of its legs end at each node and each switch */
};

static int divide_up(int a, int b) { return (a + b - 1) / b; }

static int legs_taken(const struct laying *laying, const struct cable *cable)
{
    return cable->is_long ? laying->legs : 1;
}

/* A transceiver with several ports or legs serves one node or one switch, and is bought with the first cable into it.
 */
static void plug_in(struct laying *laying, const struct cable_model *model, int vertex, int legs)
{
    const struct fabric *fabric = laying->fabric;
    int *ends = g_hash_table_lookup(laying->ends, model);
    if (!ends) {
        ends = g_new0(int, fabric->node_count + fabric->switches->len);
        g_hash_table_insert(laying->ends, (void *)model, ends);
    }
    int owner =
        vertex < fabric->port_count ? fabric->ports[vertex].node : fabric->node_count + vertex - fabric->port_count;
    int room = (int)model->transceiver_ports * laying->legs, bought = divide_up(ends[owner], room);
    ends[owner] += legs;
    if (divide_up(ends[owner], room) > bought)
        count_cables(laying->planning, model, 0, 1);
}

/* Takes the next leg of a vertex, or its next whole port. */
static struct cable_end end_at(struct laying *laying, int vertex, int legs)
{
    const struct fabric *fabric = laying->fabric;
    int first = divide_up(laying->legs_used[vertex], legs) * legs;
    laying->legs_used[vertex] = first + legs;
    struct cable_end end = {box_of_vertex(laying->planning, fabric, vertex), -1, -1, first / laying->legs + 1,
                            (short)(legs < laying->legs ? first % laying->legs + 1 : 0)};
    if (vertex < fabric->port_count) {
        end.node = fabric->ports[vertex].node;
        end.nic = laying->planning->cluster->nodes[end.node].type->devices[fabric->ports[vertex].device].ordinal;
    }
    return end;
}

/* A grid's cable runs forward from its first end, along the one dimension in which its ends differ. */
static short heading_of(const struct fabric *grid, const struct cable *cable)
{
    int from[MAX_DIMENSIONS] = {0}, to[MAX_DIMENSIONS] = {0};
    grid_coordinates(grid, grid->ports[cable->ends[0]].node, from);
    grid_coordinates(grid, grid->ports[cable->ends[1]].node, to);
    int dimension = 0;
    while (dimension < grid->dims.count - 1 && from[dimension] == to[dimension])
        dimension++;
    return (short)(dimension + 1);
}

static void label_grid_ports(const struct laying *laying, const struct cable *cable, int ordinal,
                             struct laid_cable *laid)
{
    short heading = heading_of(laying->fabric, cable);
    for (int side = 0; side < 2; side++) {
        laid->ends[side].heading = (short)(side == 0 ? heading : -heading);
        laid->ends[side].port = ordinal + 1;
        laid->ends[side].is_one_of_several = cable->count * laying->cabling.strands > 1;
    }
}

/* Lays one more like `laid`. `ordinal` counts the cables that lie side by side. */
static void lay_one(struct laying *laying, const struct cable *cable, int ordinal, struct laid_cable laid)
{
    struct site_plan *plan = laying->planning->plan;
    int legs = legs_taken(laying, cable);
    double power = cabling_power(&laying->cabling, laid.model) * legs / laying->legs;
    for (int side = 0; side < 2; side++) {
        laid.ends[side] = end_at(laying, cable->ends[side], legs);
        plan_box(plan, laid.ends[side].box)->power.idle += power / 2;
        plan_box(plan, laid.ends[side].box)->power.expected += power / 2;
        if (laid.model->transceiver_ports > 0)
            plug_in(laying, laid.model, cable->ends[side], legs);
    }
    if (laying->fabric->topology->has_coordinates)
        label_grid_ports(laying, cable, ordinal, &laid);
    g_array_append_val(plan->cables, laid);
    plan->optical_cables += laid.model->optical;
}

static bool on_backplane(const struct planning *planning, int a, int b)
{
    const struct node_type *type = box_source(planning, a)->type;
    return a == b && type && type->server && type->server->server.backplane;
}

static const struct box *box_at(const struct laying *laying, const struct cable *cable, int side)
{
    return plan_box(laying->planning->plan, box_of_vertex(laying->planning, laying->fabric, cable->ends[side]));
}

static double length_of(const struct laying *laying, const struct cable *cable)
{
    if (cable->is_long)
        return laying->fabric->halls.distance;
    return bought_length(distance_between(laying->planning->plan, box_at(laying, cable, 0), box_at(laying, cable, 1)));
}

/* The legs of a port share its transceiver, and lead to ports that are split in turn. So one kind of optic has to serve
 * them all, and it is the one that reaches the farthest of them. */
static double longest_split(const struct laying *laying)
{
    double longest = 0;
    for (int c = 0; laying->legs > 1 && c < (int)laying->fabric->cables->len; c++)
        if (!fabric_cable(laying->fabric, c)->is_long)
            longest = fmax(longest, length_of(laying, fabric_cable(laying->fabric, c)));
    return longest;
}

static enum cable_need need_of(const struct laying *laying, const struct cable *cable)
{
    if (cable->is_long)
        return CABLE_BETWEEN_HALLS;
    if (laying->legs > 1)
        return CABLE_SPLIT;
    bool optical = cable->link->link.medium == MEDIUM_OPTICAL || laying->planning->site->cable_medium == MEDIUM_OPTICAL;
    return optical ? CABLE_OPTICAL : CABLE_ANY;
}

static const struct cable_model *choose_model(const struct laying *laying, const struct cable *cable, double length,
                                              GError **error)
{
    double rate = laying->cabling.cable_rate;
    const struct cable_model *model =
        equipment_cable(laying->planning->site->equipment, rate,
                        cable->is_long ? length : fmax(length, laying->longest_split), need_of(laying, cable));
    if (!model && cable->is_long)
        bad_input(error, "no %g Gb/s optics reach the %s between the halls; list some in equipment=FILE", rate * 8e-9,
                  quantity_text(length, LENGTH).text);
    else if (!model)
        bad_input(error,
                  "no %g Gb/s cable%s reaches the %s from %s to %s; change row_racks, or list one in equipment=FILE",
                  rate * 8e-9, laying->legs > 1 ? " with separate transceivers, as planes need," : "",
                  quantity_text(length, LENGTH).text, box_at(laying, cable, 0)->name, box_at(laying, cable, 1)->name);
    return model;
}

static bool lay_bundle(struct laying *laying, int index, struct fabric_totals *totals, GError **error)
{
    struct planning *planning = laying->planning;
    struct site_plan *plan = planning->plan;
    const struct fabric *fabric = laying->fabric;
    const struct cable *cable = fabric_cable(fabric, index);
    if (cable->link->link.medium == MEDIUM_NONE ||
        on_backplane(planning, box_of_vertex(planning, fabric, cable->ends[0]),
                     box_of_vertex(planning, fabric, cable->ends[1])))
        return true;
    if (cable->link != laying->link)
        laying->cabling = cabling_of(planning->site->equipment, cable->link);
    laying->link = cable->link;

    double length = length_of(laying, cable);
    struct laid_cable laid = {.fabric = fabric->index,
                              .model = choose_model(laying, cable, length, error),
                              .length = (float)length,
                              .tier = cable->tier,
                              .plane = (short)cable_plane(fabric, index)};
    if (!laid.model)
        return false;
    int strands = divide_up(laying->cabling.strands, cable->is_long ? 1 : fabric->breakout);
    if (plan->cables->len + (double)cable->count * strands > MOST_LAID_CABLES)
        return bad_input(error, "a plan holds at most %d cables", MOST_LAID_CABLES);
    int count = cable->count * strands;
    for (int i = 0; i < count; i++)
        lay_one(laying, cable, i, laid);
    if (cable->is_long) {
        totals->hall_cables += count;
        return true;
    }
    count_cables(planning, laid.model, length, count);
    plan->cable_length += count * length;
    plan->longest_cable = fmax(plan->longest_cable, length);
    int *by_tier[] = {&totals->node_cables, &totals->leaf_cables, &totals->spine_cables};
    *by_tier[MIN(cable->tier, 2)] += count;
    return true;
}

static struct fabric_totals switch_totals(const struct fabric *fabric)
{
    struct fabric_totals totals = {fabric->name, fabric->topology->name, .planes = fabric->breakout,
                                   .long_links = fabric_long_links(fabric)};
    totals.dims = fabric->dims;
    int *by_tier[] = {&totals.leaves, &totals.spines, &totals.cores};
    for (guint i = 0; i < fabric->switches->len; i++)
        ++*by_tier[CLAMP(g_array_index(fabric->switches, struct fabric_switch, i).tier, 1, 3) - 1];
    return totals;
}

static int *node_coordinates(const struct fabric *grid)
{
    int *all = g_new0(int, (size_t)grid->node_count * grid->dims.count);
    for (int port = 0; port < grid->port_count; port++) {
        int node = grid->ports[port].node, own[MAX_DIMENSIONS];
        grid_coordinates(grid, node, own);
        for (int d = 0; d < grid->dims.count; d++)
            all[node * grid->dims.count + d] = own[d];
    }
    return all;
}

static bool lay_fabric(struct planning *planning, const struct fabric *fabric, GError **error)
{
    g_autofree int *legs_used = g_new0(int, fabric->port_count + fabric->switches->len);
    g_autoptr(GHashTable) ends = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct laying laying = {planning, fabric, .legs_used = legs_used, .ends = ends};
    laying.legs = divide_up(fabric->breakout, cabling_of(planning->site->equipment, fabric->link).strands);
    laying.longest_split = longest_split(&laying);
    struct fabric_totals totals = switch_totals(fabric), *all = &planning->plan->total;
    for (int i = 0; i < (int)fabric->cables->len; i++)
        if (!lay_bundle(&laying, i, &totals, error))
            return false;
    if (laying.legs > 1)
        plan_note(planning->plan,
                  "each port of '%s' is split into %d legs, which share its transceiver and are each priced as a whole "
                  "fibre; shuffle boxes are left out",
                  fabric->name, laying.legs);
    totals.coordinates = fabric->topology->has_coordinates ? node_coordinates(fabric) : NULL;
    g_array_append_val(planning->plan->fabrics, totals);
    all->leaves += totals.leaves;
    all->spines += totals.spines;
    all->cores += totals.cores;
    all->node_cables += totals.node_cables;
    all->leaf_cables += totals.leaf_cables;
    all->spine_cables += totals.spine_cables;
    all->hall_cables += totals.hall_cables;
    return true;
}

bool lay_cables(struct planning *planning, GError **error)
{
    planning->cable_counts = g_hash_table_new_full(hash_count, same_cable, g_free, NULL);
    for (int f = 0; f < (int)planning->cluster->fabrics->len; f++)
        if (!lay_fabric(planning, cluster_fabric(planning->cluster, f), error))
            return false;
    return true;
}
