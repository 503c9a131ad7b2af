/* A fabric behaves the same whether it is generated or listed cable by cable, in any order. */
#include "models/cluster/link_names.h"
#include "tests/support/runs.h"

enum { CASES = 60 };

#define PARTS                                                                                           \
    "<platform format='1'><parts><switch name='s' like='infiniband-switch' ports='%d'/></parts>"        \
    "<node name='n'><cpu part='xeon'><pcie-switch part='pcie-switch' count='%d'><gpu part='h100-sxm'/>" \
    "<nic part='infiniband-nic'/></pcie-switch></cpu><nvswitch/></node><nodes type='n' count='%d'/>"    \
    "<fabric name='net' link='infiniband-link' switch='s' routing='%s' "

/* Each rank puts to the one a random distance on, so that static routes collide. */
#define SHIFTS                                                                                                  \
    "return scenario { setup = function(p, cluster) return cluster:random('x'):permutation(cluster.ranks) end," \
    "run = function(rank, p, to) rank:put(to[rank.id + 1], 1e8) end }"

struct design {
    char *start, *wiring; /* of its file */
    bool shuffles_switches;
};

static int pick(GRand *random, int least, int most) { return g_rand_int_range(random, least, most + 1); }

/* Static routes take spines in their order, so a fault that names one is compared only where that is kept. */
static struct design draw_design(GRand *random, int number)
{
    static const char *const names[] = {"fat-tree", "rail-optimized", "rail-only", "dragonfly", "torus", "mesh"};
    int kind = number % 6, sides[] = {pick(random, 2, 5), pick(random, 2, 4), pick(random, 1, 3)};
    int nodes = kind >= 4 ? sides[0] * sides[1] * sides[2] : pick(random, 13, 40), gpus = pick(random, 1, 2);
    return (struct design){
        g_strdup_printf(PARTS, kind == 3 ? 16 : 2 * pick(random, 3, 6), gpus, nodes, routing_names[number / 6 % 3]),
        kind >= 4 ? g_strdup_printf("topology='%s' dims='%dx%dx%d' cables='%d'", names[kind], sides[0], sides[1],
                                    sides[2], pick(random, 1, 2))
                  : g_strdup_printf("topology='%s' oversubscription='%d'", names[kind], pick(random, 1, 2)),
        g_rand_boolean(random)};
}

static void add_at_random(GPtrArray *lines, GRand *random, char *line)
{
    g_ptr_array_insert(lines, pick(random, 0, (int)lines->len), line);
}

static char *listing_of(const struct design *design, const char *generated, GRand *random)
{
    owned(platform) platform = platform_of(generated, "");
    const struct fabric *fabric = cluster_fabric(platform->cluster, 0);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (int s = 0; s < (int)fabric->switches->len; s++) {
        g_autofree char *name = fabric_switch_name(fabric, s);
        g_ptr_array_insert(lines, design->shuffles_switches ? pick(random, 0, s) : s,
                           g_strdup_printf("<switch name='%s'/>", name));
    }
    for (int c = 0; c < (int)fabric->cables->len; c++) {
        const struct cable *cable = fabric_cable(fabric, c);
        int first = pick(random, 0, 1);
        g_autofree char *from = cluster_vertex_name(platform->cluster, fabric, cable->ends[first]),
                        *to = cluster_vertex_name(platform->cluster, fabric, cable->ends[!first]);
        add_at_random(lines, random, g_strdup_printf("<cable from='%s' to='%s' count='%d'/>", from, to, cable->count));
    }
    g_ptr_array_add(lines, NULL);
    g_autofree char *body = g_strjoinv("\n", (char **)lines->pdata);
    return g_strconcat(design->start, "topology='links'>", body, "</fabric></platform>", NULL);
}

static void hold_alike(char *const paths[2], const char *scenario, const char *words, double tolerance)
{
    double times[2];
    for (int i = 0; i < 2; i++) {
        g_autofree char *all = g_strdup_printf("platform=%s backend=fluid %s", paths[i], words);
        owned(result) result = try_run(scenario, all, NULL);
        times[i] = result ? result->seconds : 0;
    }
    if (fabs(times[1] - times[0]) > tolerance * times[0])
        fail_test("%.20s %s takes %g s as %s, and %g s as %s", scenario, words, times[0], paths[0], times[1], paths[1]);
}

static void a_listed_fabric_takes_as_long_as_the_generated_one(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(11);
    for (int number = 0; number < CASES; number++) {
        struct design design = draw_design(random, number);
        g_autofree char *generated = g_strconcat(design.start, design.wiring, "/></platform>", NULL),
                        *listed = listing_of(&design, generated, random);
        char *paths[] = {scratch_file("XXXXXX.xml", generated), scratch_file("XXXXXX.xml", listed)};
        assert_true(time_of("collective", "platform=%s", paths[0]) > 0);
        hold_alike(paths, "collective", "size=1GiB", 1e-3);
        hold_alike(paths, "collective", "size=8 op=broadcast", 1e-3);
        hold_alike(paths, "collective", "algorithm=ring placement=random", 1e-3);
        hold_alike(paths, "collective", "algorithm=sharp placement=random", 1e-3);
        hold_alike(paths, "collective", "op=all_to_all", 1e-3);
        hold_alike(paths, "collective", "op=all_to_all slow_link=node1.nic0:30%", 1e-3);
        hold_alike(paths, "stencil", "lattice=480x480x480 iterations=1", 1e-3);
        hold_alike(paths, SHIFTS, "seed=5", 1e-3);
        hold_alike(paths, "train", "model=gpt2-1.5b layers=4 tp=1 pp=2 global_batch=480", 1e-3);
        if (!design.shuffles_switches && !strstr(listed, "core")) {
            hold_alike(paths, "collective", "op=all_to_all fail=spine1", 1e-3);
            hold_alike(paths, "collective", "op=all_to_all fail=leaf1<->spine0", 1e-3);
            hold_alike(paths, "collective", "op=all_to_all slow_link=spine1:30%", 1e-3);
            hold_alike(paths, "collective", "op=all_to_all fail=spine1 slow_link=spine0:5%", 1e-3);
        }
        for (int i = 0; i < 2; i++) {
            g_unlink(paths[i]);
            g_free(paths[i]);
        }
        g_free(design.start);
        g_free(design.wiring);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_listed_fabric_takes_as_long_as_the_generated_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
