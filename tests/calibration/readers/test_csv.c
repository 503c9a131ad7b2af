#include "tests/calibration/readers/reading.h"

#define HEADER "op,nodes,gpus_per_node,bytes,time_us\n"

static void columns_come_in_any_order_and_unknown_ones_are_ignored(void **state G_GNUC_UNUSED)
{
    owned(measurements) found =
        reading("time_ms,count,bytes,op,gpu,ranks_per_node,nodes,algorithm,protocol,spread_pct\n"
                "1.5,256,1024,AllReduce,H100,4,2,Ring,LL128,2.5\n"
                "2,1,64KiB,all_to_all,H100,8,3,auto,,\n"
                "0.02,,,barrier,H100,8,3\n"
                "3,,4096,Scatter,H100,8,3\n",
                "", 4);
    assert_row(found, 0, "all_reduce", 1024, 1500);
    const struct measurement *row = row_at(found, 0);
    assert_true(row->nodes == 2 && row->ranks_per_node == 4 && row->count == 1 && row->line == 2);
    assert_string_equal(row->collective.algorithm, "ring");
    assert_string_equal(row->collective.protocol, "ll128");
    assert_close(row->spread, 0.025, EXACT);
    assert_row(found, 1, "alltoall", 65536, 2000);
    assert_null(row_at(found, 1)->collective.algorithm);
    assert_row(found, 2, "barrier", 0, 20);
    assert_row(found, 3, "scatter", 4096, 3000);
}

static void a_table_can_state_how_its_harness_ran(void **state G_GNUC_UNUSED)
{
    owned(measurements) found = reading("op,nodes,gpus_per_node,bytes,time_us,gpus_per_process,iterations\n"
                                        "broadcast,1,8,1024,30,8,20\n"
                                        "broadcast,1,8,2048,30\n",
                                        "", 2);
    assert_true(row_at(found, 0)->collective.gpus_per_process == 8 && row_at(found, 0)->collective.iterations == 20);
    assert_true(row_at(found, 1)->collective.gpus_per_process == 0 && row_at(found, 1)->collective.iterations == 0);
}

static void every_way_of_saving_a_table_gives_the_same_rows(void **state G_GNUC_UNUSED)
{
    static const char *const forms[] = {
        HEADER "reduce,2,4,1048576,1234.5\nreduce,2,4,2048,12.125\n",
        "\xef\xbb\xbfOp;Nodes;GPUs per node;Bytes;Time "
        "(\u00b5s)\r\nReduce;2;4;1048576;1234,5\r\nREDUCE;2;4;2048;12,125\r\n",
        "sep=;\nRuns of May, by "
        "op;;;;\n;;;;\nop;nodes;gpus_per_node;bytes;time_us\nreduce;2;4;1.048.576;1.234,5\n;;;;\n"
        "reduce;2;4;2.048;12,125",
        "op\tnodes\tgpus_per_node\tbytes\ttime_us\rreduce\t2\t4\t1\u202f048\u202f576\t1 "
        "234,5\rreduce\t2\t4\t2'048\t12,125\r",
        HEADER "reduce,2.0,4,\"1,048,576\",\"1,234.5\"\n# again\n" HEADER " reduce , 2 , 4 ,\"2,048\",1.2125E+01,,\n",
        HEADER "reduce,2,4,1048576,\"1234,5\"\nreduce,2,4,2048,\"12,125\"\nreduce,2,4,8,N/A\nTotal,,,,1246\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        owned(measurements) found = reading(forms[i], "", 2);
        assert_row(found, 0, "reduce", 1048576, 1234.5);
        assert_row(found, 1, "reduce", 2048, 12.125);
        assert_true(row_at(found, 1)->nodes == 2 && row_at(found, 1)->ranks_per_node == 4);
    }
}

static void a_mark_that_nothing_explains_is_not_guessed(void **state G_GNUC_UNUSED)
{
    assert_refused(HEADER "reduce,2,4,64,\"1,234\"\n", "", ":2: time_us '1,234' is ambiguous");
    assert_refused("op;nodes;gpus_per_node;bytes;time_us\nreduce;2;4;64;1.234\n", "", "write 1234 or 1.2340");
    assert_refused(HEADER "reduce,2,4,64,12,5\n", "", ":2: this row has 6 cells and the header 5");
}

static void a_pingpong_is_what_the_scenario_runs(void **state G_GNUC_UNUSED)
{
    owned(measurements) found = reading("op,nodes,gpus_per_node,bytes,time_us,buffer,transfer,via,peer,window\n"
                                        "pingpong,2,8,32,7\n"
                                        "stream,2,1,32,1\n"
                                        "stream,8,1,32,1,Host,staged,torus,3,16\n",
                                        "", 3);
    const struct measurement *plain = row_at(found, 0), *full = row_at(found, 2);
    assert_true(plain->experiment == EXPERIMENT_PINGPONG && plain->ranks_per_node == 1 && plain->count == 1);
    assert_true(plain->message.verb == VERB_SEND && plain->message.path == DEFAULT_PATH && !plain->message.bare_verbs);
    assert_true(plain->message.source == GPU_MEMORY && plain->message.destination == GPU_MEMORY);
    assert_true(plain->message.peer == 1 && plain->message.nic == -1 && !plain->message.via);
    assert_int_equal(row_at(found, 1)->count, 64);
    assert_true(full->count == 16 && full->nodes == 8 && full->message.peer == 3 && full->message.path == STAGED);
    assert_true(full->message.source == HOST_MEMORY && full->message.destination == HOST_MEMORY);
    assert_string_equal(full->message.via, "torus");
}

