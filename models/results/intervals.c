#include "models/results/intervals.h"

#include <math.h>

#define SMALL (32 << 10)  /* below this size latency rules, */
#define LARGE (256 << 20) /* and above this bandwidth */
#define PRIOR_ROWS 4      /* a band's scatter is drawn to its family's, as by so many rows */

/* In the logarithm of time. */
struct width {
    double faster, slower;
};

/* What is predicted. A NULL op and a size of 0 stand for any. */
struct question {
    const char *op;
    unsigned family;
    int hosts;
    double ranks_per_host, size;
    bool is_latency;     /* of a transfer of any size: the part of its time that does not grow with the size */
    double call_seconds; /* of one collective of that size, where it is known */
};

static double square(double value) { return value * value; }

static struct width width_of(const double doubts[DOUBT_COUNT])
{
    struct width squares = {0};
    for (int d = 0; d < DOUBT_COUNT; d++) {
        squares.faster += square(doubts[d] * doubt_widths[d].faster);
        squares.slower += square(doubts[d] * doubt_widths[d].slower);
    }
    return (struct width){sqrt(squares.faster), sqrt(squares.slower)};
}

static enum size_band band_of(double size)
{
    if (size > LARGE)
        return LARGE_SIZES;
    return size > 0 && size < SMALL ? SMALL_SIZES : MIDDLING_SIZES;
}

/* To NCCL an NVLink domain is one host. */
static struct question question_of(const struct cluster *cluster, const struct coverage *rows)
{
    int domain = rows->family == OF_NCCL ? cluster->nodes[0].type->domain_nodes : 1;
    int hosts = (rows->nodes + domain - 1) / domain;
    return (struct question){rows->op, rows->family, hosts, (double)rows->nodes * rows->ranks_per_node / hosts,
                             rows->largest};
}

/* Whether PCIe joins the node's GPUs to each other, or a lone one to its NIC through a root complex. */
static bool is_pcie_server(const struct node_type *type)
{
    int gpus = type->counts[DEVICE_GPU];
    if (gpus == 0 || type->counts[DEVICE_NVSWITCH] > 0)
        return false;
    int first = type->by_kind[DEVICE_GPU][0];
    if (gpus > 1)
        return !node_leg(type, first, type->by_kind[DEVICE_GPU][1])->nvlink ||
               !node_leg(type, first, type->by_kind[DEVICE_GPU][gpus / 2])->nvlink;
    return type->counts[DEVICE_NIC] > 0 && node_leg(type, first, type->by_kind[DEVICE_NIC][0])->through_root;
}

static enum doubt stock_doubt(const struct cluster *cluster, const struct question *asked)
{
    enum size_band band = asked->is_latency ? SMALL_SIZES : band_of(asked->size);
    if (asked->family == OF_NCCL) {
        enum doubt by_nvlink = asked->hosts > 1 ? STOCK_NETWORK_SMALL : STOCK_NVLINK_SMALL;
        return (is_pcie_server(cluster->nodes[0].type) ? STOCK_PCIE_SMALL : by_nvlink) + band;
    }
    if (asked->family == OF_MESSAGES)
        return band == SMALL_SIZES ? STOCK_SMALL_MESSAGES : STOCK_MESSAGES;
    if (asked->family == OF_COPIES)
        return band == SMALL_SIZES ? STOCK_SMALL_COPIES : STOCK_COPIES;
    return STOCK_KERNELS;
}

/* The more GPUs share a PCIe tree, the more rests on root complexes, of which data sheets say nothing. */
static void add_stock_doubt(const struct cluster *cluster, const struct question *asked, double doubts[DOUBT_COUNT])
{
    enum doubt doubt = stock_doubt(cluster, asked);
    doubts[doubt] =
        doubt == STOCK_PCIE_MIDDLING || doubt == STOCK_PCIE_LARGE ? fmax(1, log2(asked->ranks_per_host)) : 1;
    doubts[STOCK_MORE_HOSTS] = asked->family == OF_NCCL ? sqrt(log2(fmax(1, asked->hosts / 2.0))) : 0;
}

