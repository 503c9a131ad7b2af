/* Finds what the slow runs of one kind have in common, and the sound ones lack: a node, a NIC or a GPU. */
#include <string.h>

#include "calibration/diagnosis/phrases.h"
#include "calibration/diagnosis/symptoms.h"
#include "models/base/number_order.h"

enum { MOST_NAMED = 4 };

#define ODD_SHARE_TO_HOST 0.6 /* memory on the far socket costs a copy up to a third */

/* Something that runs have in common. */
struct culprit {
    const char *name;
    int slow, sound; /* runs that it has a part in; the slow ones count until they are blamed on another */
};

/* A culprit, or an earlier finding, with the slow runs that it has a part in. */
struct charge {
    struct finding *earlier;
    const char *where, *next_step;
    GPtrArray *runs, *hosts;
    bool is_in_one_device;
    double best_share; /* of its runs. Another culprit may slow some of them further, but not all. */
};

struct lineup {
    GPtrArray *culprits; /* in the order first met */
    GHashTable *by_name;
    GPtrArray *odd, *parts; /* the slow series, and the names of each one's parts */
    GHashTable *charged;    /* the slow series that some charge has */
    GArray *charges;
};

static void charge_clear(void *pointer)
{
    struct charge *charge = pointer;
    g_ptr_array_unref(charge->runs);
    g_ptr_array_unref(charge->hosts);
}

static bool is_odd(const struct series *series)
{
    double limit = series->reach == REACH_HOST ? ODD_SHARE_TO_HOST : ODD_RUN_SHARE;
    return series->typical && series->share < limit * sqrt(series_weight(series));
}

/* The widest come first, so that a node is named where all its NICs are slow. */
static GPtrArray *parts_of(const struct series *series)
{
    GPtrArray *parts = g_ptr_array_copy(series->hosts, NULL, NULL);
    const char *devices = series_is_peer_copy(series) ? "" : series_devices(series);
    for (guint h = 0; *devices && h < series->hosts->len; h++)
        names_add(parts, phrase("%s of %s", devices, (char *)series->hosts->pdata[h]));
    if (*devices)
        names_add(parts, devices);
    return parts;
}

static void enlist(struct lineup *lineup, struct series *series, bool is_slow)
{
    g_autoptr(GPtrArray) parts = parts_of(series);
    for (guint i = 0; i < parts->len; i++) {
        struct culprit *culprit = g_hash_table_lookup(lineup->by_name, parts->pdata[i]);
        if (!culprit) {
            g_ptr_array_add(lineup->culprits, culprit = g_new0(struct culprit, 1));
            g_hash_table_insert(lineup->by_name, (char *)(culprit->name = parts->pdata[i]), culprit);
        }
        culprit->slow += is_slow;
        culprit->sound += !is_slow;
    }
    if (is_slow) {
        g_ptr_array_add(lineup->odd, series);
        g_ptr_array_add(lineup->parts, g_steal_pointer(&parts));
    }
}

/* Among many runs, one sound one does not clear a part whose fault comes and goes. */
static bool is_suspect(const struct culprit *culprit)
{
    return culprit->slow > 0 && 4 * culprit->sound <= culprit->slow;
}

static const struct culprit *likeliest(const struct lineup *lineup)
{
    const struct culprit *best = NULL;
    for (guint i = 0; i < lineup->culprits->len; i++) {
        const struct culprit *culprit = lineup->culprits->pdata[i];
        if (is_suspect(culprit) && (!best || culprit->slow > best->slow))
            best = culprit;
    }
    return best;
}

/* Hosts that have a part in just the same slow runs cannot be told apart. */
static void name_with_rivals(const struct lineup *lineup, const struct culprit *culprit, const GPtrArray *runs,
                             struct charge *charge)
{
    const struct series *first = series_at(runs, 0);
    g_autoptr(GPtrArray) rivals = g_ptr_array_new();
    for (guint h = 0; h < first->hosts->len; h++) {
        const char *host = first->hosts->pdata[h];
        bool is_host = series_has_host(first, culprit->name);
        const char *name = is_host ? host : phrase("%s of %s", series_devices(first), host);
        const struct culprit *rival = g_hash_table_lookup(lineup->by_name, name);
        bool is_rival = rival && is_suspect(rival);
        for (guint i = 0; is_rival && i < runs->len; i++)
            is_rival = series_has_host(series_at(runs, i), host);
        if (is_rival) {
            names_add(rivals, name);
            names_add(charge->hosts, host);
        }
    }
    charge->is_in_one_device = !series_has_host(first, culprit->name);
    charge->where = rivals->len < 2 ? culprit->name : phrase("one of %s", phrase_list(rivals, MOST_NAMED));
    if (rivals->len > 1)
        charge->next_step =
            "Run the same benchmark with each of these nodes beside sound ones, and check all the logs together.";
    if (!g_ptr_array_find(rivals, culprit->name, NULL))
        g_ptr_array_set_size(charge->hosts, 0); /* a device that is slow on every node */
}

