/* Torus and mesh of any dimension. The NIC is the router, and routes correct one dimension after another, x first.
 * Adaptive routes split a transfer evenly among ways that each begin with another of the dimensions to be crossed.
 * Those ways share no cable, and the source has no more exits that lead nearer, so no minimal routing gives a lone
 * transfer more.
 *
 * Each node has a cable to the next along each side longer than 1, so a torus side of 2 has two cables between its
 * nodes. A node with several cards sits on as many separate grids. */
#include "models/topologies/topologies.h"

/* Link 2 * cable runs forward along a cable, and the next one back. */
struct grid {
    int *cable; /* by port and dimension: the cable that leads forward, or -1 */
    int *place; /* each node's index in the grid; only nodes with a card have one */
    int *node;  /* the inverse of `place` */
    struct course {
        unsigned char dimension;
        bool wraps; /* from the last place of a side to the first */
    } * courses;    /* by cable */
};

static int cables_along(const struct fabric *fabric, int dimension)
{
    return dimension < fabric->side_cables.count ? fabric->side_cables.sides[dimension] : 1;
}

static int port_at(const struct fabric *fabric, int place, int rail)
{
    return fabric->first_port[((struct grid *)fabric->state)->node[place]] + rail;
}

void grid_coordinates(const struct fabric *fabric, int node, int coordinates[MAX_DIMENSIONS])
{
    int place = ((struct grid *)fabric->state)->place[node];
    for (int d = 0; d < fabric->dims.count; d++) {
        coordinates[d] = place % fabric->dims.sides[d];
        place /= fabric->dims.sides[d];
    }
}

/* Along a side of length 2, a cable goes each way round to the same neighbour. */
static bool torus_joins_twice(const struct fabric *fabric, int a, int b)
{
    const struct grid *grid = fabric->state;
    for (int d = 0, stride = 1; d < fabric->dims.count; stride *= fabric->dims.sides[d++])
        if (fabric->dims.sides[d] == 2 && grid->place[a] / stride % 2 != grid->place[b] / stride % 2)
            return true;
    return false;
}

bool grid_is_near_cubic(int nodes)
{
    struct shape shape = shape_most_cubic(nodes, 3);
    return shape.sides[0] <= MAX(4, 2 * shape.sides[2]);
}

char *grid_sides_note(const struct fabric *fabric)
{
    if (!fabric->dims_chosen)
        return NULL;
    int nodes = (int)shape_volume(&fabric->dims), fewer = nodes, more = nodes;
    GString *note = g_string_new(NULL);
    g_string_printf(note, "%d nodes make a %s of %s", nodes, fabric->topology->name, shape_text(&fabric->dims).text);
    while (!grid_is_near_cubic(fewer))
        fewer--;
    while (!grid_is_near_cubic(more))
        more++;
    struct shape below = shape_most_cubic(fewer, 3), above = shape_most_cubic(more, 3);
    if (fewer < nodes)
        g_string_append_printf(note, ", which is far from cubic; dims=%s has %d nodes, and dims=%s has %d",
                               shape_text(&below).text, fewer, shape_text(&above).text, more);
    return g_string_free(note, FALSE);
}

static void lay_cables(struct fabric *fabric, int place, int rail)
{
    struct grid *grid = fabric->state;
    int port = port_at(fabric, place, rail), stride = 1;
    for (int d = 0; d < fabric->dims.count; stride *= fabric->dims.sides[d++]) {
        int side = fabric->dims.sides[d], here = place / stride % side;
        int *cable = &grid->cable[port * fabric->dims.count + d];
        *cable = -1;
        if (side == 1 || (here == side - 1 && !fabric->topology->wraps))
            continue;
        int next = port_at(fabric, place + ((here + 1) % side - here) * stride, rail);
        *cable = fabric_add_link_pair(fabric, port, next, cables_along(fabric, d), 0) / 2;
        fabric_add_cable(fabric, port, next, 0, 2 * *cable, 2 * *cable + 1)->count = cables_along(fabric, d);
        grid->courses[*cable] = (struct course){d, here == side - 1};
    }
}