static void doubt_distance(const struct coverage *band, const struct question *seen, const struct question *asked,
                           double doubts[DOUBT_COUNT])
{
    double beyond = asked->size > 0 ? fmax(band->smallest / asked->size, asked->size / band->largest) : 1;
    double growth = sqrt(fabs(log2((double)asked->hosts / seen->hosts)));
    bool is_large = band_of(asked->size) == LARGE_SIZES;
    doubts[MORE_HOSTS_SMALL + band_of(asked->size)] = growth;
    doubts[is_large ? FROM_TWO_HOSTS_LARGE : FROM_TWO_HOSTS] = seen->hosts == 2 ? growth : 0;
    doubts[OTHER_RANKS] = fabs(log2(asked->ranks_per_host / seen->ranks_per_host));
    doubts[OTHER_SIZE] = log2(fmax(1, beyond));
    doubts[is_large ? OTHER_OPERATION_LARGE : OTHER_OPERATION] = asked->op && asked->op != seen->op;
}

/* In doublings, of which those of the size count least. It does not use the widths, which are fitted to its result. */
static double distance_of(const double doubts[DOUBT_COUNT])
{
    double growth = doubts[MORE_HOSTS_SMALL] + doubts[MORE_HOSTS_MIDDLING] + doubts[MORE_HOSTS_LARGE];
    return square(growth) + doubts[OTHER_RANKS] + doubts[OTHER_SIZE] / 2 +
           2 * (doubts[OTHER_OPERATION] + doubts[OTHER_OPERATION_LARGE]);
}

/* False if no row bears on the question: those inside a host say nothing of the network, nor the reverse. */
static bool doubt_nearest(const struct cluster *cluster, const struct evidence *evidence, const struct question *asked,
                          double doubts[DOUBT_COUNT])
{
    const struct coverage *nearest = NULL;
    double least = INFINITY, squares = 0, rows = 0;
    for (guint i = 0; evidence && i < evidence->coverage->len; i++) {
        const struct coverage *band = &g_array_index(evidence->coverage, struct coverage, i);
        struct question seen = question_of(cluster, band);
        if (seen.family != asked->family || (seen.hosts > 1) != (asked->hosts > 1))
            continue;
        squares += band->rows * square(band->scatter);
        rows += band->rows;
        double own[DOUBT_COUNT] = {0};
        doubt_distance(band, &seen, asked, own);
        if (distance_of(own) < least) {
            least = distance_of(own);
            nearest = band;
        }
    }
    if (!nearest)
        return false;
    struct question seen = question_of(cluster, nearest);
    doubt_distance(nearest, &seen, asked, doubts);
    double own_rows = asked->size > 0 ? nearest->rows : 0;
    doubts[asked->family == OF_NCCL ? CALIBRATED_SMALL + band_of(asked->size) : CALIBRATED_BUT_NCCL] = 1;
    doubts[SCATTER] =
        sqrt((own_rows * square(nearest->scatter) + PRIOR_ROWS * squares / rows) / (own_rows + PRIOR_ROWS));
    return true;
}

static void find_doubts(const struct cluster *cluster, const struct evidence *evidence, const struct question *asked,
                        double doubts[DOUBT_COUNT])
{
    for (int d = 0; d < DOUBT_COUNT; d++)
        doubts[d] = 0;
    if (!doubt_nearest(cluster, evidence, asked, doubts) || evidence->departure ||
        (asked->family == OF_NCCL && evidence->revision < CALIBRATION_REVISION))
        add_stock_doubt(cluster, asked, doubts);
}

/* The time for which the operation must fill a host's ports at their rated speed, whatever the algorithm. 0 where that
 * is not known. */
