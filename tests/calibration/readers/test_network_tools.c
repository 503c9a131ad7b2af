#include "tests/calibration/readers/reading.h"

#define IN_GBITS " #bytes #iterations BW peak[Gb/sec] BW average[Gb/sec] MsgRate[Mpps]\n"
#define IN_MBYTES " #bytes #iterations BW peak[MB/sec] BW average[MB/sec] MsgRate[Mpps]\n"
#define LATENCIES " #bytes #iterations t_min[usec] t_max[usec] t_typical[usec] t_avg[usec] t_stdev[usec]\n"
#define GBITS_ROW " 1000000 5000 210.00 200.00 0.025000\n"

static void perftest_rates_become_the_time_of_a_message(void **state G_GNUC_UNUSED)
{
    static const char text[] =
        " RDMA_Write BW Test\n Number of qps : 2\n TX depth : 64\n Link type : Ethernet\n" IN_GBITS
        " 2 5000 0.07 0.06 4.000000\n" GBITS_ROW " Send Bidirectional BW Test\n" IN_MBYTES
        " 1048576 1000 0.00 20000.00 0.020000\n";
    owned(measurements) found = reading(text, "", 3);
    assert_row(found, 0, "stream", 2, 0.25);
    assert_row(found, 1, "stream", 1e6, 40);
    const struct measurement *write = row_at(found, 1), *send = row_at(found, 2);
    assert_true(write->count == 128 && write->message.verb == VERB_PUT && write->message.bare_verbs);
    assert_true(write->message.source == HOST_MEMORY && !write->both_ways && !write->message.acknowledged);
    assert_row(found, 2, "stream", MiB, 100);
    assert_true(send->both_ways && send->message.verb == VERB_SEND);
    assert_observed(found, "link_type", "roce");
    assert_safe_to_cut(text, "");
}

static void perftest_latency_is_the_median_and_a_read_is_not_halved(void **state G_GNUC_UNUSED)
{
    static const char text[] =
        "Picking device No. 3\n[pid = 1, dev = 3] device name = [Acme G1]\n RDMA_Read Latency Test\n" LATENCIES
        " 2 1000 5.00 9.00 5.50 5.75 0.10\ndeallocating GPU buffer 7f00\n"
        " Send Latency Test\n #bytes #iterations t_avg[usec] tps average\n 2 90000 1.25 400000.00\n";
    owned(measurements) found = reading(text, "", 2);
    assert_row(found, 0, "pingpong", 2, 5.5);
    const struct measurement *get = row_at(found, 0);
    assert_true(get->message.verb == VERB_GET && get->gpu == 3 && get->message.path == DIRECT);
    assert_true(get->message.source == GPU_MEMORY && get->message.destination == GPU_MEMORY);
    assert_row(found, 1, "pingpong", 2, 1.25);
    assert_int_equal(row_at(found, 1)->message.source, HOST_MEMORY);
    assert_observed(found, "gpu", "Acme G1");
    assert_safe_to_cut(text, "");
}

static void reads_in_flight_are_limited_by_the_nic(void **state G_GNUC_UNUSED)
{
    owned(measurements) found =
        reading(" RDMA_Read BW Test\n TX depth : 128\n Outstand reads : 16\n" IN_GBITS GBITS_ROW, "", 1);
    assert_int_equal(row_at(found, 0)->count, 16);
}

static void a_bare_perftest_table_needs_its_verb(void **state G_GNUC_UNUSED)
{
    assert_refused(IN_GBITS GBITS_ROW, "", ".txt:verb=write");
    assert_refused(" Send BW Test\n" IN_GBITS GBITS_ROW, ":verb=read", "contradicts the file, which says send");
    owned(measurements) found =
        reading(IN_GBITS GBITS_ROW, ":verb=read,buffer=gpu,remote_buffer=host,window=4,nic=2,gpu=1", 1);
    const struct measurement *row = row_at(found, 0);
    assert_true(row->message.verb == VERB_GET && row->count == 4 && row->message.nic == 2 && row->gpu == 1);
    assert_true(row->message.source == GPU_MEMORY && row->message.destination == HOST_MEMORY);
}

static void a_loopback_is_noticed(void **state G_GNUC_UNUSED)
{
#define LOOPBACK " local address: LID 0x07 QPN 0x01\n remote address: LID 0x07 QPN 0x02\n"
    owned(measurements) rate = reading(" Send BW Test\n" LOOPBACK IN_GBITS IN_GBITS GBITS_ROW "---\n" GBITS_ROW, "", 1);
    assert_noted(rate, "one port");
    owned(measurements) latency =
        reading(" Send Latency Test\n" LOOPBACK LATENCIES " 2 1000 1.00 2.00 1.50 1.50 0.10\n", "", 0);
    assert_noted(latency, "no message crossed");
}

