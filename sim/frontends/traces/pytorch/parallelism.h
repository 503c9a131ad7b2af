/* How a recorded job was spread over its ranks, and how it would be over more or fewer.
 *
 * Only data parallelism changes. A recorded rank is low + stride x (index + size x high), where `index` is its place
 * along the data-parallel axis. A job of another size has a longer or shorter axis, and each of its ranks does what the
 * recorded rank with the same low and high, and the same index modulo `size`, did. */
#pragma once

#include "sim/frontends/traces/pytorch/graph.h"

struct parallelism {
    int world_size;
    int stride, size;                   /* with no data parallelism, the world's size and 1 */
    const struct recorded_group *group; /* of the axis, as one rank has it; NULL if there is none */
    bool is_sharded;                    /* each rank of that group holds a share of the parameters */
    GHashTable *growing;                /* the names of the groups that lengthen with the axis */
    GHashTable *sharding;               /* and of those whose all-gathers are of parameters */
    int batches_a_place;                /* along the axis: 1, or under hybrid sharding one for each shard */
    bool repeats_whole; /* some ranks along the axis exchange among themselves, so that it grows by whole copies */
    int new_size;       /* of the axis in the job that is replayed */
};

/* `named` is the user's word for the data-parallel group: its name or description, "none", or NULL to find it. The
 * caller owns the result. */
struct parallelism *parallelism_find(const GPtrArray *graphs, const char *named, GError **error);
void parallelism_free(struct parallelism *parallelism);
DEFINE_OWNED(parallelism, parallelism_free)

/* Fails if the job cannot be spread over so many. */
bool parallelism_resize(struct parallelism *parallelism, const GPtrArray *graphs, int ranks, GError **error);

static inline bool parallelism_is_resized(const struct parallelism *parallelism)
{
    return parallelism->new_size != parallelism->size;
}

/* The recorded rank that a rank of the job stands for. */
int parallelism_source(const struct parallelism *parallelism, int rank);

/* Its place along the axis. */
int parallelism_index(const struct parallelism *parallelism, int rank);

/* The rank of the job that stands for a recorded one, beside `rank`. */
int parallelism_peer(const struct parallelism *parallelism, int rank, int recorded);

/* The ranks of the job that a rank has in a recorded group, or with NULL along the axis. The group may be another
 * rank's, whose file stands in. The caller owns the array. */
GArray *parallelism_members(const struct parallelism *parallelism, const struct recorded_group *group, int rank);

/* The size of a collective in a group that has come to have so many members. */
double parallelism_bytes(const struct parallelism *parallelism, const struct recorded_transfer *transfer, int members);