static double least_time(const struct cluster *cluster, const struct question *asked)
{
    const struct node_type *type = cluster->nodes[0].type;
    if (asked->family != OF_NCCL || asked->hosts < 2 || !asked->op || cluster->pools->len > 1)
        return 0;
    double rate = 0, others = 1 - 1.0 / asked->hosts, crossing = 1, planes = 1;
    for (guint f = 0; f < cluster->fabrics->len; f++) {
        if (!cluster_fabric(cluster, (int)f)->switched)
            return 0;
        planes = fmax(planes, cluster_fabric(cluster, (int)f)->breakout);
    }
    for (int i = 0; i < type->counts[DEVICE_NIC]; i++)
        rate += planes * type->domain_nodes * type->devices[type->by_kind[DEVICE_NIC][i]].port_rate;
    const struct part *gpu = node_type_gpu(type);
    bool reduces_in_switches = gpu && gpu->gpu.library && gpu->gpu.library->library.sharp;
    if (g_str_equal(asked->op, collective_label(ALL_REDUCE)))
        crossing = reduces_in_switches ? 1 : 2 * others;
    else if (g_str_equal(asked->op, collective_label(ALL_TO_ALL)))
        crossing = asked->ranks_per_host * others;
    else if (g_str_equal(asked->op, collective_label(ALL_GATHER)) ||
             g_str_equal(asked->op, collective_label(REDUCE_SCATTER)) ||
             g_str_equal(asked->op, collective_label(GATHER_TO_ROOT)) ||
             g_str_equal(asked->op, collective_label(SCATTER_FROM_ROOT)))
        crossing = others;
    return rate > 0 ? crossing * asked->size / rate : 0;
}

/* No interval reaches below what the hardware allows. */
static struct width within_hardware(struct width width, const struct cluster *cluster, const struct question *asked,
                                    double seconds)
{
    double least = least_time(cluster, asked);
    if (least > 0 && least <= seconds)
        width.faster = fmin(width.faster, log(seconds / least));
    return width;
}

static void bound(double seconds, struct width width, double interval[2])
{
    interval[0] = seconds * exp(-width.faster);
    interval[1] = seconds * exp(width.slower);
}

void interval_of_row(const struct cluster *cluster, const struct evidence *evidence, struct compared_row *row)
{
    struct coverage own = coverage_of(&row->measured);
    struct question asked = question_of(cluster, &own);
    find_doubts(cluster, evidence, &asked, row->doubts);
    bound(row->predicted, within_hardware(width_of(row->doubts), cluster, &asked, row->predicted), row->interval);
}

void interval_cover(double interval[2], const double unwidened[2], double own, double other)
{
    if (own > 0) {
        interval[0] = fmin(interval[0], unwidened[0] * other / own);
        interval[1] = fmax(interval[1], unwidened[1] * other / own);
    }
}

/* A run */

struct ledger {
    const struct cluster *cluster;
    const struct evidence *evidence;
    struct width sum; /* of each part's width times its seconds */
};

static void add_part(struct ledger *ledger, double seconds, struct question asked)
{
    double doubts[DOUBT_COUNT];
    find_doubts(ledger->cluster, ledger->evidence, &asked, doubts);
    struct width width = within_hardware(width_of(doubts), ledger->cluster, &asked, asked.call_seconds);
    ledger->sum.faster += seconds * width.faster;
    ledger->sum.slower += seconds * width.slower;
}

/* What the average rank spends in them. */
static double share_of(const struct result *result, const struct collective_use *use)
{
    return use->seconds * use->ranks / result->ranks;
}

/* Returns the seconds that the collectives take of the `moving` ones on the critical path. */
static double add_collectives(struct ledger *ledger, const struct result *result, double moving)
{
    const struct collective_use *uses = (const struct collective_use *)result->collectives->data;
    double all = 0;
    for (guint i = 0; i < result->collectives->len; i++)
        all += share_of(result, &uses[i]);
    double taken = result->messages == 0 && result->critical_path[CAUSE_LAUNCH] == 0 ? moving : fmin(all, moving);
    for (guint i = 0; all > 0 && i < result->collectives->len; i++)
        add_part(ledger, taken * share_of(result, &uses[i]) / all,
                 (struct question){
                     g_intern_string(collective_label(uses[i].op)), uses[i].protocol ? OF_NCCL : OF_MESSAGES,
                     uses[i].nodes, (double)uses[i].ranks / uses[i].nodes,
                     fmax(1, sqrt(fmax(1, uses[i].smallest) * uses[i].largest)),
                     .call_seconds = uses[i].smallest == uses[i].largest ? uses[i].seconds / uses[i].calls : 0});
    return all > 0 ? taken : 0;
}

static bool has_family(const struct evidence *evidence, unsigned family)
{
    for (guint i = 0; evidence && i < evidence->coverage->len; i++)
        if (g_array_index(evidence->coverage, struct coverage, i).family == family)
            return true;
    return false;
}

