#include "sim/frontends/traces/pytorch/steps.h"

#include <math.h>

#include "sim/frontends/traces/pytorch/order.h"
#include "sim/frontends/traces/pytorch/waits.h"

#define ALIKE 0.1 /* the share by which steps' launches may differ */

static struct recorded_step *step_at(const GArray *steps, guint index)
{
    return &g_array_index(steps, struct recorded_step, index);
}

static void add_step(GArray *steps, const struct profile *profile, struct recorded_step step)
{
    for (int i = step.first_call; i < step.end; i++)
        step.launches += profile->calls.at[i].activity_count;
    step.host_start = profile->calls.at[step.first_call].start;
    step.host_end = profile->calls.at[step.end - 1].end;
    if (step.launches > 0)
        g_array_append_val(steps, step);
}

/* Under gradient accumulation, a program may tell the profiler of each micro-batch. */
static void add_profiler_steps(GArray *steps, const struct profile *profile, bool up_to_optimizer)
{
    int first = NONE, joined = 0;
    bool has_optimized = false;
    for (int i = 0; i < profile->calls.count; i++) {
        const struct api_call *call = &profile->calls.at[i];
        first = first == NONE && call->kind == CALL_STEP_START ? i : first;
        has_optimized |= first != NONE && call->kind == CALL_OPTIMIZER_END;
        if (first == NONE || call->kind != CALL_STEP_END)
            continue;
        joined++;
        if (up_to_optimizer && !has_optimized)
            continue;
        add_step(steps, profile,
                 (struct recorded_step){joined > 1 ? BY_ACCUMULATION : BY_PROFILER, call->correlation, first, i + 1});
        first = NONE;
        joined = 0;
        has_optimized = false;
    }
}

/* One optimizer may wrap another, and then both end with nothing launched between. */
static void add_optimizer_steps(GArray *steps, const struct profile *profile)
{
    for (int first = NONE, i = 0; i < profile->calls.count; i++) {
        if (profile->calls.at[i].kind != CALL_OPTIMIZER_END || profile->calls.at[i].role.scope & IN_OPTIMIZER)
            continue;
        if (first != NONE)
            add_step(steps, profile, (struct recorded_step){BETWEEN_OPTIMIZERS, (int)steps->len + 1, first, i + 1});
        first = i;
    }
}

static GArray *list_steps(const struct profile *profile)
{
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(struct recorded_step));
    add_profiler_steps(steps, profile, true);
    if (steps->len == 0)
        add_profiler_steps(steps, profile, false);
    if (steps->len == 0)
        add_optimizer_steps(steps, profile);
    if (steps->len == 0)
        add_step(steps, profile, (struct recorded_step){WHOLE_TRACE, 1, 0, profile->calls.count});
    return steps;
}

static bool ends_with_a_wait(const struct profile *profile, const struct recorded_step *step)
{
    for (const struct api_call *call = &profile->calls.at[step->end - 1];; call--)
        if (call_blocks(profile, call) || call->activity_count > 0)
            return call_blocks(profile, call);
}

/* The work of a warm-up step is not in the trace. Where the host does not wait for it, it shows in that the first
 * activity starts long after its launch. */
static void measure(const struct profile *profile, const GArray *steps)
{
    const struct activity *activities = profile->activities.at;
    bool starts_late = activities->start > profile->calls.at[activities->call].end + LONGEST_START;
    double gpu_end = starts_late && !ends_with_a_wait(profile, step_at(steps, 0)) ? activities->start : -INFINITY;
    for (guint next = 0, i = 0; i < steps->len; i++) {
        struct recorded_step *step = step_at(steps, i);
        for (; activities[next].call < step->first_call; next++)
            gpu_end = fmax(gpu_end, activities[next].end);
        step->start = fmax(step->host_start, gpu_end);
        for (guint last = next + step->launches; next < last; next++)
            gpu_end = fmax(gpu_end, activities[next].end);
        step->seconds = fmax(step->host_end, gpu_end) - step->start;
    }
}

static int by_launches(const void *left, const void *right)
{
    return ((const struct recorded_step *)left)->launches - ((const struct recorded_step *)right)->launches;
}

static int by_seconds(const void *left, const void *right)
{
    return order_of(((const struct recorded_step *)left)->seconds, ((const struct recorded_step *)right)->seconds);
}

static const struct recorded_step *step_numbered(const GArray *steps, int number)
{
    for (guint i = 0; number != NONE && i < steps->len; i++)
        if (step_at(steps, i)->number == number)
            return step_at(steps, i);
    return NULL;
}

struct recorded_step step_choose(const struct profile *profile, int number)
{
    g_autoptr(GArray) steps = list_steps(profile);
    measure(profile, steps);
    int first_number = step_at(steps, 0)->number, last_number = step_at(steps, steps->len - 1)->number;
    g_array_sort(steps, by_launches);
    const struct recorded_step *named = step_numbered(steps, number),
                               *usual = named ? named : step_at(steps, steps->len / 2);
    g_autoptr(GArray) alike = g_array_new(FALSE, FALSE, sizeof *usual);
    for (guint i = 0; i < steps->len; i++)
        if (abs(step_at(steps, i)->launches - usual->launches) <= ALIKE * usual->launches)
            g_array_append_val(alike, *step_at(steps, i));
    g_array_sort(alike, by_seconds);
    struct recorded_step step = named ? *named : *step_at(alike, (alike->len - 1) / 2);
    step.alike = (int)alike->len;
    step.shortest = step_at(alike, 0)->seconds;
    step.longest = step_at(alike, alike->len - 1)->seconds;
    step.first_number = first_number;
    step.last_number = last_number;
    return step;
}
