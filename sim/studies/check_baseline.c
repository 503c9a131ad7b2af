#include "sim/studies/check_baseline.h"

#include <math.h>

#include "calibration/diagnosis/builds.h"
#include "calibration/diagnosis/phrases.h"
#include "calibration/diagnosis/symptoms.h"
#include "models/parts/gpu_names.h"
#include "sim/studies/check_trials.h"

#define CLOSE_FIT 0.22   /* a misfit that leaves no reason to try another build */
#define PASSABLE_FIT 0.4 /* of the series that a build changes; a build that fits worse explains nothing */
#define CLEARLY_BETTER 0.1

struct search {
    struct baseline *baseline;
    const GPtrArray *all, *typical;
    bool is_open;       /* the platform's parameters may be filled in */
    double *shares;     /* of the typical series, on the platform as it stands */
    bool lowered_ports; /* nic_rate= has been set, and is a default all the same */
};

void baseline_free(struct baseline *baseline)
{
    g_clear_pointer(&baseline->subject, subject_free);
    g_free(baseline);
}

static bool is_open(const struct search *search, const char *name)
{
    const struct parameter *parameter = settings_parameter(search->baseline->subject->settings, SCOPE_PLATFORM, name);
    return search->is_open && parameter &&
           (!parameter->given || (search->lowered_ports && g_str_equal(name, "nic_rate")));
}

/* The subject with further settings, "name=value" with spaces between; or NULL if the platform refuses them. It has no
 * source of its own. */
static struct subject *vary(const struct subject *subject, const char *words)
{
    owned(subject) varied = g_new0(struct subject, 1);
    varied->settings = settings_copy(subject->settings);
    g_auto(GStrv) assignments = g_strsplit(words, " ", -1);
    for (char **assignment = assignments; *assignment; assignment++)
        if (!settings_parse(varied->settings, *assignment, NULL))
            return NULL;
    varied->platform = platform_build(subject->source, varied->settings, NULL, NULL);
    return varied->platform && settings_check_taken(varied->settings, NULL) ? g_steal_pointer(&varied) : NULL;
}

static void describe(struct baseline *baseline)
{
    struct machine before = baseline->machine;
    baseline->machine = machine_of(baseline->subject->platform->cluster);
    baseline->machine.is_calibrated = baseline->subject->platform->evidence;
    baseline->machine.knows_gpu = before.knows_gpu;
    baseline->machine.knows_node_size = before.knows_node_size;
    baseline->machine.knows_uplinks = before.knows_uplinks;
}

static void replace_subject(struct baseline *baseline, struct subject *varied)
{
    varied->source = g_steal_pointer(&baseline->subject->source);
    subject_free(baseline->subject);
    baseline->subject = varied;
    describe(baseline);
}

static void adopt_stated(const struct search *search, const struct settings *stated)
{
    for (guint i = 0; i < stated->assignments->len; i++) {
        const struct assignment *assignment = settings_assignment(stated, i);
        struct subject *varied =
            is_open(search, assignment->name)
                ? vary(search->baseline->subject, phrase("%s=%s", assignment->name, assignment->value))
                : NULL;
        if (varied)
            replace_subject(search->baseline, varied);
    }
}

/* A series does as well as the best of its largest sizes. With `keeps`, the series take the result. */
static bool find_shares(const struct search *search, const struct settings *settings, double *shares, bool keeps,
                        GError **error)
{
    const GPtrArray *typical = search->typical;
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct measurement));
    for (guint i = 0; i < typical->len; i++)
        for (guint s = series_first_judged(series_at(typical, i)); s < series_at(typical, i)->samples->len; s++)
            trial_add_row(rows, series_at(typical, i), s, NULL);
    g_autofree double *seconds = g_new(double, rows->len + 1);
    if (!trial_run(&(struct trial){search->baseline->subject->source, settings}, rows, seconds, error))
        return false;
    const double *next = seconds;
    for (guint i = 0; i < typical->len; i++) {
        struct series *series = series_at(typical, i);
        shares[i] = 0;
        for (guint s = series_first_judged(series); s < series->samples->len; s++, next++) {
            struct sample *sample = series_sample(series, s);
            bool is_best = *next / sample->row.seconds >= shares[i];
            shares[i] = fmax(shares[i], *next / sample->row.seconds);
            if (!keeps)
                continue;
            sample->healthy = *next;
            series->judged = is_best ? s : series->judged;
            series->share = shares[i];
        }
    }
    return true;
}

