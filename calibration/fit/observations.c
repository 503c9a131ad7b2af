#include "calibration/fit/observations.h"

#include <string.h>

#include "models/collectives/releases.h"
#include "models/parts/gpu_names.h"

static const struct observation *observed(const struct measurements *measurements, const char *name)
{
    for (guint i = 0; i < measurements->observations->len; i++)
        if (g_str_equal(g_array_index(measurements->observations, struct observation, i).name, name))
            return &g_array_index(measurements->observations, struct observation, i);
    return NULL;
}

void adopt(struct calibration *calibration, const char *name, const char *value, const char *file)
{
    g_array_append_val(calibration->adoptions,
                       ((struct adoption){g_intern_string(name), g_intern_string(value), file}));
}

static const struct observation *gpu_in(const struct measurements *measurements, const char *file)
{
    for (guint i = 0; i < measurements->observations->len; i++) {
        const struct observation *gpu = &g_array_index(measurements->observations, struct observation, i);
        if (g_str_equal(gpu->name, "gpu") && gpu->text && (!file || gpu->file == file))
            return gpu;
    }
    return NULL;
}

const char *observed_gpu(const struct measurements *measurements, const char *file)
{
    const struct observation *gpu = gpu_in(measurements, file);
    return gpu ? gpu->text : NULL;
}

/* These GPUs are sold in one design of server or rack, which `generic` does not describe. */
const char *observed_platform(const struct measurements *measurements, const struct settings *given)
{
    static const char *const of_generic[] = {"gpu", "gpus_per_node", "nics_per_node", "gpu_link"};
    static const struct {
        const char *gpu, *platform;
    } designs[] = {{"gb200", "gb200-nvl72"}, {"gb300", "gb300-nvl72"}, {"mi300x", "mi300x"}, {"mi355x", "mi355x"}};
    const char *product = observed_gpu(measurements, NULL);
    for (guint i = 0; i < given->assignments->len; i++)
        for (size_t k = 0; k < G_N_ELEMENTS(of_generic); k++)
            if (g_str_equal(settings_assignment(given, i)->name, of_generic[k]))
                return "generic";
    for (size_t i = 0; product && i < G_N_ELEMENTS(designs); i++)
        if (gpu_likeness(designs[i].gpu, product) > 0)
            return designs[i].platform;
    return "generic";
}

bool parameter_is_open(const struct settings *open, const char *name)
{
    const struct parameter *parameter = open ? settings_parameter(open, SCOPE_PLATFORM, name) : NULL;
    return parameter && !parameter->given;
}

/* One finding stands for all the files that name a product. */
static void check_gpu(const struct observation *gpu, const struct cluster *cluster, const struct part *present,
                      struct calibration *calibration)
{
    const struct part *named = gpu_of_product(cluster->parts, gpu->text);
    bool is_nearest = named && gpu_likeness(present->name, gpu->text) == gpu_likeness(named->name, gpu->text);
    if (named && !is_nearest)
        calibration_say(calibration,
                        "%s was measured on '%s', and the platform has %s, so it is held against another GPU. "
                        "Start from a platform that has %s, such as generic with gpu=%s.",
                        gpu->file, gpu->text, present->name, named->name, named->name);
    else if (!named || gpu_differs_in_form(present->name, gpu->text))
        calibration_say(calibration,
                        "%s was measured on '%s', which is not among the parts, and the platform has %s. If they "
                        "differ, choose a nearer GPU with gpu=, or describe it as a part.",
                        gpu->file, gpu->text, present->name);
}

/* A table that the user wrote has no place for the name. */
static void check_unnamed_gpu(const GArray *rows, const struct part *present, struct calibration *calibration)
{
    for (guint i = 0; i < rows->len; i++) {
        const struct measurement *row = &g_array_index(rows, struct measurement, i);
        if (row->message.source == GPU_MEMORY && !g_str_equal(row->tool, "csv")) {
            calibration_say(calibration, "%s does not name its GPU, which was taken to be %s. If not, give gpu=.",
                            row->file, present->name);
            return;
        }
    }
}

void observe_gpu(const struct measurements *measurements, const struct cluster *cluster, const struct settings *open,
                 struct calibration *calibration)
{
    const struct observation *first = gpu_in(measurements, NULL);
    const struct part *present = node_type_gpu(cluster->nodes[0].type);
    if (!first && present && parameter_is_open(open, "gpu"))
        check_unnamed_gpu(measurements->rows, present, calibration);
    if (!first || !present)
        return;
    const struct part *named = gpu_of_product(cluster->parts, first->text);
    if (named && named != present && parameter_is_open(open, "gpu")) {
        adopt(calibration, "gpu", named->name, first->file);
        present = named;
    }
    g_autoptr(GHashTable) products = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < measurements->observations->len; i++) {
        const struct observation *gpu = &g_array_index(measurements->observations, struct observation, i);
        if (g_str_equal(gpu->name, "gpu") && gpu->text && g_hash_table_add(products, (char *)gpu->text))
            check_gpu(gpu, cluster, present, calibration);
    }
}

static bool has_nvlink(const struct node_type *type)
{
    for (guint i = 0; i < type->wires->len; i++)
        if (wire_is_nvlink(type, &g_array_index(type->wires, struct wire, i)))
            return true;
    return false;
}

