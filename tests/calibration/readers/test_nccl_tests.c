#include "tests/calibration/readers/nccl_log.h"

static void assert_op(const char *text, const char *op)
{
    owned(measurements) found = reading(text, "", 1);
    assert_row(found, 0, op, 8e6, 100);
}

static void a_log_gives_the_out_of_place_time_and_where_it_ran(void **state G_GNUC_UNUSED)
{
    static const char text[] = "# nccl-tests version 2.17.0 nccl-headers=22703 nccl-library=22705\n"
                               "# Collective test starting: all_reduce_perf_mpi\n" START ALL_REDUCE_ROW;
    owned(measurements) found = reading(text, "", 1);
    assert_row(found, 0, "all_reduce", 8e6, 100);
    const struct measurement *row = row_at(found, 0);
    assert_true(row->nodes == 2 && row->ranks_per_node == 2 && row->line == 9);
    assert_true(row->collective.gpus_per_process == 2 && !row->collective.by_mpi && !row->collective.algorithm);
    assert_observed(found, "gpu", "Acme G1");
    assert_observed(found, "nccl_version", "2.27.5");
    assert_safe_to_cut(text, "");
}

static void the_columns_tell_an_unnamed_operation(void **state G_GNUC_UNUSED)
{
    assert_op(START ALL_REDUCE_ROW, "all_reduce");
    assert_op(START "8000000 2000000 float sum -1 100.0 80.00 80.00 N/A 100.0 80.00 80.00 N/A\n", "sendrecv");
    assert_op(START "8000000 2000000 float sum 0 100.0 80.00 80.00 0 100.0 80.00 80.00 0\n", "reduce");
    assert_op(START "8000000 4000000 half none 0 100.0 80.00 80.00 0 100.0 80.00 80.00 0\n", "broadcast");
    assert_op(START "8000000 500000 float sum -1 100.0 80.00 60.00 0 100.0 80.00 60.00 0\n", "reduce_scatter");
    assert_op(START "8000000 500000 float none -1 100.0 80.00 60.00 0 100.0 80.00 60.00 0\n", "all_gather");
    assert_op(START "8000000 500000 float none -1 100.0 80.00 60.00 0 100.0 80.00 60.00 N/A\n", "alltoall");

    static const char unchecked[] = START "8000000 500000 float none -1 100.0 80.00 60.00 N/A 100.0 80.00 60.00 N/A\n";
    assert_refused(unchecked, "", "does not say which collective ran");
    assert_refused(unchecked, ":op=all_reduce", "not that of all_reduce on 4 ranks");
    owned(measurements) found = reading(unchecked, ":op=all_to_all", 1);
    assert_row(found, 0, "alltoall", 8e6, 100);
}

#define GATHER_ROW "8000000 500000 float none 0 100.0 80.00 60.00 0 100.0 80.00 60.00 0\n"

static void gather_and_scatter_are_told_apart_only_by_name(void **state G_GNUC_UNUSED)
{
    assert_op("# Collective test starting: gather_perf\n" START GATHER_ROW, "gather");
    assert_op("# Collective test starting: scatter_perf\n" START GATHER_ROW, "scatter");
    owned(measurements) unnamed = reading(START GATHER_ROW, "", 0);
    assert_noted(unnamed, "add op=gather or op=scatter");
    owned(measurements) named = reading(HEADER GATHER_ROW, ":op=scatter,nodes=2", 1);
    assert_row(named, 0, "scatter", 8e6, 100);
    assert_int_equal(row_at(named, 0)->ranks_per_node, 2);
    assert_refused(OPTIONS RANK(0, a, 0) RANK(1, a, 1) HEADER GATHER_ROW, ":op=gather",
                   "not that of gather on 2 ranks");
}

static void older_and_newer_layouts_are_read(void **state G_GNUC_UNUSED)
{
    assert_op(OPTIONS RANKS "# size count type time algbw busbw error time algbw busbw error\n"
                            "8000000 500000 float 100.0 80.00 60.00 1e-07 100.0 80.00 60.00 1e-07\n",
              "all_gather");
    assert_op(OPTIONS RANKS "# size count type redop time algbw busbw error time algbw busbw error\n"
                            "8000000 500000 float 100.0 80.00 60.00 N/A 100.0 80.00 60.00 N/A\n",
              "alltoall");
    assert_op(
        "nThread 1 nGpus 2\n#   Rank  0 on a device  0 [0x01] Acme G1\n#   Rank  1 on a device  1 [0x02] Acme G1\n"
        "# bytes N type op time algbw busbw res time algbw busbw res\n"
        "8000000 2000000 float sum 0.100 80.00 80.00 0e+00 0.100 80.00 80.00 0e+00\n",
        "all_reduce");
    owned(measurements) found = reading(OPTIONS RANKS "# size count type redop root time algbw busbw #wrong i_min "
                                                      "i_max i_p99 i_cv% time algbw busbw #wrong i_min i_max "
                                                      "i_p99 i_cv% timestamp\n"
                                                      "8000000 2000000 float sum -1 100.0 80.00 120.00 0 90 110 109 "
                                                      "3.00 50.0 160.00 240.00 0 40 60 59 9.00 2026-01-02 03:04:05\n",
                                        "", 1);
    assert_close(row_at(found, 0)->spread, 0.03, EXACT);
}