static void add_runs(struct finding *finding, const GPtrArray *runs)
{
    for (guint i = 0; i < runs->len; i++)
        finding_add_series(finding, series_at(runs, i));
    finding->symptom = shortfall_text(finding->slow);
}

/* One finding holds a culprit's runs of all kinds. */
static struct finding *report(const char *where, const GPtrArray *runs, bool is_doubt, const struct machine *machine,
                              struct health *health)
{
    enum area area = machine_area(machine, series_at(runs, 0));
    struct finding *finding = NULL;
    for (guint i = 0; i < health->findings->len; i++) {
        struct finding *old = health_finding(health, i);
        if (old->where == where && old->area == area && old->is_doubt == is_doubt && !old->cause)
            finding = old;
    }
    if (!finding)
        finding = health_find(health, area, where, NULL);
    finding->is_doubt = is_doubt;
    add_runs(finding, runs);
    return finding;
}

/* On some of a PCIe server's GPUs a collective's rate depends on which. On the same nodes, an all-reduce that does not
 * say so may have been held to one algorithm. */
static bool may_differ_by_design(const struct series *series, const struct machine *machine, bool on_other_hosts)
{
    const struct measurement *row = series_row(series);
    if (!series_is_nccl(series))
        return false;
    if (row->nodes == 1 && row->ranks_per_node < machine->gpus && !machine_has_full_nvlink(machine))
        return !on_other_hosts && (machine->knows_node_size || row->ranks_per_node == 2);
    return !on_other_hosts && row->collective.op == ALL_REDUCE && !row->collective.algorithm &&
           machine_has_full_nvlink(machine) && series->share > 0.5;
}

/* Once a run is charged to one part, it no longer counts against its others. */
static void charge_run(struct lineup *lineup, struct charge *charge, guint odd)
{
    struct series *series = series_at(lineup->odd, odd);
    const GPtrArray *parts = lineup->parts->pdata[odd];
    g_ptr_array_add(charge->runs, series);
    charge->best_share = fmax(charge->best_share, series->share);
    if (g_hash_table_add(lineup->charged, series))
        for (guint i = 0; i < parts->len; i++)
            ((struct culprit *)g_hash_table_lookup(lineup->by_name, parts->pdata[i]))->slow--;
}

static void charge_earlier_finding(struct lineup *lineup, struct finding *finding)
{
    struct charge charge = {finding, .runs = g_ptr_array_new(), .hosts = g_ptr_array_new()};
    for (guint i = 0; i < lineup->odd->len; i++)
        if (finding_holds_back(finding, series_at(lineup->odd, i)))
            charge_run(lineup, &charge, i);
    g_array_append_val(lineup->charges, charge);
}

static void charge_culprit(struct lineup *lineup, const struct culprit *culprit)
{
    struct charge charge = {.runs = g_ptr_array_new(), .hosts = g_ptr_array_new()};
    g_autoptr(GPtrArray) uncharged = g_ptr_array_new();
    for (guint i = 0; i < lineup->odd->len; i++)
        if (g_ptr_array_find(lineup->parts->pdata[i], culprit->name, NULL) &&
            !g_hash_table_contains(lineup->charged, lineup->odd->pdata[i]))
            g_ptr_array_add(uncharged, lineup->odd->pdata[i]);
    name_with_rivals(lineup, culprit, uncharged, &charge);
    for (guint i = 0; i < lineup->odd->len; i++)
        if (g_ptr_array_find(lineup->parts->pdata[i], culprit->name, NULL))
            charge_run(lineup, &charge, i);
    g_array_append_val(lineup->charges, charge);
}

static int slowest_first(const void *a, const void *b)
{
    const struct charge *first = a, *second = b;
    int order = order_of(first->best_share, second->best_share);
    return order || !first->earlier || !second->earlier ? order
                                                        : order_of(first->earlier->share, second->earlier->share);
}

/* A run with two culprits belongs to the slower one, which sets its rate. */
static void blame_culprits(const struct lineup *lineup, const struct machine *machine, struct health *health)
{
    g_array_sort(lineup->charges, slowest_first);
    for (guint c = 0; c < lineup->charges->len; c++) {
        const struct charge *charge = &g_array_index(lineup->charges, struct charge, c);
        g_autoptr(GPtrArray) runs = g_ptr_array_new();
        for (guint i = 0; i < charge->runs->len; i++)
            if (!series_is_slow(series_at(charge->runs, i)))
                g_ptr_array_add(runs, charge->runs->pdata[i]);
        if (runs->len == 0)
            continue;
        if (charge->earlier) {
            add_runs(charge->earlier, runs);
            continue;
        }
        struct finding *finding = report(charge->where, runs, false, machine, health);
        finding->next_step = charge->next_step;
        finding->is_in_one_device = charge->is_in_one_device;
        for (guint h = 0; h < charge->hosts->len; h++)
            names_add(finding->hosts, charge->hosts->pdata[h]);
    }
}

