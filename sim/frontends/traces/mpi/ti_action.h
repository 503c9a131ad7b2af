/* One line of a time-independent trace, as SimGrid 3.32 to 4.1 write it: a rank, an action and its numbers. */
#pragma once

#include "sim/frontends/traces/mpi/calls.h"

/* SMPI's MPI_UNDEFINED, which it writes for both MPI_ANY_SOURCE and MPI_PROC_NULL, and its MPI_ANY_TAG. */
enum { TI_NO_RANK = -333, TI_ANY_TAG = -444 };

struct ti_action {
    int rank;
    const char *name;
    VECTOR(double) fields;
    double default_size; /* of an element, where the line names no datatype */
};

/* The name points into the text, which is changed. */
bool ti_action_parse(struct ti_action *action, char *text, GError **error);

/* Checks that it has so many numbers. `form` names them, for the error. */
bool ti_action_expect(const struct ti_action *action, int least, int most, const char *form, GError **error);

/* A whole number, or `fallback` if the line ends before it. Anything else is INT_MIN. */
int ti_action_integer(const struct ti_action *action, int field, int fallback);

/* A count of elements in bytes. `type` is the field of their datatype, and may be past the end. */
bool ti_action_bytes(const struct ti_action *action, double count, int type, double *bytes, GError **error);
