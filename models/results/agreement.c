#include "models/results/agreement.h"

#include <math.h>

/* Of the run's time: a shorter phase is not compared. */
#define NEGLIGIBLE 0.005

static bool is_near(double one, double other, double share)
{
    return fabs(one - other) <= share * fmin(fabs(one), fabs(other));
}

static bool metrics_agree(const struct metric *one, const struct metric *other, double share)
{
    return other && one->text == other->text && is_near(one->value, other->value, share) &&
           is_near(one->p99, other->p99, share) && is_near(one->most, other->most, 1);
}

bool results_agree(const struct result *one, const struct result *other, double share)
{
    bool agree = is_near(one->seconds, other->seconds, share) && one->metrics->len == other->metrics->len &&
                 one->phases->len == other->phases->len;
    for (guint i = 0; agree && i < one->jobs->len; i++)
        agree = is_near(g_array_index(one->jobs, struct job_time, i).seconds,
                        g_array_index(other->jobs, struct job_time, i).seconds, share);
    for (guint i = 0; agree && i < one->phases->len; i++) {
        double mean = g_array_index(one->phases, struct phase_time, i).mean,
               others = g_array_index(other->phases, struct phase_time, i).mean;
        agree = is_near(mean, others, share) || fmax(mean, others) < NEGLIGIBLE * one->seconds;
    }
    for (guint i = 0; agree && i < one->metrics->len; i++) {
        const struct metric *metric = &g_array_index(one->metrics, struct metric, i);
        agree = metrics_agree(metric, result_metric(other, metric->name), share);
    }
    return agree;
}

bool texts_agree(const char *one, const char *other, double share)
{
    while (*one && *other) {
        if (!g_ascii_isdigit(*one) || !g_ascii_isdigit(*other)) {
            if (*one++ != *other++)
                return false;
            continue;
        }
        double number = g_ascii_strtod(one, (char **)&one), others = g_ascii_strtod(other, (char **)&other);
        if (number != others && !is_near(number, others, share))
            return false;
    }
    return *one == *other;
}