static void labels_and_messages_do_not_break_a_row(void **state G_GNUC_UNUSED)
{
    assert_op("0: " OPTIONS
              "[1,0]<stdout>:" RANK(0, a, 0) "#  Rank  1 Group  0 Pid 77 on [1,0]<stdout>:a device  1 [0x1b] G\n"
                                             "[0] " RANK(2, 7b, 0) RANK(3, 7b, 1) HEADER
              "8000000 2000000 float sum -17b:12:13 [0] NCCL INFO Channel 00/0 : 3[1] -> 0[0] via NET\n"
              "a:10:11 [1] NCCL INFO Connected all rings\n"
              "  100.0 80.00 120.00 0 50.0 160.00 240.00 0\n",
              "all_reduce");
}

static void each_test_of_a_log_has_its_own_setting(void **state G_GNUC_UNUSED)
{
    owned(measurements) found =
        reading("+ mpirun -x NCCL_PROTO=LL128 all_reduce_perf\n" OPTIONS RANKS
                "a:1:2 [0] NCCL INFO NCCL_ALGO set by environment to Ring\n" HEADER ALL_REDUCE_ROW OPTIONS RANK(0, a, 0)
                    RANK(1, a, 1) HEADER "8000000 2000000 float sum -1 200.0 40.00 40.00 0 200.0 40.00 40.00 0\n",
                "", 2);
    assert_string_equal(row_at(found, 0)->collective.algorithm, "ring");
    assert_string_equal(row_at(found, 0)->collective.protocol, "ll128");
    assert_row(found, 1, "all_reduce", 8e6, 200);
    assert_true(row_at(found, 1)->nodes == 1 && !row_at(found, 1)->collective.algorithm);
    assert_noted(found, "for some tests only");
}

static void rows_that_cannot_be_trusted_are_left_out(void **state G_GNUC_UNUSED)
{
    owned(measurements) found =
        reading(START "0 0 float sum -1 0.5 0.00 0.00 0 0.5 0.00 0.00 0\n"
                      "4000000 1000000 float sum -1 100.0 40.00 60.00 12 100.0 40.00 60.00 0\n"
                      "6000000 1500000 float sum -1 1000.0 60.00 90.00 0 100.0 60.00 90.00 0\n" ALL_REDUCE_ROW,
                "", 1);
    assert_noted(found, "the size is 0");
    assert_noted(found, "(line 8): the test found wrong results");
    assert_noted(found, "(line 9): cut short");
    owned(measurements) uneven =
        reading(OPTIONS RANK(0, a, 0) RANK(1, a, 1) RANK(2, a, 2) RANK(3, b, 0) HEADER ALL_REDUCE_ROW, "", 0);
    assert_noted(uneven, "different numbers of ranks");
    owned(measurements) cube = reading("# Collective test starting: hypercube_perf\n" START ALL_REDUCE_ROW, "", 0);
    assert_noted(cube, "not simulated");
}

static void an_incomplete_list_of_ranks_is_not_taken_for_the_whole(void **state G_GNUC_UNUSED)
{
    static const char elided[] = OPTIONS RANK(0, a, 0) "...\n" RANK(3, b, 1) HEADER ALL_REDUCE_ROW;
    assert_refused(elided, "", ".txt:nodes=2");
    assert_refused(elided, ":nodes=2,ranks=8", "ranks=8 contradicts the file, which says 4");
    owned(measurements) found = reading(elided, ":nodes=2", 1);
    assert_int_equal(row_at(found, 0)->ranks_per_node, 2);
    assert_refused(OPTIONS RANK(0, a, 0) RANK(1, a, 1) HEADER ALL_REDUCE_ROW, "", "not that of all_reduce on 2 ranks");
    assert_refused(OPTIONS RANK(0, a, 0) RANK(1, a, 1) RANK(2, a, 0) RANK(3, a, 1) HEADER ALL_REDUCE_ROW, "",
                   "how many nodes");
}

