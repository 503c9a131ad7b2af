/* The bytes of a trace file, gzipped or not. It is read piece by piece, since it can be far larger than what is kept.
 */
#pragma once

#include <stdio.h>
#include <zlib.h>

#include "models/base/error.h"
#include "models/base/owned.h"

#define MAX_FILE_BYTES (16.0 * (1 << 30))
enum { MAX_RECORD_BYTES = 64 << 20 }; /* a Chakra node, or a GOAL statement with the comments before it */

/* A zero follows `end`, at which a scan stops without a test of its own, and so many bytes may be read from there. */
enum { PIECE_BYTES = 1 << 16, INPUT_SLACK = 8 };

struct input {
    const char *path;          /* interned */
    const guint8 *next, *end;  /* what has been read and not yet taken */
    size_t bytes, record_from; /* read in all, and when the record in hand began */
    uLong crc;                 /* of those bytes */
    GError *error;             /* why the file ended early */
    gzFile file;
    guint8 buffer[PIECE_BYTES + INPUT_SLACK];
};

bool input_check_size(const char *path, double bytes, GError **error);

/* The first piece of the file has been read. */
struct input *input_open(const char *path, GError **error);
void input_close(struct input *input);
DEFINE_OWNED(input, input_close)

/* Reads the next piece. False at the end of the file, or on a fault that input_explain then reports. */
bool input_refill(struct input *input);

/* The next byte, or EOF. */
static inline int input_peek(struct input *input)
{
    return input->next < input->end || input_refill(input) ? *input->next : EOF;
}

static inline int input_take(struct input *input)
{
    return input->next < input->end || input_refill(input) ? *input->next++ : EOF;
}

static inline void input_begin_record(struct input *input) { input->record_from = input->bytes; }

/* Replaces what `bytes` holds. False if the file ends first. */
bool input_take_bytes(struct input *input, size_t count, GByteArray *bytes);

/* Whether it begins with no control character. */
bool input_is_text(const struct input *input);

/* A file that has been read enters by its length and CRC, since hashing gigabytes would take as long as reading them.
 */
void input_add_to_checksum(const struct input *input, GChecksum *checksum);

/* Ends a reading that went well or did not. A fault of the file itself replaces the error that it led to. */
bool input_explain(struct input *input, bool went_well, GError **error);