void observe_peers(const struct measurements *measurements, const struct cluster *cluster, const struct settings *open,
                   struct calibration *calibration)
{
    const struct measurement *by_host = NULL;
    for (guint i = 0; i < measurements->rows->len && !by_host; i++)
        if (g_array_index(measurements->rows, struct measurement, i).transport.peers_by_host)
            by_host = &g_array_index(measurements->rows, struct measurement, i);
    if (!by_host || !has_nvlink(cluster->nodes[0].type))
        return;
    calibration_say(calibration,
                    "%s says that a node's GPUs reached each other through host memory, and not by NVLink.",
                    by_host->file);
    if (parameter_is_open(open, "gpu_link"))
        adopt(calibration, "gpu_link", "pcie", by_host->file);
}

bool adopt_figure(struct calibration *calibration, const struct part *part, const char *figure, const char *value,
                  const char *file)
{
    if (part_provenance(part, field_find(part_fields(part->kind), figure, NULL))->origin == ORIGIN_GIVEN)
        return false;
    g_autofree char *name = g_strjoin(".", part->name, figure, NULL);
    adopt(calibration, name, value, file);
    return true;
}

static void observe_pcie(const struct measurements *measurements, const struct cluster *cluster,
                         struct calibration *calibration)
{
    const struct observation *generation = observed(measurements, "pcie_generation"),
                             *lanes = observed(measurements, "pcie_lanes");
    const struct part *gpu = node_type_gpu(cluster->nodes[0].type), *stock = gpu->gpu.host_link;
    if (!generation || !lanes || !stock || stock->link.protocol != LINK_PCIE ||
        (generation->value == stock->link.generation && lanes->value == stock->link.lanes))
        return;
    g_autofree char *name = g_strdup_printf("pcie%.0f-x%.0f", generation->value, lanes->value);
    if (cluster_find_part(cluster, name))
        adopt_figure(calibration, gpu, "host_link", name, lanes->file);
    calibration_say(calibration,
                    "The GPU's PCIe link ran at generation %.0f with %.0f lanes; its data sheet has "
                    "generation %.0f with %.0f.",
                    generation->value, lanes->value, stock->link.generation, stock->link.lanes);
}

/* The first row to state a switch, if it and all the all-reduces that had the choice state the same; otherwise NULL.
 * NCCL has no NVLS for two GPUs, and no SHARP for one node, whatever the machine could do. */
static const struct measurement *agreed_switch(const GArray *rows, bool of_sharp, enum stated wanted)
{
    const struct measurement *first = NULL;
    for (guint i = 0; i < rows->len; i++) {
        const struct measurement *row = &g_array_index(rows, struct measurement, i);
        enum stated state = of_sharp ? row->collective.sharp : row->collective.nvls;
        if (measurement_families(row) != OF_NCCL || (of_sharp ? row->nodes == 1 : row->ranks_per_node <= 2))
            continue;
        if (state == wanted)
            first = first ? first : row;
        else if (state || (row->collective.op == ALL_REDUCE && !row->collective.algorithm))
            return NULL;
    }
    return first;
}

/* A row is simulated under the switches that it states, so the fit cannot learn them from it. */
static void observe_switches(const GArray *rows, const struct part *library, struct calibration *calibration)
{
    const struct measurement *without_nvls = agreed_switch(rows, false, STATED_OFF),
                             *with_sharp = agreed_switch(rows, true, STATED_ON);
    if (without_nvls && library->library.nvls)
        adopt_figure(calibration, library, "nvls", "no", without_nvls->file);
    if (with_sharp && !library->library.sharp)
        adopt_figure(calibration, library, "sharp", "yes", with_sharp->file);
}

/* Each row is simulated under its own release. The platform's is for what it will predict, so it is the newest. */
static void observe_release(const GArray *rows, const struct settings *open, struct calibration *calibration)
{
    const struct measurement *newest = NULL;
    bool differ = false;
    for (guint i = 0; i < rows->len; i++) {
        const struct measurement *row = &g_array_index(rows, struct measurement, i);
        if (row->collective.release < OLDEST_RELEASE)
            continue;
        differ |= newest && row->collective.release != newest->collective.release;
        if (!newest || row->collective.release > newest->collective.release)
            newest = row;
    }
    if (!newest || !parameter_is_open(open, "library_version"))
        return;
    g_autofree char *version =
        g_strdup_printf("%d.%d", newest->collective.release / 100, newest->collective.release % 100);
    adopt(calibration, "library_version", version, newest->file);
    if (differ)
        calibration_say(calibration,
                        "The files were measured with several releases of the library. Each row was fitted under its "
                        "own, and the platform has the newest, %s.",
                        version);
}

void observe_figures(const struct measurements *measurements, const struct cluster *cluster,
                     const struct settings *open, struct calibration *calibration)
{
    static const char *const stated[] = {"gpu_idle_power", "gpu_waiting_power", "gpu_busy_power", "gpu_memory",
                                         "gpu_multiprocessors"};
    const struct part *gpu = node_type_gpu(cluster->nodes[0].type);
    if (!gpu)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(stated); i++) {
        const struct observation *observation = observed(measurements, stated[i]);
        const struct field *field = field_find(gpu_fields, stated[i] + strlen("gpu_"), NULL);
        if (observation && !observation->text && observation->value >= 1)
            adopt_figure(calibration, gpu, field->name, quantity_literal(observation->value, field->dimension, 4).text,
                         observation->file);
    }
    observe_pcie(measurements, cluster, calibration);
    observe_release(measurements->rows, open, calibration);
    if (gpu->gpu.library)
        observe_switches(measurements->rows, gpu->gpu.library, calibration);
}
