#include "sim/runtime/replicas.h"

#include "sim/runtime/replica_checks.h"

static bool check_sizes(const int *replicas, int count, int *replica_count, GError **error)
{
    g_autofree int *sizes = g_new0(int, count);
    for (int id = 0; id < count; id++) {
        sizes[replicas[id]]++;
        *replica_count = MAX(*replica_count, replicas[id] + 1);
    }
    for (int r = 1; r < *replica_count; r++)
        if (sizes[r] != sizes[0])
            return bad_input(error, "replica %d has %d ranks and replica 0 has %d; all must have the same number", r,
                             sizes[r], sizes[0]);
    return true;
}

static void appoint_representatives(struct runtime *runtime, const double *slowdowns)
{
    int simulated = 0;
    for (int id = 0; id < runtime->rank_count; id++) {
        struct rank *representative = rank_at(runtime, representative_of(runtime, id));
        representative->slowdown = slowdowns[representative->id];
        representative->multiplicity += representative->id != id;
        simulated += representative->id == id;
    }
    result_note(runtime->result, "%d of the %d ranks stood for the others, which do the same; detail=ranks runs all.",
                simulated, runtime->rank_count);
}

bool replicas_fold(struct runtime *runtime, const int *replicas, int count, int lockstep, GError **error)
{
    struct symmetry_claim claim = {runtime->cluster,
                                   count,
                                   runtime->places,
                                   runtime->by_node,
                                   replicas,
                                   .lockstep = lockstep,
                                   .marked_nodes = runtime->marked_nodes};
    if (!check_sizes(replicas, count, &claim.replica_count, error))
        return false;
    if (claim.replica_count == 1 && lockstep == 1)
        return true;

    /* Such a job repeats its collectives far beyond any allowance, so all are treated alike from the start. */
    runtime->transfer_allowance = 0;
    if (runtime->detail != DETAIL_BUNDLES || runtime->noise.jitter > 0 || count < runtime->rank_count ||
        runtime->remote_gpus || runtime->transport.network->backend == &packets_backend)
        return true;
    g_autofree double *slowdowns = claim.slowdowns = g_new(double, count);
    for (int id = 0; id < count; id++)
        slowdowns[id] = runtime_slowdown(runtime, id);
    if ((runtime->symmetry = symmetry_find(&claim)))
        appoint_representatives(runtime, slowdowns);
    return true;
}

bool replicas_span_nodes(const struct runtime *runtime) { return runtime->symmetry && runtime->symmetry->classes; }

bool lockstep_allows(const struct rank *rank, struct site site, const char *what)
{
    if (lockstep_of(rank->runtime) > 1)
        runtime_failf(rank, site, ERROR_BAD_INPUT,
                      "ranks in lockstep cannot make %s; leave out lockstep, or give detail=ranks", what);
    return lockstep_of(rank->runtime) == 1;
}

bool replicas_check_peer(const struct task *task, int peer)
{
    const struct symmetry *symmetry = task->rank->runtime->symmetry;
    if (peer % symmetry->lockstep)
        return lockstep_allows(task->rank, task->site, "a transfer to a rank that has another place in its lockstep");
    if (symmetry->block[peer] == symmetry->block[task->rank->id])
        return true;
    runtime_failf(task->rank, task->site, ERROR_BAD_INPUT,
                  "rank %d is in another replica, and replicas meet only in collectives; make them larger, or give "
                  "detail=ranks",
                  peer);
    return false;
}

/* How many groups like this one each of its locksteps has, itself included. */
static int groups_in_lockstep(const struct group *group, const struct group_state *state)
{
    return lockstep_of(group->runtime) >> __builtin_popcount((unsigned)state->lockstep_bits);
}

/* Of each lockstep that a group is in, it has the first rank and all whose places differ from that in the same bits. */
static bool sort_lockstep(const struct rank *caller, struct site site, const struct group *group,
                          struct group_state *state)
{
    int width = lockstep_of(group->runtime), firsts = 0;
    bool closed = true;
    for (int position = 0; width > 1 && position < group->size; position++) {
        int id = group_rank(group, position);
        firsts += id % width == 0;
        state->lockstep_bits |= id % width;
        closed = closed && group_position(group, id - id % width) >= 0;
    }
    return width == 1 || (closed && firsts * (width / groups_in_lockstep(group, state)) == group->size) ||
           lockstep_allows(caller, site, "a collective that has only some of them");
}

bool replicas_sort_group(const struct rank *caller, struct site site, const struct group *group,
                         struct group_state *state)
{
    if (!sort_lockstep(caller, site, group, state))
        return false;
    struct runtime *runtime = group->runtime;
    int width = lockstep_of(runtime), stood_for = 0, count = 0, beside = groups_in_lockstep(group, state);
    bool one_block = true, represented = true;
    g_autofree int *positions = g_new(int, group->size);
    for (int position = 0; position < group->size; position++) {
        int id = group_rank(group, position), representative = representative_of(runtime, id);
        one_block =
            one_block && (!runtime->symmetry || runtime->symmetry->block[id] == runtime->symmetry->block[caller->id]);
        represented = represented && group_position(group, representative) >= 0;
        if (representative == id) {
            stood_for += rank_at(runtime, id)->multiplicity / beside;
            positions[count++] = position;
        }
    }
    if (!one_block && (!represented || stood_for != group->size)) {
        runtime_failf(caller, site, ERROR_BAD_INPUT,
                      "this group neither lies inside one replica nor has the same ranks of every replica; make the "
                      "replicas larger, or give detail=ranks");
        return false;
    }
    state->positions = g_memdup2(positions, count * sizeof *positions);
    state->participant_count = count;
    state->inside_replica = one_block && caller->multiplicity > width;
    state->multiplicity = beside * (one_block ? caller->multiplicity / width : 1);
    return true;
}
