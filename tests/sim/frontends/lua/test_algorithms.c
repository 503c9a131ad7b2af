/* Algorithms written in Lua, against closed forms, the built-in ones and the long way. */
#include "tests/support/runs.h"

#define IDEAL "platform=ideal bandwidth=50GB/s latency=1us "
#define B 50e9
#define L 1e-6
#define EXACT 1e-6

#define ALGORITHM(body) "function(s) local n = s.size " body " end"
#define EACH(to, share) "s:step() for p = 0, n - 1 do s:send(p, " to ", " share ") end "
#define RING ALGORITHM("for _ = 1, 2 * (n - 1) do " EACH("(p + 1) % n", "1 / n") "end")
#define DOUBLING(share) ALGORITHM("local d = 1 while d < n do " EACH("p ~ d", share) "d = 2 * d end")
#define ALL_PAIRS(share) ALGORITHM("for d = 1, n - 1 do for p = 0, n - 1 do s:send(p, (p + d) % n, " share ") end end")

/* A broadcast down a chain, in 16 segments. */
#define CHAIN                                                                                                         \
    ALGORITHM("for t = 0, n + 13 do s:step() for p = math.max(0, t - 15), math.min(t, n - 2) do s:send((s.root + p) " \
              "% n, (s.root + p + 1) % n, 1 / 16) end end")

static struct result *try_algorithm(const char *algorithm, const char *words, GError **error)
{
    g_autofree char *text = g_strconcat("return ", algorithm, NULL), *path = scratch_file("XXXXXX.lua", text);
    g_autofree char *all = g_strdup_printf("%s algorithm=%s", words, path);
    struct result *result = try_run("collective", all, error);
    g_unlink(path);
    return result;
}

G_GNUC_PRINTF(2, 3) static double time_by(const char *algorithm, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GError) error = NULL;
    owned(result) result = try_algorithm(algorithm, words, &error);
    if (!result)
        fail_test("%s: %s", words, error->message);
    return result->seconds;
}

static void assert_refused(const char *algorithm, const char *words, const char *message)
{
    g_autoptr(GError) error = NULL;
    owned(result) result = try_algorithm(algorithm, words, &error);
    assert_error(error, message);
    assert_int_equal(error->code, ERROR_BAD_INPUT);
}

static void known_algorithms_take_their_closed_forms(void **state G_GNUC_UNUSED)
{
    static const char *const details[] = {"bundles", "messages"};
    for (size_t d = 0; d < G_N_ELEMENTS(details); d++) {
        g_autofree char *words = g_strconcat(IDEAL "size=1MB detail=", details[d], NULL);
        for (int n = 2; n < 200; n = 3 * n + 1)
            assert_close(time_by(RING, "%s nodes=%d", words, n), 2 * (n - 1) * (L + 1e6 / n / B), EXACT);
        assert_close(time_by(DOUBLING("1"), "%s nodes=1024", words), 10 * (L + 1e6 / B), EXACT);
        assert_close(time_by(DOUBLING("d / n"), "%s nodes=8 op=all_gather", words), 3 * L + 7e6 / 8 / B, EXACT);
        assert_close(time_by(DOUBLING("nil"), "%s nodes=8 op=barrier", words), 3 * L, EXACT);
        assert_close(time_by(CHAIN, "%s nodes=9 op=broadcast root=4", words), 23 * (L + 1e6 / 16 / B), EXACT);
    }
}

static void the_examples_take_their_closed_forms(void **state G_GNUC_UNUSED)
{
    const char *bruck = IDEAL "algorithm=scenarios/algorithms/bruck.lua size=1MB";
    assert_close(time_of("collective", "%s nodes=11 op=all_gather", bruck), 4 * L + 1e7 / 11 / B, EXACT);
    assert_close(time_of("collective", "%s nodes=32 op=alltoall", bruck), 5 * (L + 1e6 / 2 / B), EXACT);
    assert_close(time_of("collective", IDEAL "algorithm=scenarios/algorithms/two-level.lua size=1MB nodes=5"),
                 8 * (L + 1e6 / 5 / B), EXACT);
}

