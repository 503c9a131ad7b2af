#include "sim/studies/check_causes.h"

#include <math.h>

#include "calibration/diagnosis/builds.h"
#include "calibration/diagnosis/phrases.h"
#include "models/base/number_order.h"
#include "sim/studies/check_trials.h"

/* These keep a check to seconds, however many logs it has. */
enum { MOST_SIMULATED_FINDINGS = 10, MOST_SLOW = 6, MOST_SOUND = 10 };

enum { SEARCH_STEPS = 4, MOST_EXPLANATIONS = 7 };

#define WORST_FIT 0.3 /* root mean square of share_misfit over the slow series */
#define TIE 0.12
#define REFUTING 1.25 /* a sound series is so much faster than the suspect allows */

/* A suspect whose degree is free fits any one rate, so it pays this for each e-fold of its range. */
#define PRICE_OF_FREEDOM 0.03

/* Some series, with the time of each one's judged sample on healthy hardware. */
struct witnesses {
    GPtrArray *series;
    double healthy[MOST_SOUND];
};

struct inquiry {
    const struct baseline *baseline;
    struct scene scene;
    struct witnesses slow, sound;
};

struct attempt {
    const struct suspect *suspect;
    double degree, misfit;
    double mean_ratio;  /* geometric, of the measured shares over the simulated ones */
    double worst_share; /* simulated, of the finding's worst series */
};

/* Times the wanted series, or with NULL all. False if the platform cannot run them so. */
static bool time_series(const struct inquiry *inquiry, const GPtrArray *series, const bool *wanted,
                        const struct suspect *suspect, double degree, double *seconds)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct measurement));
    for (guint i = 0; i < series->len; i++)
        if (!wanted || wanted[i])
            trial_add_row(rows, series_at(series, i), series_at(series, i)->judged, suspect);
    const struct subject *subject = inquiry->baseline->subject;
    double times[MOST_SOUND] = {0};
    if (!trial_run(&(struct trial){subject->source, subject->settings, suspect, &inquiry->scene, degree}, rows, times,
                   NULL))
        return false;
    for (guint i = 0, next = 0; i < series->len; i++)
        if (!wanted || wanted[i])
            seconds[i] = times[next++];
    return true;
}

/* The share of its healthy rate that each series keeps. */
static bool simulate(const struct inquiry *inquiry, const struct witnesses *witnesses, const bool *wanted,
                     const struct suspect *suspect, double degree, double *shares)
{
    double seconds[MOST_SOUND] = {0};
    if (!time_series(inquiry, witnesses->series, wanted, suspect, degree, seconds))
        return false;
    for (guint i = 0; i < witnesses->series->len; i++)
        shares[i] = wanted[i] ? witnesses->healthy[i] / seconds[i] : 1;
    return true;
}

/* Runs like a slow one may be faster or slower than the model. Under a fault, that difference may stay, or vanish
 * because the damaged part alone sets the rate. So any share between those two fits, and this is the nearest. */
static double nearest_share(const struct series *slow, double healthy_seconds, double simulated_share)
{
    double rate = row_rate(&series_sample(slow, slow->judged)->row, healthy_seconds / simulated_share);
    double absolute = rate / series_due_rate(slow);
    return CLAMP(slow->share, fmin(simulated_share, absolute), fmax(simulated_share, absolute));
}

static struct attempt try_degree(const struct inquiry *inquiry, const struct suspect *suspect, double degree)
{
    const GPtrArray *slow = inquiry->slow.series;
    struct attempt attempt = {suspect, degree, INFINITY, 1};
    bool wanted[MOST_SOUND] = {0};
    double shares[MOST_SOUND] = {0}, squares = 0, logs = 0;
    for (guint i = 0; i < slow->len; i++)
        wanted[i] = suspect->slows(&inquiry->scene, series_at(slow, i), degree);
    if (!wanted[0] || !simulate(inquiry, &inquiry->slow, wanted, suspect, degree, shares))
        return attempt;
    /* A suspect that changes nothing explains nothing, however slight the shortfall. */
    bool has_effect = shares[0] < sqrt(series_at(slow, 0)->share);
    for (guint i = 0; i < slow->len; i++) {
        if (wanted[i] && !suspect->varies)
            shares[i] = nearest_share(series_at(slow, i), inquiry->slow.healthy[i], shares[i]);
        squares += pow(share_misfit(series_at(slow, i)->share / shares[i]), 2);
        logs += log(series_at(slow, i)->share / shares[i]);
    }
    attempt.mean_ratio = exp(logs / slow->len);
    attempt.worst_share = shares[0];
    if (has_effect)
        attempt.misfit = sqrt(squares / slow->len);
    return attempt;
}

static struct attempt better_of(struct attempt a, struct attempt b) { return b.misfit < a.misfit ? b : a; }

