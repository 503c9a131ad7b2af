/* Series that fall short of the healthy machine by more than the model can err. */
#include "calibration/diagnosis/phrases.h"
#include "calibration/diagnosis/symptoms.h"
#include "models/base/number_order.h"
#include "models/base/quantity.h"

enum { MOST_NAMED = 4 };

/* A link, or a set of NICs, that has lost half its rate must fall below the limit. The slowest of the published
 * clusters that have no known fault reach two thirds of the stock model's rate. */
#define FAULT_SHARE 0.62
#define FAULT_SHARE_IF_EXACT 0.75 /* one NIC from host memory, or a platform that was fitted to the cluster */
#define DOUBT_OVER_FAULT 1.26
#define MOST_DOUBTED 0.87
#define LEEWAY_OF_SENDS 0.75  /* their rate depends on how many channels the release gives a peer */
#define LEEWAY_OF_SOCKETS 0.4 /* the kernel's TCP is bound by the CPUs, which the platform does not describe */
#define LEEWAY_OF_PCIE 0.75   /* hosts differ much in what they pass between GPUs, or both ways at once */
#define LEEWAY_OF_UPLINKS 0.5 /* an all-to-all on a fabric whose oversubscription nobody has stated */
#define QUIET_NODES 64.0      /* larger jobs meet other traffic and unstated tiers of switches */

#define FALLEN_SHARE 0.62
enum { SIZES_BEFORE_FALL = 3 };

static bool shares_the_host(const struct series *series, const struct machine *machine)
{
    return series->reach == REACH_PEERS && series_is_nccl(series) && !machine_has_full_nvlink(machine) &&
           !machine->is_calibrated;
}

static double limit_of_model(const struct series *series, const struct machine *machine)
{
    const struct measurement *row = series_row(series);
    bool is_exact = machine->is_calibrated || (row->message.bare_verbs && !series_uses_gpu_memory(series));
    bool by_host = shares_the_host(series, machine) || (series->reach == REACH_HOST && row->both_ways);
    bool by_sockets = machine->uses_sockets && machine_uses_nics(machine, series);
    return (is_exact ? FAULT_SHARE_IF_EXACT : FAULT_SHARE) * series_weight(series) *
           (series_is_of_sends(series) ? LEEWAY_OF_SENDS : 1) * (by_host ? LEEWAY_OF_PCIE : 1) *
           (by_sockets ? LEEWAY_OF_SOCKETS : 1);
}

/* What is not known of a large fabric keeps a shortfall from being a fault, but not from being a doubt. */
double series_fault_limit(const struct series *series, const struct machine *machine)
{
    bool on_unknown_uplinks = !machine->knows_uplinks && machine_uses_uplinks(machine, series);
    return limit_of_model(series, machine) * (on_unknown_uplinks ? LEEWAY_OF_UPLINKS : 1) *
           cbrt(fmin(1, QUIET_NODES / series_row(series)->nodes));
}

double series_doubt_limit(const struct series *series, const struct machine *machine)
{
    return fmin(MOST_DOUBTED, DOUBT_OVER_FAULT * limit_of_model(series, machine));
}

static bool is_open(const struct series *series) { return series->standing == SOUND && !series->typical; }

static bool has_sound_pair(const GPtrArray *all, const struct machine *machine)
{
    for (guint i = 0; i < all->len; i++) {
        const struct series *series = series_at(all, i);
        if (shares_the_host(series, machine) && series_row(series)->ranks_per_node == 2 && series->standing == SOUND &&
            series->share >= series_doubt_limit(series, machine))
            return true;
    }
    return false;
}

/* Until it is calibrated, the figures of a torus card are its designer's hopes, and no standard of health. */
static bool is_own_design(const struct machine *machine)
{
    return !machine->is_calibrated && machine->link && machine->link->link.protocol == LINK_PLAIN;
}

/* A stand-in for an unknown GPU says nothing certain of its links. Where a pair of PCIe cards is sound, more of them
 * may be held back by the host's memory and sockets alone, which can cost nine tenths. */
static bool proves_fault(const struct series *series, const GPtrArray *all, const struct machine *machine)
{
    if (shares_the_host(series, machine) && series_row(series)->ranks_per_node > 2 && has_sound_pair(all, machine))
        return false;
    if (machine_uses_nics(machine, series) && is_own_design(machine))
        return false;
    return series->share < series_fault_limit(series, machine) &&
           (machine->knows_gpu || machine_uses_nics(machine, series));
}