static void a_copy_of_a_built_in_algorithm_costs_the_same(void **state G_GNUC_UNUSED)
{
    static const char *const clusters[] = {"platform=dgx-h100 nodes=1", "platform=dgx-h100 nodes=4",
                                           "platform=quong dims=2x2x2", "nodes=4 buffer=host",
                                           "nodes=2 nccl-hopper.peers_in_flight=2"};
    static const char *const sizes[] = {"4kB", "64MB"};
    for (size_t c = 0; c < G_N_ELEMENTS(clusters); c++)
        for (size_t s = 0; s < G_N_ELEMENTS(sizes); s++) {
            g_autofree char *words = g_strdup_printf("%s size=%s", clusters[c], sizes[s]);
            assert_close(time_by(DOUBLING("1"), "%s", words),
                         time_of("collective", "%s algorithm=recursive-doubling", words), EXACT);
            assert_close(time_by(ALL_PAIRS("1 / n"), "%s op=alltoall", words),
                         time_of("collective", "%s op=alltoall", words), EXACT);
        }
}

static void many_peers_in_one_step_are_not_free(void **state G_GNUC_UNUSED)
{
    const char *words = "nodes=4 size=8 protocol=ll nccl-hopper.network_peer_cost=";
    assert_close(time_by(ALL_PAIRS("1"), "%s2us", words) - time_by(ALL_PAIRS("1"), "%s1us", words), 23e-6, 1e-3);
}

/* A ring's closed form charges every step for a hop between nodes, and so misjudges the protocols. */
static void the_fastest_protocol_is_taken(void **state G_GNUC_UNUSED)
{
    for (int megabytes = 1; megabytes <= 256; megabytes *= 2) {
        double fastest = INFINITY;
        for (int protocol = 0; protocol < PROTOCOL_COUNT; protocol++)
            fastest =
                fmin(fastest, time_by(RING, "nodes=2 size=%dMB protocol=%s", megabytes, protocol_names[protocol]));
        assert_close(time_by(RING, "nodes=2 size=%dMB", megabytes), fastest, EXACT);
    }
}

static void ll128_is_chosen_only_where_nccl_has_it(void **state G_GNUC_UNUSED)
{
    const char *words = "gpu_link=pcie nodes=2 size=1MB";
    double ll128 = time_by(RING, "%s protocol=ll128", words);
    double others = fmin(time_by(RING, "%s protocol=ll", words), time_by(RING, "%s protocol=simple", words));
    assert_true(ll128 < others);
    assert_close(time_by(RING, "%s", words), others, EXACT);
}

/* Declared replicas leave no allowance for the long way, and `count` puts a call past the few transfers that are always
 * afforded. */
#define BUNDLED(op, algorithm)                                                                                      \
    "local own = " algorithm " return scenario { replica = function(id) return id // 32 end, run = function(rank) " \
    "local group = rank.world:split(32) group:" op "('200MB', { algorithm = own, count = 2 }) end }"

static void a_bundle_keeps_up_with_members_that_run_ahead(void **state G_GNUC_UNUSED)
{
    static const char *const scenarios[] = {BUNDLED("broadcast", CHAIN), BUNDLED("all_reduce", RING),
                                            BUNDLED("all_reduce", DOUBLING("1"))};
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++)
        assert_close(time_of(scenarios[i], "platform=dgx-h100 nodes=8"),
                     time_of(scenarios[i], "platform=dgx-h100 nodes=8 detail=messages"), 0.02);
}

static void an_estimate_is_the_time_that_it_takes(void **state G_GNUC_UNUSED)
{
    owned(result) result = run_of(
        EACH_RANK("local options = { algorithm = " RING " } rank.world:all_reduce(1e4, options) "
                  "if rank.id == 0 then rank:count('estimate', rank.world:estimate('all_reduce', 1e4, options)) end"),
        "platform=dgx-h100 nodes=4");
    assert_close(metric_of(result, "estimate"), result->seconds, 0.05);
}

/* Two pairs, written one after the other, swap at the same time. */
static void a_member_waits_only_for_those_that_it_exchanges_with(void **state G_GNUC_UNUSED)
{
    const char *pairs = ALGORITHM("for _, pair in ipairs { { 0, 1 }, { 2, 3 }, { 0, 2 }, { 1, 3 } } do s:step() "
                                  "s:send(pair[1], pair[2], 1) s:send(pair[2], pair[1], 1) end");
    assert_close(time_by(pairs, IDEAL "nodes=4 size=1MB"), 2 * (L + 1e6 / B), EXACT);
}