/* Of the transfers that are no collective's. A network that only NCCL has measured is known from those rows. */
static struct question other_transfers(const struct evidence *evidence, const struct result *result)
{
    if (result->messages == 0 && result->collectives->len == 0)
        return (struct question){.family = OF_COPIES, .hosts = 1, .ranks_per_host = 1};
    bool by_nccl = result->messages == 0 || (has_family(evidence, OF_NCCL) && !has_family(evidence, OF_MESSAGES));
    int hosts = result->messages > 0 && result->messages <= 2 ? 2 : result->nodes;
    return (struct question){.family = by_nccl ? OF_NCCL : OF_MESSAGES, .hosts = hosts, .ranks_per_host = 1};
}

static void note_doubts(const struct evidence *evidence, struct result *result)
{
    if (has_family(evidence, OF_NCCL) && evidence->revision < CALIBRATION_REVISION && result->nccl_uses)
        result_note(result, "The platform was calibrated with an earlier model of NCCL, and the interval is wide for "
                            "that reason. Calibrate it again from the same files.");
    if (evidence && evidence->departure)
        result_note(result,
                    "The platform was calibrated with %s, which this run changes or lacks; the interval is wide "
                    "for that reason.",
                    evidence->departure);
    else if (evidence && result->models_kernels && result->critical_path[CAUSE_KERNEL] > 0.1 * result->seconds &&
             !has_family(evidence, OF_KERNELS))
        result_note(result,
                    "No kernel was measured for the calibration; `rackcast-probe gpu` would narrow the interval.");
}

static double latency_seconds(const double *path)
{
    return path[CAUSE_LATENCY] + path[CAUSE_MESSAGING] + path[CAUSE_LIBRARY];
}

static double transfer_seconds(const double *path)
{
    return latency_seconds(path) + path[CAUSE_PCIE] + path[CAUSE_NVLINK] + path[CAUSE_NETWORK] + path[CAUSE_SPINE] +
           path[CAUSE_CORE] + path[CAUSE_HALLS];
}

double transfer_share(const struct result *result)
{
    return transfer_seconds(result->critical_path) / fmax(result->seconds, G_MINDOUBLE);
}

static void add_transfers(struct ledger *ledger, const struct result *result)
{
    double latency = latency_seconds(result->critical_path), moving = transfer_seconds(result->critical_path);
    struct question transfers = other_transfers(ledger->evidence, result);
    double rest = moving > 0 ? 1 - add_collectives(ledger, result, moving) / moving : 0;
    add_part(ledger, rest * (moving - latency), transfers);
    transfers.is_latency = true;
    add_part(ledger, rest * latency, transfers);
}

/* Each part of the critical path is as doubtful as the rows that bear on it, and the parts are taken to err together.
 * A kernel's time that the workload states is taken as right. Nothing has been measured of CPUs and disks, which get
 * the doubt of messages. */
static struct width width_of_result(const struct cluster *cluster, const struct evidence *evidence,
                                    const struct result *result)
{
    const double *path = result->critical_path;
    double modelled = result->models_kernels ? path[CAUSE_KERNEL] : 0;
    struct question transfers = other_transfers(evidence, result), kernels = {NULL, OF_KERNELS, 1, 1};
    struct ledger ledger = {cluster, evidence};
    add_transfers(&ledger, result);
    transfers.is_latency = true;
    add_part(&ledger, modelled, kernels);
    add_part(&ledger, path[CAUSE_LAUNCH],
             transfers.family == OF_COPIES && transfer_seconds(path) > 0 ? transfers : kernels);
    ledger.evidence = NULL;
    const struct stated_doubt *stated = &result->stated_doubt;
    add_part(&ledger, (stated->slower > 0 ? 0 : path[CAUSE_CPU]) + path[CAUSE_STORAGE],
             (struct question){.family = OF_MESSAGES});

    double seconds = fmax(result->seconds, G_MINDOUBLE);
    double amounts[DOUBT_COUNT] = {0};
    amounts[result->is_fitted ? FITTED_PROGRAM : PROGRAM] = (result->is_fitted ? result->seconds : modelled) / seconds;
    struct width program = stated->slower > 0 ? (struct width){stated->faster, stated->slower} : width_of(amounts);
    return (struct width){hypot(ledger.sum.faster / seconds, program.faster),
                          hypot(ledger.sum.slower / seconds, program.slower)};
}

