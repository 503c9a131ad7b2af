/* A receiver's buffers for eager sends, and the sender that they hold back. */
#include "tests/support/runs.h"

/* On `ideal`, a message of 1000 bytes holds the wire for 1 us and arrives 1 us later. */
#define EAGER "bandwidth=1GB/s ideal-nic.eager_limit=1GiB"
#define FOUR EAGER " ideal-nic.eager_buffers=4"

/* Rank 0 reports when its sends have ended. */
#define SENDS(count) "for i = 1, " count " do rank:send(1, 1000, { value = i }) end rank:count('sent', rank:now()) "
#define PAIR(sender, receiver) EACH_RANK("if rank.id == 0 then " sender " elseif rank.id == 1 then " receiver " end")
#define LATE(count) "rank:sleep(1) for i = 1, " count " do assert(select(3, rank:recv(0)) == i) rank:sleep(1e-3) end"

static double sent_at(const char *scenario, const char *words)
{
    owned(result) result = run_of(scenario, words);
    return metric_of(result, "sent");
}

/* Send n leaves when receive n - 4 is posted. */
static void a_sender_keeps_only_its_buffers_ahead(void **state G_GNUC_UNUSED)
{
    assert_close(sent_at(PAIR(SENDS("4"), LATE("4")), FOUR), 4e-6, 1e-9);
    assert_close(sent_at(PAIR(SENDS("5"), LATE("5")), FOUR), 1 + 1e-6, 1e-9);
    assert_close(sent_at(PAIR(SENDS("100"), LATE("100")), FOUR), 1 + 95e-3 + 1e-6, 1e-9);
    assert_close(sent_at(PAIR(SENDS("100"), LATE("100")), EAGER), 100e-6, 1e-9);
}

static void the_buffers_serve_again_once_they_are_empty(void **state G_GNUC_UNUSED)
{
    assert_close(sent_at(PAIR("for i = 1, 9 do rank:send(1, 1000, { value = i }) end rank:sleep_until(1.5) " SENDS("6"),
                              LATE("9") " rank:sleep_until(1) " LATE("6")),
                         FOUR),
                 2 + 9e-3 + 1e-3 + 1e-6, 1e-9);
}

static void each_sender_has_buffers_of_its_own(void **state G_GNUC_UNUSED)
{
    static const char scenario[] = EACH_RANK("if rank.id == 1 then rank:sleep(1) for i = 1, 12 do rank:recv('any') end "
                                             "else rank:sleep(rank.id * 1e-3) " SENDS("4") " end");
    assert_close(sent_at(scenario, FOUR " nodes=4"), (0 + 2 + 3) * 1e-3 + 3 * 4e-6, 1e-9);
}

/* A search past 32 sends gives the mailbox an index, before the buffers are full. */
static void sends_are_counted_after_a_search_by_tag(void **state G_GNUC_UNUSED)
{
    static const char scenario[] =
        PAIR("for i = 1, 40 do rank:send(1, 1000) end rank:send(1, 1000, { tag = 1 }) rank:sleep(0.5) " SENDS("11"),
             "rank:sleep(0.1) rank:recv(0, { tag = 1 }) rank:sleep_until(1) for i = 1, 51 do rank:recv(0) end");
    assert_close(sent_at(scenario, EAGER " ideal-nic.eager_buffers=50"), 1 + 1e-6, 1e-9);
}

/* The last six go one at a time, as their receives are posted; the first four have long arrived. */
static void a_held_send_goes_when_it_is_asked_for(void **state G_GNUC_UNUSED)
{
    static const char scenario[] =
        PAIR("local all = {} for i = 1, 10 do all[i] = rank:isend(1, 1000, { tag = i, value = i }) end rank:wait(all)",
             "rank:sleep(1) for _, i in ipairs { 7, 10, 5, 9, 6, 8, 4, 3, 2, 1 } do "
             "assert(select(3, rank:recv(0, { tag = i })) == i) end");
    assert_close(time_of(scenario, FOUR), 1 + 6 * 2e-6, 1e-9);
}

static void a_receiver_that_keeps_up_slows_nothing(void **state G_GNUC_UNUSED)
{
    static const char scenario[] =
        PAIR("local all = {} for i = 1, 100 do all[i] = rank:isend(1, 1000, { value = i }) end rank:wait(all)",
             "for i = 1, 100 do assert(select(3, rank:recv(0)) == i) end");
    assert_close(time_of(scenario, FOUR), 101e-6, 1e-9);
}

static void puts_fill_no_buffers(void **state G_GNUC_UNUSED)
{
    static const char scenario[] = PAIR("for i = 1, 10 do rank:put(1, 1000, { tag = 0 }) end " SENDS("4"),
                                        LATE("4") " for i = 1, 10 do rank:await_put(0) end");
    assert_close(sent_at(scenario, FOUR), 10 * 2e-6 + 4e-6, 1e-9);
}

#define ALL_SEND_FIRST(count, size)                                                                \
    EACH_RANK("for i = 1, " count " do rank:send(rank.id ~ 1, " size ", { buffer = 'host' }) end " \
              "for i = 1, " count " do rank:recv(rank.id ~ 1) end")

static void a_torus_card_takes_messages_of_any_size(void **state G_GNUC_UNUSED)
{
    assert_close(
        time_of(ALL_SEND_FIRST("6", "'1GiB'"), "platform=quong ranks_per_node=1"),
        time_of(ALL_SEND_FIRST("6", "'1GiB'"), "platform=quong ranks_per_node=1 apenet-v4-nic.eager_buffers=unlimited"),
        1e-12);
}

/* A message takes 1 us on the link, and the last arrives 1 us later. */
static void ranks_that_wait_for_each_other_take_what_comes(void **state G_GNUC_UNUSED)
{
    assert_close(time_of(ALL_SEND_FIRST("4", "1000"), FOUR), 5e-6, 1e-9);
    assert_true(time_of(ALL_SEND_FIRST("9", "1000"), FOUR) <= 2 * 10e-6);
    const char *after_barrier = EACH_RANK(
        "for i = 1, rank.id == 0 and 9 or 0 do rank:send(1, 1000, { buffer = 'host' }) end rank.world:barrier() "
        "for i = 1, rank.id == 1 and 9 or 0 do rank:recv(0) end");
    assert_close(time_of(after_barrier, FOUR), time_of(after_barrier, "bandwidth=1GB/s ideal-nic.eager_limit=8KiB"),
                 0.15);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sender_keeps_only_its_buffers_ahead),
        cmocka_unit_test(the_buffers_serve_again_once_they_are_empty),
        cmocka_unit_test(each_sender_has_buffers_of_its_own),
        cmocka_unit_test(sends_are_counted_after_a_search_by_tag),
        cmocka_unit_test(a_held_send_goes_when_it_is_asked_for),
        cmocka_unit_test(a_receiver_that_keeps_up_slows_nothing),
        cmocka_unit_test(puts_fill_no_buffers),
        cmocka_unit_test(a_torus_card_takes_messages_of_any_size),
        cmocka_unit_test(ranks_that_wait_for_each_other_take_what_comes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