static bool tells_of_build(const struct series *series)
{
    return series_weight(series) >= 0.5 && !series_states_detour(series) && series->reach != REACH_GPU;
}

/* How much better `shares` fit than the search's own, on the series that differ. It is 0 unless they fit passably, or
 * the best of them closely, as where a fault slows the others. A stand-in may be too slow as well as too fast. */
static double gain_of(const struct search *search, const struct build_choice *choice, const double *shares)
{
    double before = 0, after = 0, best_share = 0;
    int changed = 0;
    for (guint i = 0; i < search->typical->len; i++) {
        if (!tells_of_build(series_at(search->typical, i)) || fabs(log(shares[i] / search->shares[i])) < 0.02)
            continue;
        before += choice->takes_nearest ? fabs(log(search->shares[i])) : share_misfit(search->shares[i]);
        after += choice->takes_nearest ? fabs(log(shares[i])) : share_misfit(shares[i]);
        best_share = fmax(best_share, shares[i]);
        changed++;
    }
    bool fits = choice->takes_nearest || after < PASSABLE_FIT * changed || share_misfit(best_share) < CLOSE_FIT;
    return fits && before - after > CLEARLY_BETTER * changed ? before - after : 0;
}

static bool fits_closely(const struct search *search, unsigned reaches)
{
    for (guint i = 0; i < search->typical->len; i++) {
        const struct series *series = series_at(search->typical, i);
        if (tells_of_build(series) && reaches & 1U << series->reach && share_misfit(search->shares[i]) > CLOSE_FIT)
            return false;
    }
    return true;
}

/* The settings that were adopted, or NULL if the default stands. */
static const char *choose_build(struct search *search, const struct build_choice *choice)
{
    if (fits_closely(search, choice->reaches))
        return NULL;
    g_autoptr(GPtrArray) builds = choice->builds(search->all, &search->baseline->machine);
    g_autofree double *shares = g_new(double, search->typical->len), *best_shares = NULL;
    owned(subject) best = NULL;
    const char *chosen = NULL;
    double best_gain = 0;
    for (guint i = 0; i < builds->len; i++) {
        owned(subject) varied = vary(search->baseline->subject, builds->pdata[i]);
        double gain =
            varied && find_shares(search, varied->settings, shares, false, NULL) ? gain_of(search, choice, shares) : 0;
        if (gain <= best_gain * (1 + CLEARLY_BETTER))
            continue;
        g_clear_pointer(&best, subject_free);
        g_free(best_shares);
        best = g_steal_pointer(&varied);
        best_shares = g_memdup2(shares, search->typical->len * sizeof *shares);
        best_gain = gain;
        chosen = builds->pdata[i];
    }
    if (!best)
        return NULL;
    replace_subject(search->baseline, g_steal_pointer(&best));
    g_free(search->shares);
    search->shares = g_steal_pointer(&best_shares);
    return chosen;
}

/* Nobody buys ports that the server's PCIe generation cannot feed. */
static void lower_default_ports(struct search *search)
{
    const struct machine *machine = &search->baseline->machine;
    double rate = machine_slot_bound_rate(machine);
    if (!is_open(search, "nic_rate") || rate == machine->nic_rate)
        return;
    owned(subject) varied = vary(search->baseline->subject, phrase("nic_rate=%s", nic_rate_literal(rate)));
    if (varied && find_shares(search, varied->settings, search->shares, false, NULL)) {
        replace_subject(search->baseline, g_steal_pointer(&varied));
        search->lowered_ports = true;
    }
}

/* Whether the machine has changed. */
static bool choose_builds(struct search *search, struct health *health)
{
    g_autoptr(GPtrArray) defaults = g_ptr_array_new(), fitted = g_ptr_array_new();
    for (const struct build_choice *choice = build_choices; choice->parameter; choice++) {
        if (!is_open(search, choice->parameter) || !choice->matters(search->typical, &search->baseline->machine))
            continue;
        if (choice->follows_slot)
            lower_default_ports(search);
        const char *chosen = choose_build(search, choice);
        const char *value =
            chosen ? NULL : build_default(choice, search->baseline->subject->settings, &search->baseline->machine);
        if (chosen || value)
            names_add(chosen ? fitted : defaults, chosen ? chosen : phrase("%s=%s", choice->parameter, value));
    }
    if (fitted->len > 0)
        health_remark(health, ASSUMED,
                      "%s, since the rates fit that best. If the hardware is faster, say so: the verdict may change.",
                      phrase_list(fitted, fitted->len));
    if (defaults->len > 0)
        health_remark(health, ASSUMED, "%s, since nothing says otherwise. If the hardware differs, say so.",
                      phrase_list(defaults, defaults->len));
    health->is_conditional |= fitted->len > 0;
    search->baseline->machine.is_guessed = fitted->len + defaults->len > 0;
    return fitted->len > 0 || search->lowered_ports;
}