static bool same_hosts(const struct series *a, const struct series *b)
{
    for (guint h = 0; h < a->hosts->len; h++)
        if (!series_has_host(b, a->hosts->pdata[h]))
            return false;
    return true;
}

/* Each of these runs' nodes did well in another, so the fault lies between them, or in how the run was started. */
static void blame_runs(const struct lineup *lineup, const struct machine *machine, struct health *health)
{
    g_autoptr(GPtrArray) places = g_ptr_array_new(), runs = g_ptr_array_new();
    bool is_doubt = true, between_hosts = true;
    for (guint i = 0; i < lineup->odd->len; i++) {
        struct series *series = series_at(lineup->odd, i);
        if (series_is_slow(series))
            continue;
        bool elsewhere = !same_hosts(series, series->typical);
        is_doubt &= may_differ_by_design(series, machine, elsewhere);
        between_hosts &= elsewhere && series->hosts->len == 2;
        names_add(places, elsewhere && series->hosts->len == 2
                              ? phrase("%s to %s", (char *)series->hosts->pdata[0], (char *)series->hosts->pdata[1])
                              : series_row(series)->file);
        g_ptr_array_add(runs, series);
    }
    if (runs->len == 0)
        return;
    const char *where = phrase("the %s %s", between_hosts ? "way from" : "run of", phrase_list(places, MOST_NAMED));
    struct finding *finding = report(where, runs, is_doubt, machine, health);
    if (between_hosts) {
        finding->cause =
            "Each of these nodes is sound with another partner, so the fault lies in the switches or cables "
            "between them, or in other jobs' traffic there.";
        finding->next_step = "Repeat the pair, follow its route with `ibtracert`, and give `ibnetdiscover`'s output to "
                             "`rackcast check`.";
    }
}

/* Of a matrix of copies between GPUs, only the best stands for its node; odd_gpus.c has looked inside it. */
static bool stands_for_its_run(const struct series *series, GHashTable *best_by_file)
{
    return !series_is_peer_copy(series) || g_hash_table_lookup(best_by_file, series_row(series)->file) == series;
}

static void inspect(const GPtrArray *alike, const struct machine *machine, struct health *health)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL), best_by_file = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) culprits = g_ptr_array_new_with_free_func(g_free), odd = g_ptr_array_new();
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) charged = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) charges = g_array_new(FALSE, FALSE, sizeof(struct charge));
    g_array_set_clear_func(charges, charge_clear);
    struct lineup lineup = {culprits, by_name, odd, parts, charged, charges};
    for (guint i = 0; i < alike->len; i++) {
        const char *file = series_row(series_at(alike, i))->file;
        const struct series *best = g_hash_table_lookup(best_by_file, file);
        if (!best || series_rate(series_at(alike, i)) > series_rate(best))
            g_hash_table_insert(best_by_file, (char *)file, series_at(alike, i));
    }
    for (guint i = 0; i < alike->len; i++) {
        struct series *series = series_at(alike, i);
        if (!series_is_slow(series) && stands_for_its_run(series, best_by_file))
            enlist(&lineup, series, is_odd(series));
    }
    for (guint i = 0; i < health->findings->len; i++)
        charge_earlier_finding(&lineup, health_finding(health, i));
    for (const struct culprit *culprit; (culprit = likeliest(&lineup));)
        charge_culprit(&lineup, culprit);
    blame_culprits(&lineup, machine, health);
    blame_runs(&lineup, machine, health);
}

/* Runs on fewer nodes place a fault more closely, and so do those on single devices. */
static int narrowest_first(const void *a, const void *b)
{
    const struct series *first = series_at(*(GPtrArray *const *)a, 0), *second = series_at(*(GPtrArray *const *)b, 0);
    int order = order_of(series_row(first)->nodes, series_row(second)->nodes);
    return order ? order : order_of(series_is_nccl(first), series_is_nccl(second));
}

void find_odd_runs(const GPtrArray *all, const struct machine *machine, struct health *health)
{
    g_autoptr(GPtrArray) kinds = series_by_kind(all);
    g_ptr_array_sort(kinds, narrowest_first);
    for (guint k = 0; k < kinds->len; k++)
        inspect(kinds->pdata[k], machine, health);
}