/* A rate that a fault limits is about proportional to the degree, so a free degree is found by iterating on that. */
static struct attempt try_suspect(const struct inquiry *inquiry, const struct suspect *suspect)
{
    struct attempt best = {suspect, .misfit = INFINITY};
    const double *degrees = suspect->degrees;
    for (int i = 0; !suspect->varies && degrees[i] > 0; i++)
        best = better_of(best, try_degree(inquiry, suspect, degrees[i]));
    double degree = CLAMP(inquiry->scene.finding->share, degrees[0], degrees[1]), last = 0;
    for (int step = 0; suspect->varies && step < SEARCH_STEPS && fabs(last / degree - 1) > 0.02; step++) {
        struct attempt attempt = try_degree(inquiry, suspect, last = degree);
        best = better_of(best, attempt);
        degree = CLAMP(degree * attempt.mean_ratio, degrees[0], degrees[1]);
    }
    return best;
}

/* Whether a run has certainly passed through whichever single part slowed the other. */
static bool covers(const struct series *sound, const struct series *slow)
{
    const struct measurement *a = series_row(sound), *b = series_row(slow);
    for (guint h = 0; sound->hosts->len > 0 && h < slow->hosts->len; h++)
        if (!series_has_host(sound, slow->hosts->pdata[h]) && !slow->typical)
            return false;
    if (b->experiment != EXPERIMENT_COLLECTIVE)
        return a->message.label == b->message.label;
    return a->experiment == EXPERIMENT_COLLECTIVE && a->ranks_per_node >= b->ranks_per_node &&
           (a->nodes >= b->nodes || slow->typical);
}

static bool is_refuted(const struct inquiry *inquiry, struct attempt attempt)
{
    const GPtrArray *sound = inquiry->sound.series;
    bool wanted[MOST_SOUND] = {0};
    double shares[MOST_SOUND] = {0};
    for (guint i = 0; i < sound->len; i++)
        wanted[i] = attempt.suspect->slows(&inquiry->scene, series_at(sound, i), attempt.degree) &&
                    (!attempt.suspect->is_local || covers(series_at(sound, i), series_at(inquiry->slow.series, 0)));
    if (!simulate(inquiry, &inquiry->sound, wanted, attempt.suspect, attempt.degree, shares))
        return true;
    for (guint i = 0; i < sound->len; i++)
        if (fmin(series_at(sound, i)->share, 1) > REFUTING * shares[i])
            return true;
    return false;
}

static int by_misfit(const void *a, const void *b)
{
    /* Within a few percent, the order of the table holds. */
    return order_of(floor(((const struct attempt *)a)->misfit / 0.04),
                    floor(((const struct attempt *)b)->misfit / 0.04));
}

static bool has_explanation(const struct finding *finding, const char *name)
{
    for (guint i = 0; i < finding->explanations->len; i++)
        if (g_str_equal(g_array_index(finding->explanations, struct explanation, i).name, name))
            return true;
    return false;
}

static void explain(const struct inquiry *inquiry, struct finding *finding)
{
    g_autoptr(GArray) attempts = g_array_new(FALSE, FALSE, sizeof(struct attempt));
    for (const struct suspect *suspect = suspects; suspect->name; suspect++) {
        struct attempt attempt = try_suspect(inquiry, suspect);
        if (attempt.misfit > WORST_FIT || is_refuted(inquiry, attempt))
            continue;
        attempt.misfit += suspect->varies ? PRICE_OF_FREEDOM * log(suspect->degrees[1] / suspect->degrees[0]) : 0;
        g_array_append_val(attempts, attempt);
    }
    g_array_sort(attempts, by_misfit);
    const struct attempt *sorted = (struct attempt *)attempts->data;
    bool one_area = attempts->len > 0;
    for (guint i = 0; i < attempts->len && finding->explanations->len < MOST_EXPLANATIONS; i++) {
        const struct suspect *suspect = sorted[i].suspect;
        if (sorted[i].misfit > sorted[0].misfit + TIE || has_explanation(finding, suspect->name))
            continue;
        struct explanation explanation = {suspect->name, suspect_text(suspect, sorted[i].degree), suspect->sign,
                                          sorted[i].worst_share * series_due_rate(series_at(finding->slow, 0))};
        g_array_append_val(finding->explanations, explanation);
        one_area &= suspect->area == sorted[0].suspect->area;
    }
    /* A collective across nodes shows a fault in the way between them, whichever part of that it lies in. */
    const struct series *worst = series_at(finding->slow, 0);
    if (one_area && !(series_is_nccl(worst) && finding->area == AREA_NETWORK))
        finding->area = sorted[0].suspect->area;
    if (finding->explanations->len == 1 && !finding->next_step)
        finding->next_step = sorted[0].suspect->next_step;
}

/* For a finding against the model, the series that the model has judged. For one that stands out from its likes, the
 * runs on the same hardware: in the same file, or on the hosts that all its runs share, or on the same NIC. */
