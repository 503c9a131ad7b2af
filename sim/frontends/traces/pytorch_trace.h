/* The traces of torch.profiler, of one rank or of several. The folder pytorch has the code. */
#pragma once

#include "sim/frontends/traces/trace.h"

/* Whether the path is a JSON file, or the folder or prefix of such traces and of no others. It may be NULL. */
bool pytorch_trace_is_at(const char *path);

/* The caller owns the result. */
struct trace *pytorch_trace_read(const struct replay_options *options, GError **error);

/* Suggests the recorded number and kind of GPUs. */
bool pytorch_trace_declare(const struct trace *trace, struct settings *settings, GError **error);
