/* The JSON of a PyTorch profiler trace, one object at a time, so that a file of any length takes little memory. */
#pragma once

#include <stdint.h>

#include "sim/frontends/traces/input.h"

/* The keys that a replay reads. Those of an event's `args` count as the event's own. */
enum key {
    KEY_PHASE,
    KEY_CATEGORY,
    KEY_NAME,
    KEY_THREAD,
    KEY_START,
    KEY_DURATION,
    KEY_CORRELATION,
    KEY_OPERATOR,
    KEY_DEVICE,
    KEY_STREAM,
    KEY_GRID,
    KEY_DIMS,
    KEY_TYPES,
    KEY_VALUES,
    KEY_EVENT_RECORD,
    KEY_EVENT_STREAM,
    KEY_COLLECTIVE,
    KEY_ELEMENTS_IN,
    KEY_ELEMENTS_OUT,
    KEY_ELEMENT_TYPE,
    KEY_SPLITS,
    KEY_PEER,
    KEY_GROUP,
    KEY_GROUP_PURPOSE,
    KEY_GROUP_SIZE,
    KEY_GROUP_RANKS,
    KEY_GROUP_FIRST,
    KEY_GROUP_STRIDE,
    KEY_ID,
    KEY_MEMORY,
    KEY_MAJOR,
    KEY_MINOR,
    KEY_RANK,
    KEY_WORLD_SIZE,
    KEY_COUNT,
};

enum record_kind { RECORD_EVENT, RECORD_DEVICE, RECORD_JOB, RECORD_GROUP };

/* Every value is kept as text. A list loses its quotes and blanks, as in [[2,3],[],float]. */
struct record {
    enum record_kind kind;
    uint64_t given; /* a bit for each key */
    GString *values[KEY_COUNT];
};

/* "" if the record lacks the key. */
static inline const char *record_text(const struct record *record, enum key key)
{
    return record->given >> key & 1 ? record->values[key]->str : "";
}

/* `fallback` if the record lacks the key, or its value is no finite number. */
double record_number(const struct record *record, enum key key, double fallback);

/* The same for a whole number from 0, with -1 as the fallback. */
int record_index(const struct record *record, enum key key);

/* Hands each record to `take`, which may end the reading with an error. The record lasts until `take` returns. */
bool records_read(struct input *input, bool (*take)(const struct record *record, void *data, GError **error),
                  void *data, GError **error);
