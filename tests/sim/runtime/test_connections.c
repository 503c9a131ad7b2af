/* Which messages wait for each other at their sender. */
#include "tests/support/runs.h"

/* Rank 0 sends a gigabyte to rank 4 and, once that is under way, a byte to `second`, which reports when that came. */
#define BEHIND_A_GIGABYTE(second)                                                                                \
    EACH_RANK("local host = { buffer = 'host' } "                                                                \
              "if rank.id == 0 then local first = rank:isend(4, 1e9, host) rank:compute(5e-4) rank:wait(first, " \
              "rank:isend(" #second ", 1, { buffer = 'host', tag = 1 })) end "                                   \
              "local large = rank.id == 4 and rank:irecv(0, host) "                                              \
              "if rank.id == " #second " then rank:compute(1e-3) rank:recv(0, { buffer = 'host', tag = 1 }) "    \
              "rank:sample('arrival', rank:now()) end if large then rank:wait(large) end")

static void ranks_of_one_socket_have_their_own_connections(void **state G_GNUC_UNUSED)
{
    owned(result) result =
        run_of(BEHIND_A_GIGABYTE(5), "platform=generic gpus_per_node=0 ranks_per_node=4 backend=fluid");
    assert_close(metric_of(result, "arrival"), 1e-3, 0.01);
}

static void messages_to_one_rank_keep_their_order(void **state G_GNUC_UNUSED)
{
    owned(result) result =
        run_of(BEHIND_A_GIGABYTE(4), "platform=generic gpus_per_node=0 ranks_per_node=4 backend=fluid");
    assert_close(metric_of(result, "arrival"), result->seconds, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_of_one_socket_have_their_own_connections),
        cmocka_unit_test(messages_to_one_rank_keep_their_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
