#include "sim/reports/congestion.h"

#include "models/racks/money.h"
#include "sim/reports/table.h"

enum { SHOWN_PORTS = 3 };

/* Of the run, or of all stalls. */
#define NEGLIGIBLE 0.005

static void write_queues(const struct congested_ports *ports, GString *text)
{
    owned(table) table = table_new("llll");
    for (const struct congested_port *port = ports->top; port < ports->top + MIN(ports->count, SHOWN_PORTS); port++) {
        g_autofree char *queue = g_strdup_printf("up to %s queued", quantity_text(port->longest_queue, BYTES).text),
                        *drops = g_strdup_printf("%s dropped", grouped_text(port->drops).text);
        table_row(table, "%s\t%s on average\t%s\t%s", port->name, quantity_text(port->mean_wait, DURATION).text,
                  port->longest_queue > 0 ? queue : "", port->drops > 0 ? drops : "");
    }
    table_write(table, "Where packets waited longest", text);
}

static void write_stalls(const struct congested_ports *ports, GString *text)
{
    owned(table) table = table_new("lrl");
    for (const struct congested_port *port = ports->top; port < ports->top + MIN(ports->count, SHOWN_PORTS); port++)
        if (port->stalled > NEGLIGIBLE)
            table_row(table, "%s\t%.0f %%\tof the run, on a buffer of %s", port->name, 100 * port->stalled,
                      quantity_text(port->buffer, BYTES).text);
    g_autofree char *title = g_strdup_printf("Links stalled for want of room (%d in all)", ports->total);
    table_write(table, title, text);
}

static void write_roots(const struct congestion *congestion, GString *text)
{
    const struct congested_ports *ports = &congestion->roots;
    owned(table) table = table_new("lrl");
    for (const struct congested_port *port = ports->top; port < ports->top + MIN(ports->count, SHOWN_PORTS); port++)
        if (port->weight > NEGLIGIBLE * congestion->stalled_seconds && congestion->stalls.top->stalled > NEGLIGIBLE)
            table_row(table, "%s%s\t%.0f %%\tof all stalls", port->is_receiver ? "the receiver " : "", port->name,
                      100 * port->weight / congestion->stalled_seconds);
    table_write(table, "Where back pressure began", text);
}

void congestion_write(const struct result *result, GString *text)
{
    const struct congestion *congestion = &result->congestion;
    if (congestion->packets == 0)
        return;
    owned(table) table = table_new("lr");
    const struct {
        const char *name;
        double count;
    } counts[] = {{congestion->train > 1 ? "trains sent" : "sent", congestion->packets},
                  {"marked by ECN", congestion->marks},
                  {"dropped", congestion->drops},
                  {"sent again", congestion->resent}};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (counts[i].count > 0)
            table_row(table, "%s\t%s", counts[i].name, grouped_text(counts[i].count).text);
    table_write(table, "Packets", text);
    write_queues(&congestion->queues, text);
    write_stalls(&congestion->stalls, text);
    write_roots(congestion, text);
}

static json_t *ports_json(const struct congested_ports *ports, const char *weight)
{
    json_t *list = json_array();
    for (const struct congested_port *port = ports->top; port < ports->top + ports->count; port++)
        json_array_append_new(list,
                              json_pack("{so sb so so so so so so so}", "name", json_text(port->name), "receiver",
                                        port->is_receiver, weight, json_figure(port->weight), "mean_wait_s",
                                        json_figure(port->mean_wait), "longest_queue_bytes",
                                        json_figure(port->longest_queue), "fullest_buffer_bytes",
                                        json_figure(port->fullest_buffer), "buffer_bytes", json_figure(port->buffer),
                                        "stalled", json_figure(port->stalled), "drops", json_figure(port->drops)));
    return list;
}

json_t *congestion_json(const struct congestion *congestion)
{
    return json_pack("{so so si so so so so si so so so}", "sent", json_figure(congestion->packets), "hops",
                     json_figure(congestion->hops), "train", congestion->train, "marked",
                     json_figure(congestion->marks), "dropped", json_figure(congestion->drops), "resent",
                     json_figure(congestion->resent), "stalled_s", json_figure(congestion->stalled_seconds),
                     "stalled_links", congestion->stalls.total, "queues", ports_json(&congestion->queues, "waited_s"),
                     "stalls", ports_json(&congestion->stalls, "stalled_s"), "roots",
                     ports_json(&congestion->roots, "caused_s"));
}