static void json_lists_each_process_once_and_keeps_its_environment_to_itself(void **state G_GNUC_UNUSED)
{
    g_autofree char *text = g_strdelimit(
        g_strdup("{'version':1,'args':['./build/all_reduce_perf','-g','2'],'env':['TOKEN=secret','NCCL_ALGO=Tree'],"
                 "'nccl_version':22807,'config':{'nthreads':1,'ngpus':2,'aggregated_iterations':1,'devices':["
                 "{'rank':0,'group':0,'hostname':'a','device':0,'device_hex':'1b','device_info':'Acme G1'},"
                 "{'rank':2,'group':0,'hostname':'b','device':0,'device_hex':'1b','device_info':'Acme G1'}]},"
                 "'results':[{'size':8000000,'count':2000000,'type':'float','redop':'sum','root':'    -1',"
                 "'out_of_place':{'time':100.0,'alg_bw':80.0,'bus_bw':120.0,'nwrong':0.0},"
                 "'in_place':{'time':50.0,'alg_bw':160.0,'bus_bw':240.0,'nwrong':0.0}}]}"),
        "'", '"');
    owned(measurements) found = reading(text, "", 1);
    assert_row(found, 0, "all_reduce", 8e6, 100);
    assert_true(row_at(found, 0)->nodes == 2 && row_at(found, 0)->ranks_per_node == 2);
    assert_string_equal(row_at(found, 0)->collective.algorithm, "tree");
    assert_observed(found, "nccl_version", "2.28.7");
    assert_int_equal(found->observations->len + found->notes->len, 2);
}

static void a_log_that_lost_its_hashes_is_the_same_log(void **state G_GNUC_UNUSED)
{
    assert_op("Collective test starting: all_reduce_perf\n nThread 1 nGpus 2\n"
              "  Rank 0 Group 0 Pid 7 on a device 0 [0x1] G\n  Rank 1 Group 0 Pid 7 on a device 1 [0x2] G\n"
              " size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
              "8000000 2000000 float sum -1 100.0 80.00 80.00 0 100.0 80.00 80.00 0\n",
              "all_reduce");
}

static void assert_ranks(const char *text, const char *facts, int nodes, int ranks_per_node)
{
    owned(measurements) found = reading(text, facts, 1);
    assert_int_equal(row_at(found, 0)->nodes, nodes);
    assert_int_equal(row_at(found, 0)->ranks_per_node, ranks_per_node);
}

static void a_bare_table_shows_its_ranks(void **state G_GNUC_UNUSED)
{
    assert_refused(HEADER ALL_REDUCE_ROW, "", ".txt:ranks=4,nodes=1");
    assert_ranks(HEADER ALL_REDUCE_ROW, ":nodes=2", 2, 2);
    assert_ranks(HEADER "8000000 62500 float none -1 100.0 80.00 77.50 0 100.0 80.00 77.50 0\n", ":ranks_per_node=8", 4,
                 8);
    assert_ranks(HEADER "8000000 2000000 float sum -1 50.0 160.00 160.00 0 50.0 160.00 160.00 0\n", "", 1, 2);

    /* On 512 ranks the factor is 1.99609, and so few digits fit its neighbours too. */
    static const char large[] = HEADER "8000000 2000000 float sum -1 100.0 80.00 159.69 0 100.0 80.00 159.69 0\n";
    assert_refused(large, "", "columns show about");
    assert_refused(large, ":nodes=64", "how many ranks");
    assert_ranks(large, ":ranks=512,nodes=64", 64, 8);
}

static void iterations_and_graphs_are_those_of_the_header(void **state G_GNUC_UNUSED)
{
    owned(measurements) found = reading(
        "# nThread 1 nGpus 2 warmup iters: 5 iters: 100 agg iters: 1 graph: 3\n" RANKS HEADER ALL_REDUCE_ROW, "", 1);
    assert_true(row_at(found, 0)->collective.iterations == 100 && row_at(found, 0)->collective.from_graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_log_gives_the_out_of_place_time_and_where_it_ran),
        cmocka_unit_test(the_columns_tell_an_unnamed_operation),
        cmocka_unit_test(gather_and_scatter_are_told_apart_only_by_name),
        cmocka_unit_test(older_and_newer_layouts_are_read),
        cmocka_unit_test(labels_and_messages_do_not_break_a_row),
        cmocka_unit_test(each_test_of_a_log_has_its_own_setting),
        cmocka_unit_test(rows_that_cannot_be_trusted_are_left_out),
        cmocka_unit_test(an_incomplete_list_of_ranks_is_not_taken_for_the_whole),
        cmocka_unit_test(json_lists_each_process_once_and_keeps_its_environment_to_itself),
        cmocka_unit_test(a_log_that_lost_its_hashes_is_the_same_log),
        cmocka_unit_test(a_bare_table_shows_its_ranks),
        cmocka_unit_test(iterations_and_graphs_are_those_of_the_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
