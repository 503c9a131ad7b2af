#include "models/collectives/methods.h"

#include <string.h>

#include "models/collectives/tuning.h"

/* NCCL_P2P_LL_THRESHOLD. A connection over the network has no buffer for LL. */
#define PEER_LL_LIMIT 16384

bool collectives_equal(const struct collective *a, const struct collective *b)
{
    return a->op == b->op && a->size == b->size && a->root == b->root && a->algorithm == b->algorithm &&
           a->protocol == b->protocol && a->barred_algorithms == b->barred_algorithms &&
           a->barred_protocols == b->barred_protocols && a->offloads_on == b->offloads_on &&
           a->offloads_off == b->offloads_off && memcmp(&a->setup, &b->setup, sizeof a->setup) == 0;
}

enum protocol peer_protocol(const struct library *library, double bytes, bool remote)
{
    return library->style == STYLE_NCCL && !remote && bytes <= PEER_LL_LIMIT ? LL : SIMPLE;
}

static unsigned offloads_of(const struct library *library, const struct collective *collective)
{
    unsigned own = (library->nvls ? OFFLOAD_NVLS : 0) | (library->sharp ? OFFLOAD_SHARP : 0);
    return (own | collective->offloads_on) & ~collective->offloads_off;
}

bool method_may_be_chosen(const struct layout *layout, const struct collective *collective,
                          const struct algorithm *algorithm)
{
    return !(algorithm->offload & ~offloads_of(layout->library, collective)) &&
           !algorithm->lacks(layout, collective_runs_as(collective));
}

static bool allows_algorithm(const struct layout *layout, const struct collective *collective,
                             const struct algorithm *algorithm)
{
    if (collective->algorithm)
        return !algorithm->lacks(layout, collective_runs_as(collective));
    return !(collective->barred_algorithms & algorithm_bit(algorithm)) &&
           method_may_be_chosen(layout, collective, algorithm);
}

static bool allows_protocol(const struct library *library, const struct collective *collective,
                            const struct algorithm *algorithm, enum protocol protocol)
{
    if (collective->barred_protocols >> protocol & 1 ||
        (protocol != SIMPLE && (library->style != STYLE_NCCL || algorithm->simple_only)))
        return false;
    return collective->protocol == ANY_PROTOCOL ? protocol != LL128 || library->ll128
                                                : collective->protocol == (int)protocol;
}

static bool follows_tuning(const struct layout *layout)
{
    for (const struct algorithm *const *algorithm = algorithms; *algorithm; algorithm++)
        if ((*algorithm)->beats_tuning && !(*algorithm)->lacks(layout, ALL_REDUCE))
            return false;
    return true;
}

/* It chooses how an algorithm that is made of sends starts up. */
static double largest_send(const struct layout *layout, const struct collective *collective,
                           const struct algorithm *algorithm)
{
    if (algorithm->largest_share > 0)
        return collective->size * algorithm->largest_share;
    return collective->size / (op_has_blocks(collective->op) ? layout->size : 1);
}

bool sends_local_ll(const struct layout *layout, const struct collective *collective, double bytes)
{
    return layout->host_count > 1 && collective->protocol == ANY_PROTOCOL &&
           !(collective->barred_protocols >> LL & 1) && peer_protocol(layout->library, bytes, false) == LL;
}

/* INFINITY for what NCCL would not run. */
static double expected_time(const struct tuning *tuning, const struct collective *collective, struct method method)
{
    const struct layout *layout = tuning->layout;
    if (method.algorithm->by_peers) {
        double largest = largest_send(layout, collective, method.algorithm);
        return method.protocol == peer_protocol(layout->library, largest, layout->host_count > 1) ? 0 : INFINITY;
    }
    if (!method.algorithm->nccl_time || !tuning_enables(tuning, method.protocol))
        return INFINITY;
    return method.algorithm->nccl_time(tuning, collective_runs_as(collective), method.protocol, collective->size);
}

/* A user's algorithm must not gain on NCCL's by a protocol that NCCL would not use on this hardware. */
static int keep_enabled(const struct tuning *tuning, struct method *methods, int count)
{
    int kept = 0;
    for (int i = 0; i < count; i++)
        if (count == 1 || !methods[i].algorithm->is_own || tuning_enables(tuning, methods[i].protocol))
            methods[kept++] = methods[i];
    return kept;
}

/* Where the tuning model has no opinion, as on an algorithm that NCCL lacks, every method stays. */
static int tune(const struct layout *layout, const struct collective *collective, struct method *methods, int count)
{
    struct tuning tuning = tuning_search(layout, &collective->setup, offloads_of(layout->library, collective));
    int favourite = -1;
    double least = follows_tuning(layout) ? INFINITY : 0;
    for (int i = 0; i < count; i++) {
        methods[i].thread_blocks = tuning_thread_blocks(&tuning, collective_runs_as(collective), methods[i].algorithm,
                                                        methods[i].protocol, collective->size);
        methods[i].thread_share = tuning_thread_share(&tuning, methods[i].algorithm, methods[i].protocol,
                                                      collective->size, methods[i].thread_blocks);
        methods[i].release = tuning.release.number;
        methods[i].local_ll =
            methods[i].algorithm->by_peers &&
            sends_local_ll(layout, collective, largest_send(layout, collective, methods[i].algorithm));
        double expected = expected_time(&tuning, collective, methods[i]);
        if (expected < least) {
            least = expected;
            favourite = i;
        }
    }
    if (favourite < 0)
        return keep_enabled(&tuning, methods, count);
    methods[0] = methods[favourite];
    return 1;
}

static bool refuse(const struct layout *layout, const struct collective *collective, GError **error)
{
    const struct algorithm *algorithm = collective->algorithm;
    const char *lack = algorithm ? algorithm->lacks(layout, collective_runs_as(collective)) : NULL;
    if (lack)
        return bad_input(error, "algorithm '%s' cannot run this %s: it needs %s", algorithm->name,
                         collective_op_names[collective->op], lack);
    return bad_input(error, "protocol '%s' needs NCCL and an algorithm that does not reduce in switches; leave it out",
                     protocol_names[MAX(0, collective->protocol)]);
}

int methods_find(const struct layout *layout, const struct collective *collective, struct method methods[MOST_METHODS],
                 GError **error)
{
    const struct algorithm *const named[] = {collective->algorithm, NULL};
    int count = 0;
    for (const struct algorithm *const *algorithm = *named ? named : algorithms; *algorithm; algorithm++) {
        bool allowed = allows_algorithm(layout, collective, *algorithm);
        for (int protocol = 0; allowed && protocol < PROTOCOL_COUNT; protocol++)
            if (allows_protocol(layout->library, collective, *algorithm, protocol))
                methods[count++] = (struct method){*algorithm, protocol, 1, 1, layout->host_count > 1};
    }
    if (count == 0)
        return refuse(layout, collective, error);
    return layout->library->style == STYLE_NCCL && layout->size > 1 ? tune(layout, collective, methods, count) : count;
}

int method_channels(const struct layout *layout, const struct method *method)
{
    int most = method->algorithm->channels(layout);
    bool each_needs_a_block = layout->library->style == STYLE_NCCL && !method->algorithm->simple_only;
    return each_needs_a_block ? MIN(most, method->thread_blocks) : most;
}
