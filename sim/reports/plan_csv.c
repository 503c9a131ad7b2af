#include "sim/reports/csv.h"
#include "sim/reports/plan.h"

static double to_cents(double amount) { return round(amount * 100) / 100; }

char *plan_bill_csv(const struct site_plan *plan)
{
    GString *csv = g_string_new("category,part,description,quantity,unit_price,total,currency,origin,date,source,"
                                "included_in\n");
    for (guint i = 0; i < plan->bill->len; i++) {
        const struct bill_line *line = plan_line(plan, i);
        double price = line->included_in ? NAN : to_cents(line->unit_price);
        csv_text(csv, line->category);
        csv_text(csv, line->part);
        csv_text(csv, line->description);
        csv_number(csv, line->quantity);
        csv_number(csv, price);
        csv_number(csv, to_cents(line->quantity * price));
        csv_text(csv, plan->currency);
        csv_text(csv, price_origin(line));
        csv_text(csv, line->date);
        csv_text(csv, line->source);
        csv_text(csv, line->included_in);
        csv_end_row(csv);
    }
    return csv_finish(csv);
}

/* "X+", or "X+2" for the second of several cables to one neighbour; "3b" for the second leg of port 3. */
static void write_port(const struct cable_end *end, GString *csv)
{
    static const char axes[MAX_DIMENSIONS + 1] = "XYZWVUTS";
    if (end->leg > 0) {
        char leg[16];
        g_snprintf(leg, sizeof leg, "%d%c", end->port, 'a' + end->leg - 1);
        csv_text(csv, leg);
        return;
    }
    if (end->heading == 0) {
        csv_number(csv, end->port);
        return;
    }
    char name[16] = {axes[abs(end->heading) - 1], end->heading > 0 ? '+' : '-'};
    if (end->is_one_of_several)
        g_snprintf(name + 2, sizeof name - 2, "%d", end->port);
    csv_text(csv, name);
}

/* Each fabric has a leaf0, so where several have switches, these bear their fabric's name. */
static void write_end(const struct site_plan *plan, const struct fabric_totals *fabric, const struct cable_end *end,
                      GString *csv)
{
    const struct box *box = plan_box(plan, end->box);
    bool has_all_leaves = fabric->leaves == plan->total.leaves;
    g_autofree char *name = end->node >= 0   ? g_strdup_printf("node%d.nic%d", end->node, end->nic)
                            : has_all_leaves ? g_strdup(box->name)
                                             : g_strjoin(".", fabric->name, box->name, NULL);
    csv_text(csv, name);
    write_port(end, csv);
    csv_text(csv, plan_rack(plan, box->rack)->name);
    csv_number(csv, box->bottom);
}

/* "(3,0,1)", or nothing off a torus or mesh. */
static void write_coordinates(const struct fabric_totals *fabric, const struct cable_end *end, GString *csv)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int d = 0; fabric->coordinates && d < fabric->dims.count; d++)
        g_string_append_printf(text, "%c%d%s", d ? ',' : '(', fabric->coordinates[end->node * fabric->dims.count + d],
                               d == fabric->dims.count - 1 ? ")" : "");
    csv_text(csv, text->str);
}

char *plan_cables_csv(const struct site_plan *plan)
{
    GString *csv =
        g_string_new("cable,fabric,from,from_port,from_rack,from_unit,to,to_port,to_rack,to_unit,part,medium,"
                     "length_m,from_coordinates,to_coordinates,plane\n");
    for (guint i = 0; i < plan->cables->len; i++) {
        const struct laid_cable *cable = &g_array_index(plan->cables, struct laid_cable, i);
        const struct fabric_totals *fabric = &g_array_index(plan->fabrics, struct fabric_totals, cable->fabric);
        csv_number(csv, i + 1);
        csv_text(csv, fabric->name);
        write_end(plan, fabric, &cable->ends[0], csv);
        write_end(plan, fabric, &cable->ends[1], csv);
        csv_text(csv, cable->model->label.name);
        csv_text(csv, cable->model->optical ? "optical" : "copper");
        csv_number(csv, cable->length);
        write_coordinates(fabric, &cable->ends[0], csv);
        write_coordinates(fabric, &cable->ends[1], csv);
        csv_number(csv, fabric->planes > 1 ? (double)cable->plane : NAN);
        csv_end_row(csv);
    }
    return csv_finish(csv);
}