/* Of what the files state, only the GPU and the kind of network reach subject_settle. */
static struct subject *open_subject(const GPtrArray *all, const struct measurements *measurements,
                                    const struct settings *given, struct health *health, GError **error)
{
    owned(measurements) stated = measurements_new();
    const char *product = all->len ? series_at(all, 0)->product : NULL;
    for (guint i = 0; i < measurements->observations->len; i++) {
        const struct observation *observation = &g_array_index(measurements->observations, struct observation, i);
        if ((g_str_equal(observation->name, "gpu") && observation->text == product) ||
            g_str_equal(observation->name, "link_type"))
            g_array_append_vals(stated->observations, observation, 1);
    }
    owned(settings) settings = settings_copy(given);
    owned(calibration) calibration = calibration_new();
    struct subject *subject = subject_settle(stated, settings, TO_VALIDATE, calibration, error);
    bool is_chosen = settings_peek(given, "gpu") || settings_peek(given, "platform");
    for (guint i = 0; is_chosen && i < calibration->findings->len; i++)
        health_remark(health, ASSUMED, "%s", (char *)calibration->findings->pdata[i]);
    return subject;
}

static unsigned reaches_of(const GPtrArray *typical)
{
    unsigned reaches = 0;
    for (guint i = 0; i < typical->len; i++)
        reaches |= 1U << series_at(typical, i)->reach | (series_is_nccl(series_at(typical, i)) ? 1U << REACH_PEERS : 0);
    return reaches;
}

/* A stand-in's own speed says nothing of an unknown GPU's. */
static void judge(const struct search *search, struct health *health)
{
    const struct machine *machine = &search->baseline->machine;
    for (guint i = 0; i < search->typical->len; i++) {
        struct series *series = series_at(search->typical, i);
        if (machine->knows_gpu || series->reach != REACH_GPU)
            series->standing = SOUND;
    }
    const char *text = machine_text(machine, reaches_of(search->typical));
    if (*text)
        names_add(health->machines, machine->is_calibrated ? search->baseline->subject->platform->name : text);
}

struct baseline *baseline_settle(const GPtrArray *all, const GPtrArray *typical, const GPtrArray *dumps,
                                 const struct measurements *measurements, const struct settings *given,
                                 struct health *health, GError **error)
{
    owned(baseline) baseline = g_new0(struct baseline, 1);
    if (!(baseline->subject = open_subject(all, measurements, given, health, error)))
        return NULL;
    describe(baseline);
    const char *named = settings_peek(given, "platform");
    struct search search = {baseline, all, typical, !named || g_str_equal(named, "generic")};
    const char *product = all->len ? series_at(all, 0)->product : NULL;
    bool is_listed = product && baseline->machine.gpu && gpu_likeness(baseline->machine.gpu->name, product) > 0 &&
                     !gpu_differs_in_form(baseline->machine.gpu->name, product);
    owned(settings) dumped = dumps_hardware(dumps);
    if (is_listed)
        settings_set(dumped, "gpu", baseline->machine.gpu->name);
    drop_too_small_node(all, dumped);
    adopt_stated(&search, dumped);
    baseline->machine.knows_gpu = !is_open(&search, "gpu");
    baseline->machine.knows_node_size = !is_open(&search, "gpus_per_node");
    baseline->machine.knows_uplinks = settings_peek(given, "oversubscription") || baseline->machine.is_calibrated;
    owned(settings) logged = logged_hardware(all, &baseline->machine);
    adopt_stated(&search, logged);

    search.shares = g_new(double, typical->len + 1);
    bool runs = find_shares(&search, baseline->subject->settings, search.shares, true, error);
    if (runs && choose_builds(&search, health))
        runs = find_shares(&search, baseline->subject->settings, search.shares, true, error);
    g_free(search.shares);
    if (!runs)
        return NULL;
    if (product && !baseline->machine.knows_gpu)
        health_remark(
            health, UNTESTED,
            "the rates of '%s' against a data sheet, as it is not among the parts. Name the nearest with gpu=.",
            product);
    judge(&search, health);
    return g_steal_pointer(&baseline);
}