static void osu_rates_are_per_pair_and_per_way(void **state G_GNUC_UNUSED)
{
    static const char text[] =
        "# OSU MPI Bandwidth Test v7.2\n# Size Bandwidth (MB/s)\n# Datatype: MPI_CHAR.\n1 0.10\n1000 500.00\n"
        "# OSU MPI Bi-Directional Bandwidth Test v7.2\n# Size Bandwidth (MB/s)\n1000 500.00\n"
        "# OSU MPI Multiple Bandwidth / Message Rate Test v7.2\n# [ pairs: 4 ] [ window size: 32 ]\n"
        "# Size MB/s Messages/s\n1000 500.00 500000.00\n";
    owned(measurements) found = reading(text, "", 4);
    assert_close(row_at(found, 0)->spread, 0.05, EXACT);
    assert_row(found, 1, "stream", 1000, 2);
    const struct measurement *one_way = row_at(found, 1);
    assert_true(one_way->count == 64 && one_way->message.acknowledged && one_way->message.source == HOST_MEMORY);
    assert_row(found, 2, "stream", 1000, 4);
    assert_true(row_at(found, 2)->both_ways);
    assert_row(found, 3, "stream", 1000, 8);
    assert_true(row_at(found, 3)->count == 32 && row_at(found, 3)->ranks_per_node == 4);
    assert_safe_to_cut(text, "");
}

static void osus_gather_and_scatter_print_one_ranks_block(void **state G_GNUC_UNUSED)
{
    owned(measurements) found = reading("# OSU MPI Gather Latency Test v5.8\n# Size Avg Latency(us)\n100 30.00\n"
                                        "# OSU MPI Scatter Latency Test v5.8\n# Size Avg Latency(us)\n200 40.00\n",
                                        ":nodes=4,ranks_per_node=8", 2);
    assert_row(found, 0, "gather", 3200, 30);
    assert_row(found, 1, "scatter", 6400, 40);
}

static void the_ranks_of_an_osu_job_are_those_of_its_collectives(void **state G_GNUC_UNUSED)
{
    owned(measurements) found = reading("# OSU MPI-CUDA Latency Test v5.8\n# Send Buffer on DEVICE (D) and Receive "
                                        "Buffer on HOST (H)\n# Size Latency (us)\n"
                                        "0 1.00\n8 12.00\n[17.5] [n1:2:0] a warning\n"
                                        "# OSU MPI-CUDA Bandwidth Test v5.8\n# Size Bandwidth (MB/s)\n1000 500.00\n"
                                        "# OSU MPI-CUDA Allgather Latency Test v5.8\n# Size Avg Latency(us) Min Max "
                                        "Iterations\n100 30.00 20.00 40.00 1000\n"
                                        "# OSU MPI Barrier Latency Test v5.8\n# Avg Latency(us)\n  3.50\n"
                                        "# OSU MPI_Put Latency Test v5.8\n# Size Latency (us)\n8 2.00\n",
                                        ":nodes=4,ranks_per_node=8", 4);
    assert_row(found, 0, "pingpong", 8, 12);
    assert_true(row_at(found, 0)->message.source == GPU_MEMORY && row_at(found, 0)->message.destination == HOST_MEMORY);
    assert_true(row_at(found, 1)->nodes == 2 && row_at(found, 1)->ranks_per_node == 1);
    assert_row(found, 2, "all_gather", 3200, 30);
    assert_true(row_at(found, 2)->collective.by_mpi && row_at(found, 2)->message.source == GPU_MEMORY);
    assert_row(found, 3, "barrier", 0, 3.5);
    assert_noted(found, "an empty message");
    assert_noted(found, "MPI_Put Latency test is not simulated");
}

static void the_tables_of_each_way_repeat_the_one_of_both(void **state G_GNUC_UNUSED)
{
    owned(measurements) found = reading(
        " RDMA_Write Bidirectional BW Test\n" IN_GBITS GBITS_ROW " Local results:\n" IN_GBITS
        " 1000000 5000 0.00 120.00 0.015000\n Remote results:\n" IN_GBITS
        " 1000000 5000 0.00 80.00 0.010000\n RDMA_Read BW Test\n" IN_GBITS " 1000000 5000 0.00 100.00 0.012500\n",
        "", 2);
    assert_row(found, 0, "stream", 1e6, 80);
    assert_row(found, 1, "stream", 1e6, 80);
    assert_true(row_at(found, 0)->both_ways && !row_at(found, 1)->both_ways);
}

