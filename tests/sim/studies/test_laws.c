/* Laws that hold on any platform under any traffic, tried on seeded random ones. */
#include "tests/support/runs.h"

enum { TRIALS = 60 };

#define PICK(random, ...)   \
    ((const char *const[]){ \
        __VA_ARGS__})[g_rand_int_range(random, 0, (int)G_N_ELEMENTS(((const char *const[]){__VA_ARGS__})))]

static char *random_platform(GRand *random)
{
    GString *words = g_string_new(NULL);
    int gpus = g_rand_int_range(random, 1, 7);
    g_string_printf(words, "platform=generic gpus_per_node=%d nics_per_node=%d gpu_link=%s routing=%s ", gpus,
                    g_rand_int_range(random, 1, gpus + 1), PICK(random, "nvswitch", "nvlink", "pcie"),
                    PICK(random, "static", "hashed", "adaptive"));
    if (g_rand_int_range(random, 0, 3) == 0)
        g_string_append_printf(words, "network=%s topology=%s dims=%dx%dx%d", PICK(random, "fpga", "apenet-v5"),
                               PICK(random, "torus", "mesh"), g_rand_int_range(random, 2, 6),
                               g_rand_int_range(random, 1, 4), g_rand_int_range(random, 1, 3));
    else
        g_string_append_printf(words, "network=%s topology=%s nodes=%d switch_ports=%s oversubscription=%s",
                               PICK(random, "infiniband", "roce", "slingshot"),
                               PICK(random, "fat-tree", "rail-optimized", "rail-only", "dragonfly"),
                               g_rand_int_range(random, 2, 25), PICK(random, "12", "16", "24"),
                               PICK(random, "1", "2", "3"));
    return g_string_free(words, FALSE);
}

static void for_random_platforms(void (*check)(const char *words, GRand *random))
{
    for (int seed = 0; seed < TRIALS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree char *words = random_platform(random);
        check(words, random);
    }
}

/* What enters a vertex leaves it, but for one whole at each end. Links to and from "any" share one vertex. */
static void assert_is_a_path(const struct fabric *fabric, const struct path *path, int from, int to, const char *words)
{
    int vertices = fabric->port_count + (int)fabric->switches->len;
    g_autofree double *surplus = g_new0(double, vertices + 1);
    surplus[1 + from]++;
    surplus[1 + to]--;
    for (int i = 0; i < path->count; i++) {
        const struct fabric_link *link =
            &g_array_index(fabric->links, struct fabric_link, path->loads[i].link - fabric->first_link);
        surplus[1 + link->from] -= path->loads[i].weight;
        surplus[1 + link->to] += path->loads[i].weight;
    }
    for (int vertex = 0; vertex <= vertices; vertex++)
        if (fabs(surplus[vertex]) > 1e-5)
            fail_test("%s: the way from port %d to %d breaks at vertex %d", words, from, to, vertex - 1);
}

static void check_routes(const char *words, GRand *random)
{
    owned(platform) platform = platform_of(NULL, words);
    const struct fabric *fabric = cluster_fabric(platform->cluster, 0);
    __attribute__((cleanup(path_clear))) struct path path = {0};
    for (int i = 0; i < 200; i++) {
        int from = g_rand_int_range(random, 0, fabric->port_count),
            to = g_rand_int_range(random, 0, fabric->port_count);
        if (from == to || (fabric->separate_rails && fabric->ports[from].rail != fabric->ports[to].rail))
            continue;
        path_empty(&path);
        assert_true(fabric_route(fabric, from, to, &path));
        assert_is_a_path(fabric, &path, from, to, words);
    }
}

static void every_route_is_a_connected_path(void **state)
{
    (void)state;
    for_random_platforms(check_routes);
}