static const char *where_of(const GPtrArray *slow, const GPtrArray *all, const struct machine *machine)
{
    const struct series *worst = series_at(slow, 0);
    g_autoptr(GPtrArray) hosts = g_ptr_array_new(), ops = g_ptr_array_new();
    int fewest_nodes = G_MAXINT;
    for (guint i = 0; i < slow->len; i++) {
        const struct series *series = series_at(slow, i);
        fewest_nodes = MIN(fewest_nodes, series_row(series)->nodes);
        names_add(ops, series_row(series)->op);
        for (guint h = 0; h < series->hosts->len && hosts->len <= MOST_NAMED; h++)
            names_add(hosts, series->hosts->pdata[h]);
    }
    bool has_fellows = false, smaller_is_sound = false;
    for (guint i = 0; i < all->len; i++) {
        const struct series *series = series_at(all, i);
        has_fellows |= series->typical == worst && !series_is_slow(series);
        smaller_is_sound |= series->standing == SOUND && machine_uses_nics(machine, series) &&
                            series_row(series)->op == series_row(worst)->op && series_row(series)->nodes < fewest_nodes;
    }
    if (smaller_is_sound)
        return phrase("%s on %d nodes or more", phrase_list(ops, MOST_NAMED), fewest_nodes);
    bool names_hosts = !has_fellows && hosts->len > 0 && hosts->len <= MOST_NAMED;
    const char *nodes = names_hosts ? phrase_list(hosts, MOST_NAMED) : NULL;
    if (!has_fellows && *series_devices(worst))
        return nodes ? phrase("%s of %s", series_devices(worst), nodes) : series_devices(worst);
    if (worst->reach == REACH_NETWORK)
        return phrase("between %s", nodes ? nodes : "the nodes");
    if (worst->reach == REACH_PEERS)
        return phrase("between the GPUs of %s", nodes ? nodes : "a node");
    return "every GPU";
}

/* A collective across nodes is no faster than its part inside one. */
static struct finding *finding_inside_node(const struct series *series, const struct health *health)
{
    for (guint i = 0; series->reach == REACH_NETWORK && series_is_nccl(series) && i < health->findings->len; i++) {
        struct finding *finding = health_finding(health, i);
        for (guint s = 0; !finding->is_doubt && s < finding->slow->len; s++) {
            const struct series *inside = series_at(finding->slow, s);
            if (inside->reach == REACH_PEERS && series_is_nccl(inside) && !inside->typical &&
                inside->product == series->product && series_rate(series) > FAULT_SHARE * series_rate(inside))
                return finding;
        }
    }
    return NULL;
}

/* Once one series proves a fault, those that are merely doubtful show it too, and so do their likes. */
static void gather(enum reach reach, const GPtrArray *all, const struct machine *machine, struct health *health)
{
    g_autoptr(GPtrArray) slow = g_ptr_array_new();
    bool is_proved = false;
    for (guint i = 0; i < all->len; i++) {
        struct series *series = series_at(all, i);
        if (series->reach != reach || !is_open(series) || series->share >= series_doubt_limit(series, machine))
            continue;
        struct finding *inside = finding_inside_node(series, health);
        if (inside) {
            finding_add_series(inside, series);
            inside->symptom = shortfall_text(inside->slow);
            continue;
        }
        is_proved |= proves_fault(series, all, machine);
        g_ptr_array_add(slow, series);
    }
    if (slow->len == 0)
        return;
    struct finding *finding = health_find(health, AREA_NETWORK, NULL, NULL);
    finding->is_doubt = !is_proved;
    for (guint i = 0; i < slow->len; i++)
        finding_add_series(finding, series_at(slow, i));
    finding->area = machine_area(machine, series_at(finding->slow, 0));
    finding->where = where_of(finding->slow, all, machine);
    finding->symptom = shortfall_text(finding->slow);
    if (!is_proved && shares_the_host(series_at(finding->slow, 0), machine) && has_sound_pair(all, machine)) {
        finding->cause = "Two GPUs do well. More of them share the CPUs' memory and the link between sockets, so this "
                         "may be the host's own limit.";
        finding->next_step = "Run `nvbandwidth` on the node and check its output, which would show a slow GPU. Then "
                             "bind each rank to its GPU's NUMA node, and try NCCL_P2P_LEVEL=SYS.";
    }
}

static void hold_against_model(struct series *series)
{
    series->share *= series->typical->share;
    series->typical = NULL;
}

static bool join_slowest_host(struct series *series, const struct machine *machine, const struct health *health)
{
    if (!is_open(series) || series->share >= series_doubt_limit(series, machine))
        return false;
    struct finding *slowest = NULL;
    for (guint i = 0; i < health->findings->len; i++) {
        struct finding *finding = health_finding(health, i);
        if (finding_holds_back(finding, series) && (!slowest || finding->share < slowest->share))
            slowest = finding;
    }
    if (!slowest)
        return false;
    series->has_slow_host = true;
    series->typical = series_at(slowest->slow, 0)->typical;
    finding_add_series(slowest, series);
    slowest->symptom = shortfall_text(slowest->slow);
    return true;
}

/* A run that a slow host holds back is no standard for its likes, so the model judges each of those. */
static void gather_on_slow_hosts(const GPtrArray *all, const struct machine *machine, const struct health *health)
{
    for (guint i = 0; i < all->len; i++) {
        if (!join_slowest_host(series_at(all, i), machine, health))
            continue;
        for (guint l = 0; l < all->len; l++) {
            struct series *like = series_at(all, l);
            if (like->standing == SOUND && like->typical == series_at(all, i)) {
                hold_against_model(like);
                join_slowest_host(like, machine, health);
            }
        }
    }
}