static bool build_grid(struct fabric *fabric, GError **error)
{
    struct grid *grid = fabric->state = g_new0(struct grid, 1);
    grid->place = g_new0(int, fabric->node_count);
    grid->node = g_new0(int, fabric->node_count);
    int places = 0;
    for (int node = 0; node < fabric->node_count; node++) {
        int rails = fabric_rails(fabric, node);
        if (rails > 0 && rails != fabric->most_rails)
            return bad_input(error, "every node of a %s needs the same number of cards", fabric->topology->name);
        if (rails > 0)
            grid->node[grid->place[node] = places++] = node;
    }
    fabric->dims_chosen = fabric->dims.count == 0;
    if (fabric->dims_chosen)
        fabric->dims = shape_most_cubic(places, 3);
    if (shape_volume(&fabric->dims) != places)
        return bad_input(error, "dims=%s has %.0f places, but there are %d nodes; give only one of the two",
                         shape_text(&fabric->dims).text, shape_volume(&fabric->dims), places);
    if (fabric->side_cables.count > fabric->dims.count)
        return bad_input(error, "cables=%s has more sides than dims=%s", shape_text(&fabric->side_cables).text,
                         shape_text(&fabric->dims).text);

    grid->cable = g_new(int, (size_t)fabric->port_count * fabric->dims.count);
    grid->courses = g_new(struct course, (size_t)fabric->port_count * fabric->dims.count);
    fabric->channel_classes = 1 + fabric->topology->wraps;
    for (int place = 0; place < places; place++)
        for (int rail = 0; rail < fabric->most_rails; rail++)
            lay_cables(fabric, place, rail);
    return true;
}

/* One dimension of a route. */
struct stretch {
    int dimension, stride, side, rail;
    int steps; /* to the destination, without wrapping */
};

static void walk(const struct fabric *fabric, const struct stretch *along, int place, int steps, double weight,
                 struct path *path)
{
    const struct grid *grid = fabric->state;
    int here = place / along->stride % along->side, origin = place - here * along->stride;
    for (int i = 0; i < abs(steps); i++) {
        int next = steps > 0 ? (here + 1 < along->side ? here + 1 : 0) : (here > 0 ? here : along->side) - 1;
        int port = port_at(fabric, origin + (steps > 0 ? here : next) * along->stride, along->rail);
        int cable = grid->cable[port * fabric->dims.count + along->dimension];
        path_add(path, fabric->first_link + 2 * cable + (steps < 0), weight);
        path->latency +=
            weight * (fabric_is_listed(fabric) ? fabric_cable(fabric, cable)->link : fabric->link)->link.latency;
        here = next;
    }
}

/* Half way round, both directions are as short. Static routes split by the parity of the start, hashed ones by their
 * hash, and adaptive ones send half each way. Along a side of 2 the two ways are two cables to one neighbour: any
 * transfer loads both, but only an adaptive one gets the rate of both. */
static void cross_dimension(const struct fabric *fabric, const struct stretch *along, int place, uint32_t hash,
                            double weight, struct path *path)
{
    int steps = along->steps;
    if (fabric->topology->wraps && 2 * abs(steps) > along->side)
        steps += steps > 0 ? -along->side : along->side;
    if (fabric->topology->wraps && 2 * abs(steps) == along->side) {
        if (fabric->routing == ROUTING_ADAPTIVE || along->side == 2) {
            walk(fabric, along, place, steps, weight / 2, path);
            walk(fabric, along, place, -steps, weight / 2, path);
            int link = path->loads[path->count - 1].link - fabric->first_link;
            if (fabric->routing != ROUTING_ADAPTIVE)
                path->rate = fmin(path->rate, g_array_index(fabric->links, struct fabric_link, link).capacity);
            return;
        }
        uint32_t coin =
            fabric->routing == ROUTING_HASHED ? hash >> along->dimension : (uint32_t)(place / along->stride);
        steps = coin % 2 ? -abs(steps) : abs(steps);
    }
    walk(fabric, along, place, steps, weight, path);
}