/* Each rank puts to random peers at random times, and counts the bytes that leave its node. */
#define RANDOM_PUTS                                                                                        \
    "return scenario { setup = function(_, cluster) return cluster end, run = function(rank, _, cluster) " \
    "local random, puts = rank:random('puts'), {} rank:count('leaving', 0) for i = 1, 4 do "               \
    "local peer, size = random:integer(0, cluster.ranks - 1), 4096 * random:integer(1, 2000) "             \
    "if cluster:node_of(peer) ~= rank.node then rank:count('leaving', size) end "                          \
    "rank:sleep(random:exponential(1e-4)) puts[i] = rank:iput(peer, size) end rank:wait(puts) end }"

struct audit {
    double sent, received; /* on the fabric's links, out of and into its ports */
    double fullest;        /* seconds for which a link would be full */
    bool switched;         /* without switches, sent and received are not counted */
};

static void audit_links(const struct runtime *runtime, void *data)
{
    struct audit *audit = data;
    const struct fabric *fabric = cluster_fabric(runtime_cluster(runtime), 0);
    for (int link = 0; link < runtime_cluster(runtime)->link_count; link++)
        audit->fullest = fmax(audit->fullest, network_link_bytes(runtime_network(runtime), link) /
                                                  runtime_cluster(runtime)->capacity[link]);
    audit->switched = fabric->switched;
    audit->sent = audit->received = 0;
    for (int port = 0; audit->switched && port < fabric->port_count; port++) {
        audit->sent += network_link_bytes(runtime_network(runtime), fabric->first_link + 2 * port);
        audit->received += network_link_bytes(runtime_network(runtime), fabric->first_link + 2 * port + 1);
    }
}

static struct result *audited(const char *scenario, const char *words, struct audit *audit)
{
    g_autofree char *as_fluid = g_strconcat(words, " backend=fluid", NULL);
    struct result *result = run_watched(scenario, as_fluid, &(struct onlooker){.end = audit_links, .data = audit});
    if (audit->fullest > result->seconds * (1 + 1e-6))
        fail_test("%s: a link carries more than it can", words);
    assert_close(audit->received, audit->sent, 1e-6);
    return result;
}

static void check_puts(const char *words, GRand *random G_GNUC_UNUSED)
{
    struct audit audit = {0};
    owned(result) result = audited(RANDOM_PUTS, words, &audit);
    if (audit.switched)
        assert_close(audit.sent, metric_of(result, "leaving"), 1e-9);
    assert_true(time_of(RANDOM_PUTS, "%s backend=fluid", words) == result->seconds);
    assert_close(time_of(RANDOM_PUTS, "%s detail=messages backend=fluid", words), result->seconds,
                 0.01); /* crowds are on a grid */
}

static void bytes_are_conserved_within_capacity_and_runs_repeat(void **state)
{
    (void)state;
    for_random_platforms(check_puts);
}

/* Whatever the algorithm, all the others' share of the data must enter each node, over at most all its ports. */
static void check_collective(const char *platform_words, GRand *random)
{
    owned(platform) platform = platform_of(NULL, platform_words);
    const struct cluster *cluster = platform->cluster;
    const struct fabric *fabric = cluster_fabric(cluster, 0);
    double size = exp2(g_rand_int_range(random, 0, 31)), links = fabric->most_rails * (fabric->switched ? 1 : 6);
    g_autofree char *words = g_strdup_printf(
        "%s op=%s size=%.0f", platform_words,
        PICK(random, "all_reduce", "all_gather", "reduce_scatter", "alltoall", "broadcast", "reduce"), size);
    struct audit audit = {0};
    owned(result) result = audited("collective", words, &audit);
    double bound = fabric->link->link.latency + size * (cluster->node_count - 1) / cluster->node_count /
                                                    (links * link_capacity(&fabric->link->link));
    if (result->seconds < bound)
        fail_test("%s: %g s beats the bound of %g s", words, result->seconds, bound);
}

static void no_collective_beats_the_latency_and_bandwidth_bounds(void **state)
{
    (void)state;
    for_random_platforms(check_collective);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_route_is_a_connected_path),
        cmocka_unit_test(bytes_are_conserved_within_capacity_and_runs_repeat),
        cmocka_unit_test(no_collective_beats_the_latency_and_bandwidth_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
