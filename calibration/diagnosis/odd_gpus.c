/* A server's GPUs are wired alike, so each has the same set of rates to the others, however uneven those are among
 * themselves: bridged pairs, PCIe switches and sockets all repeat. A GPU whose set differs from the rest is odd. */
#include "calibration/diagnosis/phrases.h"
#include "calibration/diagnosis/symptoms.h"
#include "models/base/number_order.h"

/* A link that has lost half its lanes lies below this, and a GPU on the far socket above. */
#define ODD_SHARE 0.6
#define ODD_SHARE_ON_NVSWITCH 0.8 /* where all pairs are alike */

#define FASTEST_PCIE 64e9

enum view { BEST, MEDIAN_OUT, MEDIAN_IN, WORST };

struct matrix {
    GPtrArray *cells; /* series of one kind, file and host */
    int gpus;
    bool is_even; /* all pairs should be alike */
    double limit;
};

static int sender_of(const struct series *cell) { return series_row(cell)->gpu; }
static int receiver_of(const struct series *cell) { return series_row(cell)->copy.peer; }
static bool touches(const struct series *cell, int gpu) { return sender_of(cell) == gpu || receiver_of(cell) == gpu; }

static bool is_seen(const struct series *cell, int gpu, enum view view)
{
    return view == MEDIAN_OUT  ? sender_of(cell) == gpu
           : view == MEDIAN_IN ? receiver_of(cell) == gpu
                               : touches(cell, gpu);
}

static double rate_of(const struct matrix *matrix, int gpu, enum view view)
{
    g_autoptr(GArray) rates = values_new();
    for (guint i = 0; i < matrix->cells->len; i++) {
        const struct series *cell = series_at(matrix->cells, i);
        if (is_seen(cell, gpu, view) && (view != WORST || !series_is_slow(cell)))
            values_add(rates, series_rate(cell));
    }
    return values_quantile(rates, view == BEST ? 1 : view == WORST ? 0 : 0.5);
}

static double usual_rate(const struct matrix *matrix, enum view view)
{
    g_autoptr(GArray) rates = values_new();
    for (int gpu = 0; gpu < matrix->gpus; gpu++) {
        double rate = rate_of(matrix, gpu, view);
        if (!isnan(rate))
            values_add(rates, rate);
    }
    return values_quantile(rates, 0.5);
}

/* One finding holds a GPU's cells of all matrices. */
static void blame(struct series *cell, const char *devices, double due, const struct machine *machine,
                  struct health *health)
{
    const char *where = cell->hosts->len ? phrase("%s of %s", devices, (char *)cell->hosts->pdata[0]) : devices;
    struct finding *finding = NULL;
    for (guint i = 0; i < health->findings->len; i++)
        finding = health_finding(health, i)->where == where ? health_finding(health, i) : finding;
    if (!finding)
        finding = health_find(health, machine_area(machine, cell), where, NULL);
    cell->share = series_rate(cell) / due;
    finding_add_series(finding, cell);
    finding->symptom = shortfall_text(finding->slow);
}

static void find_gpus(const struct matrix *matrix, enum view view, const struct machine *machine, struct health *health)
{
    double usual = usual_rate(matrix, view);
    for (int gpu = 0; gpu < matrix->gpus; gpu++) {
        double own = rate_of(matrix, gpu, view);
        for (guint i = 0; own < matrix->limit * usual && i < matrix->cells->len; i++) {
            struct series *cell = series_at(matrix->cells, i);
            if (is_seen(cell, gpu, view) && cell->typical && !series_is_slow(cell) &&
                series_rate(cell) < matrix->limit * usual)
                blame(cell, phrase("GPU %d", gpu), usual, machine, health);
        }
    }
}

static const char *link_text(const struct series *cell)
{
    int a = sender_of(cell), b = receiver_of(cell);
    return phrase("the link between GPU %d and GPU %d", MIN(a, b), MAX(a, b));
}

/* Two GPUs that are otherwise sound, and lack the one fast peer that the others have, have lost their bridge. */
static void find_lost_bridge(const struct matrix *matrix, const struct machine *machine, struct health *health)
{
    double usual = usual_rate(matrix, BEST);
    g_autofree bool *lacks = g_new0(bool, matrix->gpus);
    for (int gpu = 0; gpu < matrix->gpus; gpu++)
        lacks[gpu] = rate_of(matrix, gpu, BEST) < matrix->limit * usual;
    for (guint i = 0; i < matrix->cells->len; i++) {
        struct series *cell = series_at(matrix->cells, i);
        if (lacks[sender_of(cell)] && lacks[receiver_of(cell)] && cell->typical && !series_is_slow(cell) &&
            usual > FASTEST_PCIE * (series_row(cell)->both_ways ? 2 : 1))
            blame(cell, link_text(cell), usual, machine, health);
    }
}

/* On an NVSwitch no pair is slow by design, even where too few GPUs are left to show it. */
static void find_pairs(const struct matrix *matrix, const struct machine *machine, struct health *health)
{
    double usual = usual_rate(matrix, matrix->is_even ? BEST : WORST);
    for (guint i = 0; i < matrix->cells->len; i++) {
        struct series *cell = series_at(matrix->cells, i);
        if (cell->typical && !series_is_slow(cell) && series_rate(cell) < matrix->limit * usual)
            blame(cell, link_text(cell), usual, machine, health);
    }
}

static void inspect(GPtrArray *cells, const struct machine *machine, struct health *health)
{
    bool by_nvswitch = machine->knows_gpu && machine->has_nvswitch && !series_row(series_at(cells, 0))->copy.staged;
    struct matrix matrix = {cells, 0, by_nvswitch, by_nvswitch ? ODD_SHARE_ON_NVSWITCH : ODD_SHARE};
    for (guint i = 0; i < cells->len; i++)
        matrix.gpus = MAX(matrix.gpus, 1 + MAX(sender_of(series_at(cells, i)), receiver_of(series_at(cells, i))));
    find_gpus(&matrix, MEDIAN_OUT, machine, health);
    find_gpus(&matrix, MEDIAN_IN, machine, health);
    find_lost_bridge(&matrix, machine, health);
    find_pairs(&matrix, machine, health);
}

void find_odd_gpus(const GPtrArray *all, const struct machine *machine, struct health *health)
{
    g_autoptr(GPtrArray) kinds = series_by_kind(all);
    for (guint k = 0; k < kinds->len; k++) {
        const GPtrArray *alike = kinds->pdata[k];
        if (!series_is_peer_copy(series_at(alike, 0)) || series_weight(series_at(alike, 0)) < 1)
            continue;
        for (guint first = 0, end = 0; first < alike->len; first = end) {
            g_autoptr(GPtrArray) cells = g_ptr_array_new();
            const char *file = series_row(series_at(alike, first))->file;
            while (end < alike->len && series_row(series_at(alike, end))->file == file)
                g_ptr_array_add(cells, series_at(alike, end++));
            inspect(cells, machine, health);
        }
    }
}
