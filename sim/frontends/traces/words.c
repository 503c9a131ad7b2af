#include "sim/frontends/traces/words.h"

#include <string.h>

#include "models/base/text_file.h"

/* In UTF-8. A schedule that is copied from a web page has these for blanks. */
enum { HARD_SPACE_FIRST = 0xc2, HARD_SPACE_SECOND = 0xa0 };

/* Wider than GOAL's names and numbers, so that an error quotes the whole of "1.5" or "-7". */
static bool is_in_word(int byte)
{
    return byte != EOF && byte != HARD_SPACE_FIRST &&
           (g_ascii_isalnum(byte) || byte == '_' || byte == '-' || byte == '.' || byte > 0x7f);
}

/* A line ends with LF, CRLF or CR. */
static int take_byte(struct words *words)
{
    int byte = input_take(words->input);
    if (byte == '\n' || (byte == '\r' && input_peek(words->input) != '\n'))
        words->line += words->line < G_MAXINT;
    if (byte != HARD_SPACE_FIRST || input_peek(words->input) != HARD_SPACE_SECOND)
        return byte;
    input_take(words->input);
    return ' ';
}

/* After a slash. False if it begins no comment. */
static bool skip_comment(struct words *words)
{
    int kind = input_peek(words->input), before = 0, byte = 0;
    if (kind != '/' && kind != '*')
        return false;
    take_byte(words);
    do {
        before = byte;
        byte = take_byte(words);
    } while (byte != EOF && (kind == '/' ? byte != '\n' && byte != '\r' : before != '*' || byte != '/'));
    return true;
}

/* Reads a word byte by byte, whatever lies before it and wherever it ends. At the end of the file its line stays. */
static void scan(struct words *words, struct word *word, char *text)
{
    int byte = take_byte(words), length = 0;
    while (byte != EOF && (g_ascii_isspace(byte) || (byte == '/' && skip_comment(words))))
        byte = take_byte(words);
    if (byte != EOF) {
        word->line = words->line;
        text[length++] = (char)(byte < ' ' ? '?' : byte);
    }
    if (is_in_word(byte))
        while (length <= LONGEST_WORD && is_in_word(input_peek(words->input)))
            text[length++] = (char)*words->input->next++;
    text[length] = '\0';
    word->text = text;
    word->length = length;
}

/* Adds the names, numbers and colons that follow with only spaces, tabs and LFs between them, as far as they lie wholly
 * in the buffer. That is nearly all of a schedule. */
static void scan_plain_words(struct words *words)
{
    const guint8 *start = words->input->next, *end = words->input->end;
    struct word *word = words->last;
    int line = words->line;
    while (word < &words->ahead[WORDS_AHEAD - 1]) {
        for (; *start == ' ' || *start == '\n' || *start == '\t'; start++)
            line += *start == '\n';
        if (!words->in_word[*start] && *start != ':')
            break;
        const guint8 *after = start + 1;
        if (*start != ':')
            while (words->in_word[*after])
                after++;
        if (after == end || after - start > LONGEST_WORD)
            break;
        *++word = (struct word){(const char *)start, line, (int)(after - start)};
        start = after;
    }
    words->input->next = start;
    words->last = word;
    words->line = line;
}

static void scan_batch(struct words *words)
{
    words->next = words->last = words->ahead;
    words->next->line = words->taken.line;
    scan(words, words->next, words->first_text);
    if (words->line < G_MAXINT - PIECE_BYTES)
        scan_plain_words(words);
}

void words_start(struct words *words, struct input *input)
{
    size_t mark = strlen(BYTE_ORDER_MARK);
    if ((size_t)(input->end - input->next) >= mark && memcmp(input->next, BYTE_ORDER_MARK, mark) == 0)
        input->next += mark;
    *words = (struct words){input, 1, .taken.line = 1};
    for (int byte = 0; byte < (int)G_N_ELEMENTS(words->in_word); byte++)
        words->in_word[byte] = is_in_word(byte);
    scan_batch(words);
}

const struct word *words_take_last(struct words *words)
{
    words->taken = *words->last;
    words->taken.text = memcpy(words->taken_text, words->last->text, words->last->length);
    words->taken_text[words->taken.length] = '\0';
    scan_batch(words);
    return &words->taken;
}