static void positions_and_nodes_are_those_of_the_group(void **state G_GNUC_UNUSED)
{
    const char *scenario =
        EACH_RANK("local group = rank.world:pick { 9, 2, 12 } "
                  "if group:contains(rank.id) then group:broadcast(1e9, { root = 2, algorithm = function(s) "
                  "assert(s.op == 'broadcast' and s.size == 3 and s.root == 2 and #s.nodes == 2 and #s.domains == 2) "
                  "assert(table.concat(s.nodes[1], ' ') == '0 2' and s:node_of(1) == 1 and s:place_of(2) == 1) "
                  "s:send(2, 0, 1) s:step() s:send(0, 1, 1) end }) end");
    /* Only the send to rank 2 leaves a node, on that rank's rail. */
    double healthy = time_of(scenario, "platform=dgx-h100 nodes=2");
    assert_close(time_of(scenario, "platform=dgx-h100 nodes=2 slow_link=node1.nic4:10%%"), healthy, EXACT);
    assert_true(time_of(scenario, "platform=dgx-h100 nodes=2 slow_link=node0.nic2:10%%") > 5 * healthy);
}

static void a_faulty_call_names_its_line(void **state G_GNUC_UNUSED)
{
    static const char *const faults[][2] = {
        {"s:send(0, n, 1)", "the receiver is 4; it must be a whole number from 0 to 3"},
        {"s:send(-1, 0, 1)", "the sender is -1"},
        {"s:send(0, 1, 0)", "the share is 0"},
        {"s:send(0, 1, 0 / 0)", "the share is nan"},
        {"s:send(0, 1, 4096)", "the share is 4096"},
        {"s:send(0, 1)", "the share must be a number"},
        {"s:send(1, 1, 1)", "position 1 sends to itself"},
        {"s.send(0, 1, 1)", "call this with a colon"},
        {"s:node_of(n)", "the position is 4"},
        {"s:sned(0, 1, 1)", "unknown member of schedule: 'sned'; did you mean 'send'?"},
        {"while true do s:send(0, 1, 1) end", "an algorithm has at most 2097152 sends"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autofree char *algorithm = g_strdup_printf(ALGORITHM("\n%s\n"), faults[i][0]);
        g_autofree char *message = g_strconcat(".lua:2: ", faults[i][1], NULL);
        assert_refused(algorithm, IDEAL "nodes=4", message);
    }
    assert_refused(ALGORITHM("while true do s:step() s:send(0, 1, 1) end"), IDEAL "nodes=1024", "at most 16384 steps");
}

static void a_faulty_definition_is_refused(void **state G_GNUC_UNUSED)
{
    assert_refused("7", IDEAL "nodes=2", "the file defines no algorithm");
    assert_refused("{ allreduce = " RING " }", IDEAL "nodes=2", "did you mean 'all_reduce'?");
    assert_refused("{ all_reduce = 1 }", IDEAL "nodes=2", "all_reduce must be a function");
    assert_refused("{ all_reduce = " RING " }", IDEAL "op=gather", "cannot run this gather: it has only all_reduce");
    assert_refused("{ name = 'ring', all_reduce = " RING " }", IDEAL "nodes=2", "the name of a built-in algorithm");
    assert_refused(ALGORITHM("error('no good', 0)"), IDEAL "nodes=2", ".lua:1: no good");
    assert_refused(RING, IDEAL "op=sendrecv", "takes no algorithm of your own");
    assert_refused(ALL_PAIRS("1 / n"), IDEAL "op=alltoall skew=0.1", "cannot run an uneven all_to_all");
    assert_run_fails(EACH_RANK("rank.world:barrier { algorithm = 'scenarios/algorithms/two-level.lua' }"),
                     IDEAL "nodes=2", ERROR_BAD_INPUT, "cannot read 'scenarios/algorithms/two-level.lua'");
    assert_run_fails(EACH_RANK("local kept rank.world:barrier { algorithm = function(s) kept = s s:send(0, 1) "
                               "s:send(1, 0) end } kept:send(0, 1)"),
                     IDEAL "nodes=2", ERROR_BAD_INPUT, "only until the function that was given it returns");
}

static void ranks_must_agree_on_the_sends(void **state G_GNUC_UNUSED)
{
    assert_run_fails(EACH_RANK("rank.world:all_reduce(8, { algorithm = " DOUBLING("1") " }) rank.world:barrier { "
                                                                                       "algorithm = " DOUBLING(
                                                                                           "1 / (1 + rank.id)") " }"),
                     IDEAL "nodes=4", ERROR_BAD_INPUT, "but with other sends than rank");
    assert_run_fails(EACH_RANK("rank.world:all_reduce(8, { algorithm = rank.id == 0 and 'ring' or { name = 'mine', "
                               "all_reduce = " RING " } })"),
                     IDEAL "nodes=4", ERROR_BAD_INPUT, "by mine where rank 0 calls all_reduce of 8 bytes by ring");
}

#define HALVING(share) ALGORITHM("local d = n // 2 while d > 0 do " EACH("p ~ d", share) "d = d // 2 end")
#define STAR(from, to, share) ALGORITHM("for p = 1, n - 1 do s:send(" from ", " to ", " share ") end")

static void an_algorithm_that_cannot_be_right_is_refused(void **state G_GNUC_UNUSED)
{
    static const char *const wrong[][3] = {
        {ALGORITHM(""), "nodes=2", "nothing from position 1 reaches position 0"},
        {ALGORITHM("for _ = 1, 2 * n do for p = 0, n - 1 do s:send(p, (p + 1) % n, 1) end end"), "nodes=4",
         "passed on only in a later one"},
        {ALGORITHM("for p = 0, n - 2 do if p ~= 600 then s:send(p, n - 1, 1) end end s:step() "
                   "for p = 0, n - 2 do s:send(n - 1, p, 1) end"),
         "nodes=700", "nothing from position 600 reaches position 0"},
        {STAR("0", "p", "1"), "nodes=4 op=reduce", "nothing from position 1 reaches position 0"},
        {STAR("0", "p", "1"), "nodes=4 op=broadcast root=2", "nothing from position 2 reaches position 0"},
        {STAR("0", "p", "0.5"), "nodes=4 op=broadcast", "position 1 receives 0.5 of the size in all"},
        {STAR("p", "0", "0.2"), "nodes=4 op=gather",
         "position 0 receives 0.6 of the size in all, and must receive at least 0.75"},
        {DOUBLING("0.5"), "nodes=4", "its 4 positions send each other 4 times the size, and must send at least 6"},
        {DOUBLING("d == 1 and 1 or 0.5"), "nodes=4", "at most 0.5 of position 0's data reaches position 2"},
        {HALVING("d / n"), "nodes=8 op=all_gather", "position 0 ends with at most 0.625 of the data"},
        {DOUBLING("d / n"), "nodes=8 op=reduce_scatter", "at most 0.625 of position 0's data gets to where"},
        {DOUBLING("0.25"), "nodes=16 op=alltoall", "carry 16 times the size, and must carry at least 32"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        g_autofree char *words = g_strconcat(IDEAL, wrong[i][1], NULL);
        assert_refused(wrong[i][0], words, wrong[i][2]);
    }
    assert_refused(DOUBLING("d < 8 and 1 or 1 / 16"), "nodes=2", "node 0 sends 0.5 of the size in all");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_algorithms_take_their_closed_forms),
        cmocka_unit_test(the_examples_take_their_closed_forms),
        cmocka_unit_test(a_copy_of_a_built_in_algorithm_costs_the_same),
        cmocka_unit_test(many_peers_in_one_step_are_not_free),
        cmocka_unit_test(the_fastest_protocol_is_taken),
        cmocka_unit_test(ll128_is_chosen_only_where_nccl_has_it),
        cmocka_unit_test(a_bundle_keeps_up_with_members_that_run_ahead),
        cmocka_unit_test(an_estimate_is_the_time_that_it_takes),
        cmocka_unit_test(a_member_waits_only_for_those_that_it_exchanges_with),
        cmocka_unit_test(positions_and_nodes_are_those_of_the_group),
        cmocka_unit_test(a_faulty_call_names_its_line),
        cmocka_unit_test(a_faulty_definition_is_refused),
        cmocka_unit_test(ranks_must_agree_on_the_sends),
        cmocka_unit_test(an_algorithm_that_cannot_be_right_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