void interval_of_result(const struct cluster *cluster, const struct evidence *evidence, struct result *result)
{
    bound(result->seconds, width_of_result(cluster, evidence, result), result->interval);
    note_doubts(evidence, result);
}

static struct width stated_width(const struct metric *metric)
{
    return (struct width){metric->doubt.faster, metric->doubt.slower};
}

void interval_of_doubted_metric(struct metric *metric) { bound(metric->value, stated_width(metric), metric->interval); }

/* A run whose software was fitted */

#define LEAST_SCATTER 0.02 /* repeats of one job differ by about as much */
#define NEW_CHOICE 0.5     /* of the doubt of a program that was fitted to other models and machines */

/* For each doubling of the GPUs beyond the runs. Set to hold about 90 % of the larger runs of MPT and nanotron. */
static const struct width per_doubling = {0.03, 0.06};

static void widen(struct width *width, double amount, struct width by)
{
    *width = (struct width){hypot(width->faster, amount * by.faster), hypot(width->slower, amount * by.slower)};
}

/* That of the metric, or else the most scattered. */
static const struct run_coverage *coverage_for(const struct software *software, const char *metric)
{
    const struct run_coverage *all = (const struct run_coverage *)software->coverage->data, *widest = all;
    for (const struct run_coverage *seen = all; seen < all + software->coverage->len; seen++) {
        if (g_strcmp0(seen->metric, metric) == 0)
            return seen;
        widest = seen->scatter > widest->scatter ? seen : widest;
    }
    return widest;
}

static double doublings_from(const GArray *sizes, int size)
{
    double least = INFINITY;
    for (guint i = 0; i < sizes->len; i++)
        least = fmin(least, fabs(log2((double)size / g_array_index(sizes, int, i))));
    return least;
}

static bool has_new_choice(const struct software *software, const struct result *result)
{
    for (guint i = 0; i < result->settings->len; i++) {
        const struct setting *setting = &g_array_index(result->settings, struct setting, i);
        const char *seen = setting->scope == SCOPE_SCENARIO ? settings_peek(software->choices, setting->name) : NULL;
        if (seen && !list_has_word(seen, setting->value))
            return true;
    }
    return false;
}

static struct width uncalibrated_width(const struct cluster *cluster, const struct evidence *evidence,
                                       const struct result *result, const char *name)
{
    const struct metric *metric = name ? result_metric(result, name) : NULL;
    return metric_is_doubted(metric) ? stated_width(metric) : width_of_result(cluster, evidence, result);
}

/* Near the runs, their own errors stand for every doubt. Transfers regain the hardware's doubt as far as they take more
 * of the time than in any run, and wholly once the size has doubled. */
void interval_of_fitted_run(const struct cluster *cluster, const struct evidence *evidence, struct fitted_run fitted,
                            const struct result *result, const char *metric, double value, double interval[2])
{
    const struct run_coverage *seen = coverage_for(fitted.software, metric);
    struct width own = fitted.is_exact ? (struct width){0} : uncalibrated_width(cluster, evidence, result, metric),
                 program = {doubt_widths[FITTED_PROGRAM].faster, doubt_widths[FITTED_PROGRAM].slower},
                 unfitted = {fmax(own.faster, program.faster), fmax(own.slower, program.slower)},
                 width = {fmax(LEAST_SCATTER, seen->scatter), fmax(LEAST_SCATTER, seen->scatter)};
    double doublings = doublings_from(seen->sizes, result_workers(result)), share = transfer_share(result);
    double unseen = fmax(fmin(1, doublings), share > seen->transfers ? 1 - seen->transfers / share : 0);
    struct ledger ledger = {cluster, evidence};
    if (!fitted.is_exact)
        add_transfers(&ledger, result);
    widen(&width, doublings, per_doubling);
    if (fitted.is_stale) {
        widen(&width, 1, unfitted);
    } else {
        widen(&width, 1.0 / seen->rows, unfitted);
        widen(&width, unseen / fmax(result->seconds, G_MINDOUBLE), ledger.sum);
        widen(&width, has_new_choice(fitted.software, result) ? NEW_CHOICE : 0, program);
    }
    bound(value, width, interval);
}
