#include "sim/frontends/traces/mpi/regions.h"

#include <glib.h>

/* The first that fits counts. Fortran's names may be in any case, and end in underscores. */
static const struct {
    const char *pattern;
    enum role role;
} roles[] = {
    {"init(_thread)?", ROLE_INIT},
    {"finalize", ROLE_FINALIZE},
    {"i?ssend", ROLE_SYNCHRONOUS_SEND},
    {"i?bsend", ROLE_BUFFERED_SEND},
    {"sendrecv(_replace)?", ROLE_SENDRECV},
    {"wait", ROLE_WAIT},
    {"waitall", ROLE_WAIT_ALL},
    {"wait(any|some)", ROLE_WAIT_ANY},
    {"test(all|any|some)?", ROLE_TEST},
    {"i?m?probe", ROLE_PROBE},
    {"cancel", ROLE_CANCEL},
    {"request_free", ROLE_FREE},
    {"i?neighbor_.*", ROLE_NEIGHBOURS},
    {"r?(put|get|accumulate|get_accumulate)|fetch_and_op|compare_and_swap", ROLE_ONE_SIDED},
    {"comm_(rank|size|group)|(get|type|group|op|info)_.*|wtime|wtick|(un)?pack.*|cart_(rank|coords|shift|get)|"
     "reduce_local|initialized|finalized|.*(send|recv)_init",
     ROLE_PROGRAM},
};

enum role role_of(const char *name, bool may_be_mpi)
{
    if (g_str_equal(name, "EZTrace finalize"))
        return ROLE_FINALIZE;
    if (!may_be_mpi || g_ascii_strncasecmp(name, "MPI_", 4) != 0)
        return ROLE_PROGRAM;
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        g_autofree char *pattern = g_strdup_printf("^MPI_(%s)(_c|_f08)?_*$", roles[i].pattern);
        if (g_regex_match_simple(pattern, name, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return roles[i].role;
    }
    return ROLE_OTHER;
}
