/* The total cost of ownership, and what it comes to for a GPU-hour, a run and a million units of work. No
 * interest, tax or resale value.
 *
 *   mean power  = idle + utilization * (expected - idle)
 *   energy      = mean power * PUE * 8760 h * price of a kWh
 *   hosting     = nameplate kW * 12 * monthly price
 *   maintenance = capital * its yearly share
 *   ownership   = capital + years * (energy + hosting + maintenance) */
#include "models/racks/planning.h"

#define HOUR 3600.0
#define YEAR (8760 * HOUR)

static bool convert(const struct site_plan *plan, const char *what, struct money money, double *amount, GError **error)
{
    if (price_list_convert(plan->site.prices, money, plan->currency, amount, error))
        return true;
    g_prefix_error(error, "%s: ", what);
    return false;
}

static bool find_energy_price(struct site_plan *plan, GError **error)
{
    if (!isnan(plan->site.energy_price.amount))
        return convert(plan, "energy_price", plan->site.energy_price, &plan->costs.energy_price, error);
    const GArray *rows = price_list_find(plan->site.prices, "electricity");
    const struct price *price = rows ? &g_array_index(rows, struct price, 0) : NULL;
    if (!price || isnan(price->money.amount) || price->per != PER_KILOWATT_HOUR || rows->len > 1)
        return bad_price(error, "electricity needs one price, per kWh; give energy_price=, such as 0.12");
    g_autofree char *what = g_strdup_printf("%s: the price of electricity, which energy_price= replaces", price->place);
    return convert(plan, what, price->money, &plan->costs.energy_price, error);
}

static void sum_bill(struct site_plan *plan)
{
    for (guint i = 0; i < plan->bill->len; i++) {
        const struct bill_line *line = &g_array_index(plan->bill, struct bill_line, i);
        double cost = isnan(line->unit_price) ? 0 : line->quantity * line->unit_price;
        plan->costs.capital += cost;
        plan->costs.stock += line->stock ? cost : 0;
        plan->costs.assumed += line->assumed ? cost : 0;
    }
}

/* The cost of a second of use is ownership / (years * utilization), so jobs pay for the idle time between them and
 * for GPUs that none uses. Several jobs split that cost by their shares of the nodes, except that each pays for the
 * energy that it draws beyond idle. */
static void share_out(struct site_plan *plan, const struct result *result)
{
    struct costs *costs = &plan->costs;
    double per_second = costs->ownership / (plan->site.years * YEAR * plan->site.utilization);
    costs->per_gpu_hour = plan->gpus > 0 ? per_second * HOUR / plan->gpus : NAN;
    costs->per_useful_gpu_hour = costs->per_run = costs->energy_per_run = costs->per_million = NAN;
    if (!result)
        return;
    if (result->computing_gpus > 0)
        costs->per_useful_gpu_hour = per_second * HOUR / fmin(result->computing_gpus, plan->gpus);
    double share = 1 - result->sharing.others_share, per_joule = plan->site.pue * costs->energy_price / KILOWATT_HOUR;
    double beyond_share = result_own_active_watts(result) - share * result_active_watts(result);
    double own_per_second = share * per_second + beyond_share * per_joule;
    costs->per_run = own_per_second * plan->job_seconds;
    if (plan->work_unit)
        costs->per_million = own_per_second * result_job_seconds(result) / result_work(result) * 1e6;
    costs->energy_per_run = (share * plan->power.expected + beyond_share) * per_joule * plan->job_seconds;
    if (share < 1)
        plan_note(
            plan,
            "the load, the power and a useful GPU-hour count all jobs, each as if it ran again and again; one run "
            "is the first job's, which bears %.3g %% of the cluster's cost",
            100 * share);
}

bool work_out_costs(struct planning *planning, GError **error)
{
    struct site_plan *plan = planning->plan;
    const struct site_terms *site = planning->site;
    struct costs *costs = &plan->costs;
    double hosting_price = 0;
    if (!find_energy_price(plan, error) ||
        !convert(plan, "hosting_price", site->hosting_price, &hosting_price, error) ||
        !convert(plan, "budget", site->budget, &plan->limits[LIMIT_BUDGET].allowed, error))
        return false;
    sum_bill(plan);
    double mean_power = plan->power.idle + site->utilization * (plan->power.expected - plan->power.idle);
    costs->yearly_joules = mean_power * site->pue * YEAR;
    costs->energy = costs->yearly_joules / KILOWATT_HOUR * costs->energy_price * site->years;
    costs->hosting = plan->power.nameplate / 1000 * hosting_price * 12 * site->years;
    costs->maintenance = costs->capital * site->maintenance * site->years;
    costs->ownership = costs->capital + costs->energy + costs->hosting + costs->maintenance;
    share_out(plan, planning->result);
    return true;
}

double capital_per_teraflop(const struct site_plan *plan, enum precision precision)
{
    return plan->costs.capital / (plan->peak[precision] / 1e12);
}

double gigaflops_per_watt(const struct site_plan *plan, enum precision precision)
{
    return plan->peak[precision] / 1e9 / plan->power.expected;
}