/* A run shares the standing of its slow typical run, unless it is much faster and the model finds it sound. The
 * findings from `first` on are shortfalls of the machine, and cite it too. */
static void follow_typical(struct series *series, guint first, const struct machine *machine,
                           const struct health *health)
{
    const struct series *typical = series->typical;
    bool is_faster = ODD_RUN_SHARE * series->share > 1;
    hold_against_model(series);
    if (is_faster && series->share >= series_doubt_limit(series, machine))
        return;
    series->standing = typical->standing;
    for (guint i = first; i < health->findings->len; i++) {
        struct finding *finding = health_finding(health, i);
        if (g_ptr_array_find(finding->slow, typical, NULL))
            finding_add_series(finding, series);
    }
}

void find_shortfalls_of_machine(const GPtrArray *all, const struct machine *machine, struct health *health)
{
    gather_on_slow_hosts(all, machine, health);
    guint first = health->findings->len;
    for (enum reach reach = 0; reach < REACH_COUNT; reach++)
        gather(reach, all, machine, health);
    for (guint i = 0; i < all->len; i++) {
        struct series *series = series_at(all, i);
        if (series->standing == SOUND && series->typical && series_is_slow(series->typical))
            follow_typical(series, first, machine, health);
    }
    for (guint i = first; i < health->findings->len; i++)
        health_finding(health, i)->symptom = shortfall_text(health_finding(health, i)->slow);
}

/* The rate of the largest size over the median of the three before it; 1 if there are too few. */
static double fall_of(const struct series *series)
{
    if (series->samples->len <= SIZES_BEFORE_FALL || series_weight(series) < 1 || series->reach == REACH_GPU)
        return 1;
    g_autoptr(GArray) rates = values_new();
    for (guint i = series->samples->len - 1 - SIZES_BEFORE_FALL; i + 1 < series->samples->len; i++) {
        const struct measurement *row = &series_sample(series, i)->row;
        values_add(rates, row_rate(row, row->seconds));
    }
    return row_rate(series_row(series), series_row(series)->seconds) / values_quantile(rates, 0.5);
}

static const char *fall_text(const GPtrArray *fallen)
{
    const struct series *worst = series_at(fallen, 0);
    return phrase("The %s falls from %s to %s at its largest size, %s (%s).%s", series_title(worst),
                  series_rate_text(worst, series_due_rate(worst)), series_rate_text(worst, series_rate(worst)),
                  quantity_text(series_row(worst)->bytes, BYTES).text, series_source(worst),
                  fallen->len > 1 ? phrase(" So %s %u more run%s.", fallen->len > 2 ? "do" : "does", fallen->len - 1,
                                           fallen->len > 2 ? "s" : "")
                                  : "");
}

/* The model's rates never fall with size, so there is nothing to simulate. */
static void explain_fall(struct finding *finding, const struct machine *machine)
{
    const struct series *worst = series_at(finding->slow, 0);
    if (machine_uses_nics(machine, worst) && series_is_nccl(worst) &&
        series_row(worst)->transport.gpudirect != STATED_ON) {
        finding->cause = "A link's rate does not fall with size. Either GPUDirect RDMA is off, and the data pass "
                         "through host memory that cannot keep up, or other traffic came in the way.";
        finding->next_step = "Run the largest sizes again with NCCL_DEBUG=INFO, which shows GDRDMA if GPUDirect is on, "
                             "and check that log.";
    } else {
        finding->cause = "A link's rate does not fall with size. Other traffic may have come in the way, or a part "
                         "grew hot and slowed down.";
        finding->next_step = "Run the largest sizes again on idle nodes, and watch `nvidia-smi -q -d PERFORMANCE`.";
    }
}

/* Healthy hardware is never slower for a larger size. One row alone may have met another job. */
void find_falls(const GPtrArray *all, const struct machine *machine, struct health *health)
{
    for (enum reach reach = REACH_HOST; reach < REACH_COUNT; reach++) {
        g_autoptr(GPtrArray) fallen = g_ptr_array_new();
        int steady = 0;
        for (guint i = 0; i < all->len; i++) {
            struct series *series = series_at(all, i);
            if (series->reach == reach && series->standing == SOUND && fall_of(series) < FALLEN_SHARE &&
                series->share >= series_fault_limit(series, machine))
                g_ptr_array_add(fallen, series);
            else
                steady += series->reach == reach && series->standing == SOUND;
        }
        if (fallen->len == 0)
            continue;
        struct finding *finding = health_find(health, machine_area(machine, series_at(fallen, 0)), NULL, NULL);
        finding->is_doubt = fallen->len == 1 || (int)fallen->len < steady;
        for (guint i = 0; i < fallen->len; i++) {
            struct series *series = series_at(fallen, i);
            series->share = fall_of(series);
            series->judged = series->samples->len - 1;
            finding_add_series(finding, series);
        }
        finding->where = where_of(finding->slow, all, machine);
        finding->symptom = fall_text(finding->slow);
        explain_fall(finding, machine);
    }
}
