#include "sim/frontends/traces/foreign.h"

#define USE_PROFILER "record the step with torch.profiler, and give the file that export_chrome_trace makes"
#define UNPACK "unpack it, and give the trace or its folder"

static const struct {
    const char *pattern; /* for the file's first bytes */
    const char *what, *advice;
} kinds[] = {
    {"\\ANVIDIA Tegra Profiler Report", "a report of Nsight Systems", USE_PROFILER},
    {"\\ASQLite format 3", "an SQLite database, as Nsight Systems, nvprof and rocprof export", USE_PROFILER},
    {"\\ANVR\\x00", "a report of Nsight Compute", USE_PROFILER},
    {"\\A\\x89HDF", "an HDF5 file, as Nsight Systems exports", USE_PROFILER},
    {"\\A(ARROW1|PAR1)", "an Arrow or Parquet table, as Nsight Systems exports", USE_PROFILER},
    {"\\A[\\s[]*\\{[^{]*\"total_input_tokens\"", "the result of a serving benchmark",
     "give it to `rackcast validate` or `calibrate`"},
    {"\\A\\{[^\\n]*\\}\\r?\\n\\{", "JSON with an object on each line, as Nsight Systems exports", USE_PROFILER},
    {"\\A(?:[^\\n]*\\n){0,8}?[^\\n]*(Start \\(ns\\)|Total Time \\(ns\\)|Self CPU %|Kernel_?Name\")",
     "a profiler's table, as `nsys stats`, rocprof and key_averages print", USE_PROFILER},
    {"\\A\\x80[\\x02-\\x05][\\x95}\\]c(]", "a Python pickle, such as a memory snapshot of PyTorch's", USE_PROFILER},
    {"\\APK\\x03\\x04", "a zip archive", UNPACK},
    {"\\A[\\s\\S]{257}ustar", "a tar archive", UNPACK},
    {"\\A(\\x28\\xB5\\x2F\\xFD|\\xFD7zXZ|BZh\\d1AY)", "compressed by zstd, xz or bzip2, and only gzip is read", UNPACK},
    {"\\A(\\xFF\\xFE|\\xFE\\xFF)\\x00?[{\\[]", "JSON in UTF-16", "save it as UTF-8"},
};

bool check_not_foreign(const struct input *input, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autoptr(GRegex) pattern = g_regex_new(kinds[i].pattern, G_REGEX_RAW, 0, NULL);
        if (g_regex_match_full(pattern, (const char *)input->next, MIN(input->end - input->next, 4096), 0, 0, NULL,
                               NULL))
            return bad_input(error, "%s is %s; %s", input->path, kinds[i].what, kinds[i].advice);
    }
    return true;
}