static bool route_grid(const struct fabric *fabric, int from, int to, uint32_t hash, struct path *path)
{
    const struct grid *grid = fabric->state;
    int source = grid->place[fabric->ports[from].node], target = grid->place[fabric->ports[to].node], count = 0;
    struct stretch stretches[MAX_DIMENSIONS];
    for (int d = 0, stride = 1; d < fabric->dims.count; stride *= fabric->dims.sides[d++]) {
        int side = fabric->dims.sides[d], steps = target / stride % side - source / stride % side;
        if (steps != 0)
            stretches[count++] = (struct stretch){d, stride, side, fabric->ports[from].rail, steps};
    }
    int ways = fabric->routing == ROUTING_ADAPTIVE ? count : 1;
    for (int way = 0; way < ways; way++)
        for (int i = 0, place = source; i < count; i++) {
            const struct stretch *along = &stretches[(way + i) % count];
            cross_dimension(fabric, along, place, hash, 1.0 / ways, path);
            place += along->steps * along->stride;
        }
    return true;
}

/* A packet that will wrap round takes class 1 for that whole dimension. No route is longer than half a ring, so neither
 * class goes all the way round, and dimension order joins no rings into a circle. */
static bool classify_grid(const struct fabric *fabric, int from G_GNUC_UNUSED, int to G_GNUC_UNUSED,
                          uint32_t hash G_GNUC_UNUSED, const struct load *hops, int count, unsigned char *classes)
{
    const struct course *courses = ((struct grid *)fabric->state)->courses;
    bool wraps[MAX_DIMENSIONS] = {0};
    for (int i = 0; i < count; i++) {
        struct course course = courses[(hops[i].link - fabric->first_link) / 2];
        wraps[course.dimension] |= course.wraps;
    }
    for (int i = 0; i < count; i++)
        classes[i] = wraps[courses[(hops[i].link - fabric->first_link) / 2].dimension];
    return true;
}

/* A packet may join the fixed route anywhere, so here its class is 1 only until it has wrapped round. It
 * prefers to go straight on and then to take the next dimension, which keeps the ways of a lone transfer apart. */
static void list_onward(const struct fabric *fabric, int from, int to, int cable, struct onward_links *onward)
{
    const struct grid *grid = fabric->state;
    int place = grid->place[fabric->ports[from].node], target = grid->place[fabric->ports[to].node];
    int heading = cable < 0 ? 0 : grid->courses[cable].dimension;
    onward->count = onward->preferred = 0;
    for (int d = 0, stride = 1; d < fabric->dims.count; stride *= fabric->dims.sides[d++]) {
        int side = fabric->dims.sides[d], here = place / stride % side, steps = target / stride % side - here;
        bool can_wrap = fabric->topology->wraps;
        for (int wraps = 0; wraps <= can_wrap && steps != 0; wraps++) {
            if (can_wrap && (wraps ? 2 * abs(steps) < side : 2 * abs(steps) > side))
                continue;
            bool back = (steps < 0) != wraps;
            int port = port_at(fabric, place + (back ? (here + side - 1) % side - here : 0) * stride,
                               fabric->ports[from].rail);
            onward->class = onward->count == 0 ? wraps : onward->class;
            onward->links[onward->count++] = 2 * grid->cable[port * fabric->dims.count + d] + back;
            onward->preferred += d < heading;
        }
    }
    onward->preferred = onward->preferred < onward->count ? onward->preferred : 0;
}

static void free_grid(void *state)
{
    struct grid *grid = state;
    g_free(grid->courses);
    g_free(grid->cable);
    g_free(grid->place);
    g_free(grid->node);
    g_free(grid);
}

const struct topology torus = {
    .name = "torus",
    .summary = "a grid whose sides wrap around",
    .has_coordinates = true,
    .wraps = true,
    .build = build_grid,
    .route = route_grid,
    .classify = classify_grid,
    .onward = list_onward,
    .joins_twice = torus_joins_twice,
    .free_state = free_grid,
};

const struct topology mesh = {
    .name = "mesh",
    .summary = "a grid with open sides",
    .has_coordinates = true,
    .build = build_grid,
    .route = route_grid,
    .classify = classify_grid,
    .onward = list_onward,
    .free_state = free_grid,
};
