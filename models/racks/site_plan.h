/* A cluster racked, cabled, powered and priced, as plain data in base units. It outlives the cluster and the result
 * that it was made from, but not the site's equipment. Strings are interned unless said otherwise. */
#pragma once

#include "models/cluster/cluster.h"
#include "models/racks/site.h"
#include "models/results/result.h"
#include "models/topologies/long_links.h"

#define KILOWATT_HOUR 3.6e6

/* Power in watts, without PUE. Nameplate power allows for optics in every port, so it does not depend on where
 * things stand. */
struct draw {
    double idle, expected, nameplate;
};

/* Each is named after the parameter that sets it, but for the targets, which are a service's own. */
enum limit_kind {
    LIMIT_SITE_POWER,
    LIMIT_BUDGET,
    LIMIT_RACKS,
    LIMIT_DEADLINE,
    LIMIT_TARGETS,    /* used: its target_use; allowed: 1 if it has targets */
    LIMIT_RACK_POWER, /* from here on, limits of one rack */
    LIMIT_RACK_UNITS,
    LIMIT_RACK_COOLING,
    LIMIT_RACK_WEIGHT,
    LIMIT_NODES_PER_RACK,
    LIMIT_COOLING, /* used: the nodes that need liquid; allowed: none at an air-cooled site */
    LIMIT_KINDS,
    NO_LIMIT = -1,
};
extern const char *const limit_names[];

struct limit {
    double used, allowed; /* allowed is INFINITY where nothing limits it */
};

enum box_kind { BOX_NODES, BOX_SWITCH };

/* What is screwed into a rack: an enclosure of nodes, or a switch. */
struct box {
    enum box_kind kind;
    const char *name;   /* "node3", "node0-17", "leaf2"; owned by the plan */
    const char *part;   /* the server or switch */
    const char *fabric; /* of a switch */
    int tier;           /* of a switch */
    int nodes, gpus;    /* of an enclosure */
    int hall;
    int rack, bottom, height; /* the lowest rack unit is 1 */
    bool own_rack;
    double weight, liquid_share;
    struct draw power;
    double peak[PRECISION_COUNT]; /* of its GPUs; of its CPUs where it has none */
};

struct rack {
    const char *name; /* "R2-07" is the seventh of the second row, and "H1-R2-07" that of hall 1; owned by the plan */
    const struct rack_model *model;
    bool own; /* the rack is sold as part of its one box */
    int hall, row, column;
    int nodes, gpus, switches;
    struct draw power;
    double peak[PRECISION_COUNT];
    struct limit limits[LIMIT_KINDS]; /* those of one rack */
    enum limit_kind tightest;         /* the one that would first stop more boxes like its first */
    const struct pdu_model *pdu;      /* NULL in a box's own rack */
    int pdus;
};

struct cable_end {
    int box;
    int node, nic;          /* -1 at a switch */
    int port;               /* of the switch or the NIC, from 1; on a torus or mesh, among those that lead one way */
    short leg;              /* of a port that is split over planes, from 1; otherwise 0 */
    short heading;          /* on a torus or mesh: 1 for X+, -1 for X-, 2 for Y+ and so on; otherwise 0 */
    bool is_one_of_several; /* several ports have this heading */
};

struct laid_cable {
    struct cable_end ends[2];
    int fabric; /* its position among the plan's */
    const struct cable_model *model;
    float length; /* as bought */
    short tier, plane;
};

struct bill_line {
    const char *category; /* "node", "network", "cabling", "halls" or "rack" */
    const char *part, *description;
    double quantity;
    double unit_price;       /* in the plan's currency; NAN if unpriced */
    const char *included_in; /* the part whose price covers this one, which then costs 0; or NULL */
    const char *date, *source;
    const char *quoted_in; /* the currency before conversion */
    bool stock, assumed, insisted;
};

struct fabric_totals {
    const char *name, *topology;
    struct shape dims;
    int *coordinates; /* on a torus or mesh, dims.count for each node, and otherwise NULL; owned by the plan */
    int leaves, spines, cores;
    int node_cables, leaf_cables, spine_cables; /* by what they leave: a NIC, a leaf, or anything higher */
    int hall_cables;                            /* between halls, which those leave out */
    int planes;
    struct long_links long_links;
};

struct hall_totals {
    int nodes, gpus, switches, racks, rows;
    double floor_length, floor_width;
    struct draw power;
};

/* NAN where it is not known. With unpriced parts all are lower bounds, and with unpowered ones the running costs. */
struct costs {
    double capital;
    double stock, assumed; /* the parts of it that rest on stock prices, and on assumed ones, stock or not */
    double energy_price;   /* of a kWh */
    double yearly_joules;  /* with PUE and utilization */
    double energy, hosting, maintenance, ownership; /* over all the years; `ownership` is the sum, with `capital` */
    double per_gpu_hour;                            /* the cost of a GPU-hour in which a job runs */
    double per_useful_gpu_hour;                     /* the cost of a GPU-hour in which the GPU computes */
    double per_run, energy_per_run;                 /* of the first job, which pays for its share of the cluster */
    double per_million; /* of that job's units of work. A service has this cost, and none for a run. */
};