#define CUDA_BUFFER(type) "initializing CUDA\nallocated GPU buffer of a 64 address at 0x10 for type CUDA_MEM_" type "\n"
#define WRITE_TEST " RDMA_Write BW Test\n" IN_GBITS GBITS_ROW

static void perftest_buffers_lie_where_their_type_says(void **state G_GNUC_UNUSED)
{
    owned(measurements) on_host = reading(CUDA_BUFFER("MALLOC") WRITE_TEST, "", 1);
    assert_true(row_at(on_host, 0)->message.source == HOST_MEMORY &&
                row_at(on_host, 0)->message.destination == HOST_MEMORY);
    assert_int_equal(on_host->notes->len, 0);
    owned(measurements) on_gpu = reading(CUDA_BUFFER("DEVICE") WRITE_TEST, "", 1);
    assert_int_equal(row_at(on_gpu, 0)->message.source, GPU_MEMORY);
    owned(measurements) by_banner = reading(" RDMA_Write BW Test\n Use ROCm memory : ON\n" IN_GBITS GBITS_ROW, "", 1);
    assert_int_equal(row_at(by_banner, 0)->message.source, GPU_MEMORY);
}

static void tests_of_what_is_not_simulated_are_left_out(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {CUDA_BUFFER("MANAGED") WRITE_TEST, "managed memory"},
        {"Allocated 64 bytes of device memory\n" WRITE_TEST, "the NIC's own memory"},
        {" Send BW Multicast Test\n" IN_GBITS GBITS_ROW, "multicast"},
        {" Send BW Test\n Connection type : RawEth\n" IN_GBITS GBITS_ROW, "raw Ethernet"},
        {" Send Latency Test\n Test with events. Using a_comp0\n" LATENCIES " 2 1000 5.00 9.00 5.50 5.75 0.10\n", "-e"},
        {"# OSU MPI-MANAGED Latency Test v7.0\n# Size Latency (us)\n8 20.00\n", "managed memory"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        owned(measurements) found = reading(cases[i][0], "", 0);
        assert_noted(found, cases[i][1]);
    }
}

static void only_osus_multiple_bandwidth_test_hides_its_memory(void **state G_GNUC_UNUSED)
{
    static const char pairs[] =
        "# OSU MPI Multiple Bandwidth / Message Rate Test v7.0\n# [ pairs: 2 ] [ window size: 64 ]\n"
        "# Size MB/s Messages/s\n1000000 20000.00 20000.00\n";
    owned(measurements) unsaid = reading(pairs, "", 1);
    owned(measurements) said = reading(pairs, ":buffer=gpu", 1);
    assert_true(row_at(unsaid, 0)->message.source == HOST_MEMORY && row_at(said, 0)->message.destination == GPU_MEMORY);
    assert_noted(unsaid, "add buffer=gpu");
    static const char without_hashes[] = "OSU\u00a0MPI Latency Test v7.0\nSize Latency (us)\n8 2.00\n";
    assert_refused(without_hashes, ":buffer=gpu", "contradicts the file");
    owned(measurements) latency = reading(without_hashes, "", 1);
    assert_row(latency, 0, "pingpong", 8, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(perftest_rates_become_the_time_of_a_message),
        cmocka_unit_test(perftest_latency_is_the_median_and_a_read_is_not_halved),
        cmocka_unit_test(reads_in_flight_are_limited_by_the_nic),
        cmocka_unit_test(a_bare_perftest_table_needs_its_verb),
        cmocka_unit_test(a_loopback_is_noticed),
        cmocka_unit_test(osu_rates_are_per_pair_and_per_way),
        cmocka_unit_test(osus_gather_and_scatter_print_one_ranks_block),
        cmocka_unit_test(the_ranks_of_an_osu_job_are_those_of_its_collectives),
        cmocka_unit_test(the_tables_of_each_way_repeat_the_one_of_both),
        cmocka_unit_test(perftest_buffers_lie_where_their_type_says),
        cmocka_unit_test(tests_of_what_is_not_simulated_are_left_out),
        cmocka_unit_test(only_osus_multiple_bandwidth_test_hides_its_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
