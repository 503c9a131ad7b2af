/* An MPI program to trace. It runs patterns of communication, with barriers between, and each rank prints its time.
 *   patterns NAME[+NAME...] BYTES ITERATIONS SECONDS_OF_WORK */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 256, TASK = 1, STOP = 2 };

struct run {
    int rank, size, left, right, bytes, iterations;
    double seconds;
    char *out, *in;
};

static void work(double seconds)
{
#ifdef SMPI_H
    smpi_execute(seconds);
#else
    for (double end = MPI_Wtime() + seconds; MPI_Wtime() < end;)
        continue;
#endif
}

/* Ranks differ, so that some wait. */
static void uneven_work(const struct run *run, int turn) { work(run->seconds * (1 + (run->rank + turn) % 3)); }

/* A token goes round, so nothing overlaps. */
static void relay(const struct run *run, int turn)
{
    if (run->rank > 0)
        MPI_Recv(run->in, run->bytes, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    work(run->seconds);
    MPI_Ssend(run->out, run->bytes, MPI_BYTE, run->right, turn, MPI_COMM_WORLD);
    if (run->rank == 0)
        MPI_Recv(run->in, run->bytes, MPI_BYTE, run->left, turn, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Along a line, whose ends have a null neighbour. */
static void halo(const struct run *run, int turn)
{
    int peers[] = {run->rank > 0 ? run->left : MPI_PROC_NULL, run->right > 0 ? run->right : MPI_PROC_NULL};
    MPI_Request requests[4];
    for (int side = 0; side < 2; side++)
        MPI_Irecv(run->in + side * run->bytes, run->bytes / 8, MPI_DOUBLE, peers[side], side, MPI_COMM_WORLD,
                  &requests[side]);
    for (int side = 0; side < 2; side++)
        MPI_Isend(run->out, run->bytes / 8, MPI_DOUBLE, peers[side], 1 - side, MPI_COMM_WORLD, &requests[2 + side]);
    work(run->seconds / 4);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    uneven_work(run, turn);
}

static void shift(const struct run *run, int turn)
{
    MPI_Request send, receives[2];
    MPI_Sendrecv(run->out, run->bytes / 4, MPI_INT, run->right, 1, run->in, run->bytes / 4, MPI_INT, run->left, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(run->in, run->bytes, MPI_BYTE, run->left, 2, MPI_COMM_WORLD, &receives[0]);
    MPI_Irecv(run->in + run->bytes, run->bytes, MPI_BYTE, run->right, 3, MPI_COMM_WORLD, &receives[1]);
    MPI_Issend(run->out, run->bytes, MPI_BYTE, run->right, 2, MPI_COMM_WORLD, &send);
    uneven_work(run, turn);
    MPI_Send(run->out, run->bytes / 2, MPI_BYTE, run->left, 3, MPI_COMM_WORLD);
    for (int i = 0, which; i < 2; i++) {
        MPI_Waitany(2, receives, &which, MPI_STATUS_IGNORE);
        work(run->seconds / 2);
    }
    MPI_Wait(&send, MPI_STATUS_IGNORE);
}

/* The first rank deals out tasks to whichever other asks. */
static void farm(const struct run *run, int turn)
{
    MPI_Status status = {.MPI_TAG = TASK};
    for (int left = 3 * (run->size - 1); run->rank == 0 && left > 0; left--) {
        MPI_Recv(run->in, run->bytes, MPI_BYTE, MPI_ANY_SOURCE, turn, MPI_COMM_WORLD, &status);
        MPI_Send(run->out, run->bytes, MPI_BYTE, status.MPI_SOURCE, left < run->size ? STOP : TASK, MPI_COMM_WORLD);
    }
    while (run->rank > 0 && status.MPI_TAG == TASK) {
        uneven_work(run, turn);
        MPI_Send(run->out, run->bytes, MPI_BYTE, 0, turn, MPI_COMM_WORLD);
        MPI_Recv(run->in, run->bytes, MPI_BYTE, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    }
}

static void allreduce(const struct run *run, int turn)
{
    uneven_work(run, turn);
    MPI_Allreduce(run->out, run->in, run->bytes / 8, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void even(const struct run *run, int turn)
{
    int count = run->bytes / 4, root = (turn + 1) % run->size;
    allreduce(run, turn);
    MPI_Bcast(run->out, count, MPI_FLOAT, root, MPI_COMM_WORLD);
    MPI_Reduce(run->out, run->in, count, MPI_FLOAT, MPI_SUM, root, MPI_COMM_WORLD);
    MPI_Scatter(run->out, count, MPI_FLOAT, run->in, count, MPI_FLOAT, root, MPI_COMM_WORLD);
    MPI_Gather(run->out, count, MPI_FLOAT, run->in, count, MPI_FLOAT, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Allgather(run->out, count, MPI_FLOAT, run->in, count, MPI_FLOAT, MPI_COMM_WORLD);
    MPI_Alltoall(run->out, count, MPI_FLOAT, run->in, count, MPI_FLOAT, MPI_COMM_WORLD);
}

static void uneven(const struct run *run, int turn)
{
    int counts[MOST_RANKS], own[MOST_RANKS], starts[MOST_RANKS], root = (turn + 1) % run->size;
    for (int i = 0; i < run->size; i++) {
        counts[i] = run->bytes / (1 + i % 3);
        own[i] = run->bytes / (1 + run->rank % 3);
        starts[i] = i * run->bytes;
    }
    uneven_work(run, turn);
    MPI_Scatterv(run->out, counts, starts, MPI_BYTE, run->in, *own, MPI_BYTE, root, MPI_COMM_WORLD);
    MPI_Alltoallv(run->out, counts, starts, MPI_BYTE, run->in, own, starts, MPI_BYTE, MPI_COMM_WORLD);
    MPI_Allgatherv(run->out, *own, MPI_BYTE, run->in, counts, starts, MPI_BYTE, MPI_COMM_WORLD);
    MPI_Gatherv(run->out, *own, MPI_BYTE, run->in, counts, starts, MPI_BYTE, root, MPI_COMM_WORLD);
}

static void overlap(const struct run *run, int turn)
{
    MPI_Request request;
    MPI_Iallreduce(run->out, run->in, run->bytes / 8, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
    uneven_work(run, turn);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Scan(run->out, run->in, run->bytes / 8, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Reduce_scatter_block(run->out, run->in, run->bytes / 8, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

/* The even ranks broadcast twice as much among themselves as the odd ones, and from their last. */
static void halves(const struct run *run, int turn)
{
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, run->rank % 2, -run->rank, &half);
    uneven_work(run, turn);
    MPI_Bcast(run->out, run->bytes / (1 + run->rank % 2), MPI_BYTE, 0, half);
    MPI_Comm_free(&half);
}

static const struct pattern {
    const char *name;
    void (*iterate)(const struct run *run, int turn);
} patterns[] = {{"relay", relay},         {"halo", halo}, {"shift", shift},   {"farm", farm},
                {"allreduce", allreduce}, {"even", even}, {"uneven", uneven}, {"overlap", overlap},
                {"halves", halves},       {NULL, NULL}};

static void run_patterns(const struct run *run, const char *names)
{
    size_t length = strcspn(names, "+");
    const struct pattern *pattern = patterns;
    while (pattern->name && (strlen(pattern->name) != length || strncmp(pattern->name, names, length) != 0))
        pattern++;
    if (!pattern->name)
        MPI_Abort(MPI_COMM_WORLD, 2);
    for (int turn = 0; turn < run->iterations; turn++)
        pattern->iterate(run, turn);
    if (!names[length])
        return;
    MPI_Barrier(MPI_COMM_WORLD);
    run_patterns(run, names + length + 1);
}

int main(int count, char **words)
{
    MPI_Init(&count, &words);
    struct run run;
    MPI_Comm_rank(MPI_COMM_WORLD, &run.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &run.size);
    if (count != 5 || run.size > MOST_RANKS)
        return MPI_Abort(MPI_COMM_WORLD, 2);
    run.left = (run.rank + run.size - 1) % run.size;
    run.right = (run.rank + 1) % run.size;
    run.bytes = atoi(words[2]);
    run.iterations = atoi(words[3]);
    run.seconds = atof(words[4]);
    run.out = calloc(run.size, run.bytes);
    run.in = calloc(run.size, run.bytes);

    double start = MPI_Wtime();
    run_patterns(&run, words[1]);
    printf("%.9g\n", MPI_Wtime() - start);
    free(run.out);
    free(run.in);
    return MPI_Finalize();
}