struct site_plan {
    struct site_terms site;
    int nodes, gpus;
    int enclosure_nodes;                             /* of the first kind of node */
    GArray *boxes, *racks, *cables, *bill, *fabrics; /* struct box, rack, laid_cable, bill_line, fabric_totals */
    struct fabric_totals total;

    int hall_count;
    struct hall_totals halls[MAX_HALLS]; /* the racks are listed hall by hall */
    double hall_distance;

    int fullest_rack; /* the rack whose nodes have the most nameplate power */
    int rows, pdus;
    double floor_length, floor_width, weight; /* the floors of several halls as if they lay side by side */
    int optical_cables;
    double cable_length, longest_cable; /* inside the halls */

    struct draw power;
    double load;        /* of the nodes: 0 idle, 1 with every GPU busy */
    double liquid_heat; /* the part of the expected power that leaves by liquid */
    double peak[PRECISION_COUNT];
    double job_seconds;    /* as result_job_seconds has it; NAN without a result, and for a service */
    const char *work_unit; /* as result_work_unit has it */
    struct service_level service;

    const char *currency;
    struct costs costs;
    GPtrArray *unpriced;  /* names of parts */
    GPtrArray *unpowered; /* names of parts with no power figure: power, energy and racks are then lower bounds */

    /* The site's limits. Those of one rack are given for the fullest rack, or for the rack that most exceeds one. */
    struct limit limits[LIMIT_KINDS];
    bool fits;
    /* The limit that is most exceeded, or else the site's limit that is most nearly reached; or NO_LIMIT. */
    enum limit_kind binding_limit;
    const char *next_size_breaks; /* for the largest cluster that fits: why the next size does not; otherwise NULL */

    GArray *assumptions; /* struct assumption: the assumed figures behind heights, weights and power */
    const struct label *published;
    GPtrArray *notes; /* char *, owned */
    GStringChunk *names;
};

/* Plans `cluster`, under the load of `result` if that is not NULL. A cluster that breaks a limit is planned all the
 * same, with `fits` false: a box too large for any rack gets one to itself. Fails only on prices that cannot be used
 * or believed (ERROR_BAD_PRICE), or a cable longer than any that is made. Takes time in proportion to the cables. The
 * caller owns the plan. */
struct site_plan *site_plan_new(const struct cluster *cluster, const struct site_terms *site,
                                const struct result *result, GError **error);
void site_plan_free(struct site_plan *plan);
DEFINE_OWNED(site_plan, site_plan_free)

/* Fails if a limit of the site cannot size the cluster, for want of a price or of a power figure. */
bool plan_check_sizable(const struct site_plan *plan, GError **error);

/* Fails if the site has a deadline and the workload is a service, which has no end. */
bool site_check_service(const struct site_terms *site, struct service service, GError **error);

/* Used over allowed: above 1 where the limit is broken. */
double limit_share(struct limit limit);
bool limit_exceeded(struct limit limit);

/* Whether the job's predicted time meets the deadline but the slow end of its interval does not; and whether that time
 * misses it but the fast end does not. The result may be NULL. */
bool may_miss_deadline(const struct result *result, const struct site_terms *site);
bool may_meet_deadline(const struct result *result, const struct site_terms *site);

/* "40.8 kW", "42 U", "1,200,000 USD". */
struct quantity_text limit_text(const char *currency, enum limit_kind kind, double value);

/* What would have to give for a limit that is broken: "rack_power is 8 kW, and node0 alone needs 10.2 kW". The caller
 * owns it. */
char *limit_complaint(const struct site_plan *plan, enum limit_kind kind);

void plan_note(struct site_plan *plan, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* "unpriced", "included", "insisted", "assumed" or "stated". */
const char *price_origin(const struct bill_line *line);

/* Capital cost over peak TFLOPS, and peak GFLOPS over expected power, in one precision. */
double capital_per_teraflop(const struct site_plan *plan, enum precision precision);
double gigaflops_per_watt(const struct site_plan *plan, enum precision precision);

static inline double air_heat(const struct site_plan *plan)
{
    return fmax(0, plan->power.expected - plan->liquid_heat);
}

static inline const struct bill_line *plan_line(const struct site_plan *plan, guint index)
{
    return &g_array_index(plan->bill, struct bill_line, index);
}

static inline struct box *plan_box(const struct site_plan *plan, int index)
{
    return &g_array_index(plan->boxes, struct box, index);
}

static inline struct rack *plan_rack(const struct site_plan *plan, int index)
{
    return &g_array_index(plan->racks, struct rack, index);
}