static void copies_are_known_by_name(void **state G_GNUC_UNUSED)
{
    owned(measurements) found =
        reading("op,bytes,time_us\nd2h_pageable,8,3\nbidir_pinned,8,4\ntwo_h2d_pinned,8,5\n", "", 3);
    assert_true(row_at(found, 0)->copy.direction == DEVICE_TO_HOST && row_at(found, 0)->copy.pageable);
    assert_true(row_at(found, 1)->both_ways && row_at(found, 1)->copy.streams == 1);
    assert_true(!row_at(found, 2)->both_ways && row_at(found, 2)->copy.streams == 2);
}

static void one_table_holds_overlaps_bursts_and_products(void **state G_GNUC_UNUSED)
{
    owned(measurements) found = reading("op,bytes,count,chunks,kernel_us,m,n,k,precision,time_us\n"
                                        "overlap,1000,,4,500,,,,,900\n"
                                        "empty_kernels,,10,,,,,,,40\n"
                                        "d2h_burst,512,100,,,,,,,300\n"
                                        "gemm,,,,,2,3,4,FP32,20\n",
                                        "", 4);
    assert_row(found, 0, "overlap", 1000, 900);
    assert_int_equal(row_at(found, 0)->count, 4);
    assert_close(row_at(found, 0)->kernel.seconds, 500e-6, EXACT);
    assert_row(found, 1, "empty_kernels", 0, 4);
    assert_row(found, 2, "d2h_burst", 512, 3);
    assert_int_equal(row_at(found, 2)->count, 100);
    assert_row(found, 3, "gemm", (8 + 12 + 6) * 4, 20);
    assert_close(row_at(found, 3)->kernel.flops, 48, 0);
}

static void a_table_without_ops_is_known_by_its_columns(void **state G_GNUC_UNUSED)
{
    owned(measurements) gemm = reading("m,n,k,time_us\n8,8,8,5\n", "", 1);
    assert_int_equal(row_at(gemm, 0)->kernel.precision, BF16);
    owned(measurements) triad = reading("bytes_per_array,time_us\n100,5\n", "", 1);
    assert_row(triad, 0, "triad", 300, 5);
    assert_refused("bytes,time_us\n100,5\n", "", ".txt:op=all_reduce");
    owned(measurements) named = reading("bytes,time_us\n100,5\n", ":op=broadcast:nodes=3:gpus_per_node=2", 1);
    assert_row(named, 0, "broadcast", 100, 5);
}

static void faults_name_their_line_and_cause(void **state G_GNUC_UNUSED)
{
    assert_refused(HEADER "\nall_reduse,2,4,8,1\n", "", ":3: unknown op 'all_reduse'; did you mean 'all_reduce'?");
    assert_refused(HEADER "reduce,2,4,8,-1\n", "", ":2: time_us '-1' is not a number");
    assert_refused(HEADER "reduce,2,4,8,nan\n", "", "not a number");
    assert_refused(HEADER "reduce,2,4,8,0\n", "", "time_us is 0");
    assert_refused(HEADER "reduce,0,4,8,1\n", "", "nodes: 0 is not between");
    assert_refused(HEADER "reduce,2.5,4,8,1\n", "", "not a whole number");
    assert_refused(HEADER "reduce,,4,8,1\n", "", "the column nodes");
    assert_refused(HEADER "reduce,2,4,,1\n", "", "the column bytes");
    assert_refused(HEADER "reduce,2,4,8,\"1\nreduce,2,4,8,1\n", "", ":2: a quote is opened");
    assert_refused(HEADER "#REF!,2,4,8,1\n", "", "unknown op");
    assert_refused(HEADER, "", "no rows below the header");
    assert_refused("op,bytes,time\nd2d,8,1\n", "", "no time column");
    assert_refused("op,bytes,time_us,Time_US\nd2d,8,1,2\n", "", "two columns are named time_us");
}

static void rows_that_measure_nothing_are_left_out_with_a_note(void **state G_GNUC_UNUSED)
{
    owned(measurements) found =
        reading(HEADER "reduce,2,4,0,1\nreduce,1,1,8,1\nreduce,2,4,8,\nreduce,2,4,8,1\n", "", 1);
    assert_noted(found, "left out 1 row (line 2): the size is 0");
    assert_noted(found, "one rank");
    assert_noted(found, "no time");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_come_in_any_order_and_unknown_ones_are_ignored),
        cmocka_unit_test(a_table_can_state_how_its_harness_ran),
        cmocka_unit_test(every_way_of_saving_a_table_gives_the_same_rows),
        cmocka_unit_test(a_mark_that_nothing_explains_is_not_guessed),
        cmocka_unit_test(a_pingpong_is_what_the_scenario_runs),
        cmocka_unit_test(copies_are_known_by_name),
        cmocka_unit_test(one_table_holds_overlaps_bursts_and_products),
        cmocka_unit_test(a_table_without_ops_is_known_by_its_columns),
        cmocka_unit_test(faults_name_their_line_and_cause),
        cmocka_unit_test(rows_that_measure_nothing_are_left_out_with_a_note),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
