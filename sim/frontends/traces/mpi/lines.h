/* The lines of a text trace. */
#pragma once

#include "sim/frontends/traces/input.h"

/* Replaces what `line` holds by the next line, without its end. False at the end of the file. */
bool take_line(struct input *input, GString *line);

/* The line, in place, without a byte order mark or blanks around it. Empty for a comment, which begins with #. */
char *line_content(GString *line);