static bool is_witness(const struct series *series, const struct finding *finding)
{
    const struct series *worst = series_at(finding->slow, 0);
    if (series->standing != SOUND || series_weight(series) < 0.5)
        return false;
    if (!worst->typical)
        return !series->typical;
    const struct measurement *row = series_row(series);
    if (row->file == series_row(worst)->file && row->hosts == series_row(worst)->hosts)
        return true;
    if (row->message.label != series_row(worst)->message.label && row->message.label &&
        series_row(worst)->message.label)
        return false;
    bool shares_hosts =
        worst->hosts->len == 0 && row->message.label && row->message.label == series_row(worst)->message.label;
    for (guint h = 0; h < worst->hosts->len; h++) {
        bool is_common = true;
        for (guint i = 0; i < finding->slow->len; i++)
            is_common &= series_has_host(series_at(finding->slow, i), worst->hosts->pdata[h]);
        if (is_common && !series_has_host(series, worst->hosts->pdata[h]))
            return false;
        shares_hosts |= is_common && series->kind != worst->kind;
    }
    return shares_hosts;
}

/* At most `most`, evenly spread, with the first and the last. */
static GPtrArray *some_of(const GPtrArray *all, guint most)
{
    GPtrArray *some = g_ptr_array_new();
    guint count = MIN(all->len, most);
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(some, all->pdata[count > 1 ? i * (all->len - 1) / (count - 1) : 0]);
    return some;
}

static int by_reach_and_size(const void *a, const void *b)
{
    const struct series *first = *(struct series *const *)a, *second = *(struct series *const *)b;
    const struct measurement *x = series_row(first), *y = series_row(second);
    int order = order_of(first->reach, second->reach);
    order = order ? order : order_of(x->nodes, y->nodes);
    return order ? order : order_of(x->ranks_per_node, y->ranks_per_node);
}

/* Of a copy between two, the GPU that more of the slow copies have. */
static int gpu_at_fault(const struct finding *finding)
{
    const struct measurement *worst = series_row(series_at(finding->slow, 0));
    int lead = 0;
    for (guint i = 0; series_is_peer_copy(series_at(finding->slow, 0)) && i < finding->slow->len; i++) {
        const struct measurement *row = series_row(series_at(finding->slow, i));
        lead += (row->gpu == worst->copy.peer || row->copy.peer == worst->copy.peer) -
                (row->gpu == worst->gpu || row->copy.peer == worst->gpu);
    }
    return lead > 0 ? worst->copy.peer : worst->gpu;
}

static void inquire(struct finding *finding, bool simulates, const GPtrArray *all, const struct baseline *baseline)
{
    g_autoptr(GPtrArray) witnesses = g_ptr_array_new();
    for (guint i = 0; simulates && i < all->len; i++)
        if (is_witness(series_at(all, i), finding))
            g_ptr_array_add(witnesses, series_at(all, i));
    g_ptr_array_sort(witnesses, by_reach_and_size);
    /* A larger job on a slow host may have other faults too, so only the runs that name the host test a cause. */
    g_autoptr(GPtrArray) telling = g_ptr_array_new();
    for (guint i = 0; i < finding->slow->len; i++)
        if (!series_at(finding->slow, i)->has_slow_host)
            g_ptr_array_add(telling, series_at(finding->slow, i));
    g_autoptr(GPtrArray) slow = some_of(telling, MOST_SLOW), sound = some_of(witnesses, MOST_SOUND);
    struct inquiry inquiry = {
        baseline, {&baseline->machine, finding, witnesses, gpu_at_fault(finding)}, {slow}, {sound}};
    if (simulates && time_series(&inquiry, slow, NULL, NULL, 1, inquiry.slow.healthy) &&
        time_series(&inquiry, sound, NULL, NULL, 1, inquiry.sound.healthy))
        explain(&inquiry, finding);
    if (!finding->next_step)
        finding->next_step = telling_benchmark(&inquiry.scene);
}

static int worst_first(const void *a, const void *b)
{
    return order_of((*(struct finding *const *)a)->share, (*(struct finding *const *)b)->share);
}

void find_causes(struct health *health, guint first, const GPtrArray *all, const GPtrArray *dumps,
                 const struct baseline *baseline)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (guint i = first; i < health->findings->len; i++) {
        struct finding *finding = health_finding(health, i);
        if (!finding->cause && dumps_show_far_nic(dumps, series_at(finding->slow, 0))) {
            finding->area = AREA_PCIE;
            finding->cause = "The dump shows a CPU between this GPU and this NIC, and GPUDirect is slow through it.";
            finding->next_step = "Test again with a NIC that shares the GPU's PCIe switch, and have jobs use that one.";
        }
        if (!finding->cause)
            g_ptr_array_add(open, finding);
    }
    g_ptr_array_sort(open, worst_first);
    for (guint i = 0; i < open->len; i++)
        inquire(open->pdata[i], i < MOST_SIMULATED_FINDINGS, all, baseline);
}
