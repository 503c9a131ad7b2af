#include "sim/studies/tenants.h"

#include <string.h>

#include "models/base/text_file.h"
#include "models/cluster/slots.h"
#include "sim/runtime/summary.h"
#include "sim/studies/workloads.h"

enum { MOST_JOBS = 64, PLACEMENT_BYTES = 64 << 20 };

void tenants_free(struct tenants *tenants)
{
    for (guint i = 1; i < tenants->list->len; i++)
        workload_free(tenant_at(tenants, i)->workload);
    g_array_unref(tenants->list);
    g_clear_pointer(&tenants->given, g_array_unref);
    remoting_clear(&tenants->remoting);
    g_free(tenants);
}
DEFINE_OWNED(tenants, tenants_free)

static bool take_placement(struct tenants *tenants, struct settings *settings, const struct cluster *cluster,
                           GChecksum *checksum, GError **error)
{
    const char *value = settings_take(settings, SCOPE_RUN, "placement", placement_names[PACKED],
                                      "packed, spread, random, or nodes and GPUs in a list or file");
    int policy = choose("placement", value, placement_names, NULL);
    tenants->placement.policy = MAX(policy, PACKED);
    if (policy >= 0)
        return true;
    bool in_file = g_file_test(value, G_FILE_TEST_EXISTS) || strchr(value, '/') || g_str_has_suffix(value, ".txt");
    if (!in_file && !strpbrk(value, "0123456789"))
        return choose("placement", value, placement_names, error) >= 0;
    g_autofree char *text = in_file ? text_file_read(value, PLACEMENT_BYTES, error) : g_strdup(value);
    if (text) {
        unify_line_ends(text);
        g_checksum_update(checksum, (const guchar *)text, -1);
        tenants->given = slots_parse(cluster, text, in_file ? value : NULL, error);
    }
    if (!tenants->given)
        g_prefix_error(error, "placement: ");
    return tenants->given;
}

static bool add_tenant(struct tenants *tenants, const char *scenario, struct settings *settings, const char *title,
                       GError **error)
{
    if (tenants->list->len == MOST_JOBS)
        return bad_input(error, "a run has at most %d jobs", MOST_JOBS);
    struct tenant tenant = {workload_open(scenario, error), g_intern_string(title)};
    if (!tenant.workload)
        return false;
    g_array_append_val(tenants->list, tenant);
    return tenant.workload->declare(tenant.workload, settings, error);
}

/* "traffic pattern=random nodes=8" */
static bool add_neighbour(struct tenants *tenants, const char *line, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(line, NULL, &words, NULL))
        return bad_input(error, "write a scenario and its parameters, such as 'traffic pattern=random nodes=8'");
    owned(settings) settings = settings_new();
    for (char **word = words + 1; *word; word++)
        if (!settings_parse(settings, *word, error))
            return false;
    int slots = 0;
    if (!settings_take_count(settings, "nodes", "that it takes", 1, MAX_NODES, &slots, error) ||
        !add_tenant(tenants, words[0], settings, line, error))
        return false;
    tenant_at(tenants, tenants->list->len - 1)->slots = slots;
    return settings_check_taken(settings, error);
}

static bool take_others(struct tenants *tenants, struct settings *settings, const char *scenario, GError **error)
{
    int copies = 1;
    if (!settings_take_count(settings, "jobs", "copies of this job that share the cluster's nodes", 1, MOST_JOBS,
                             &copies, error))
        return false;
    tenants->copies = copies;
    for (int i = 1; i < copies; i++) {
        owned(settings) same = settings_copy(settings);
        if (!add_tenant(tenants, scenario, same, tenant_at(tenants, 0)->title, error))
            return false;
    }
    const char *beside = settings_take(settings, SCOPE_RUN, "beside", NULL,
                                       "other jobs, apart by semicolons: 'traffic pattern=random nodes=8'");
    g_auto(GStrv) lines = g_strsplit(beside && !g_str_equal(beside, "none") ? beside : "", ";", -1);
    for (char **line = lines; *line; line++)
        if (*g_strstrip(*line) && !add_neighbour(tenants, *line, error)) {
            g_prefix_error(error, "beside: ");
            return false;
        }
    return true;
}

struct tenants *tenants_take(struct settings *settings, const char *scenario, struct workload *first,
                             const struct platform *platform, GError **error)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    owned(tenants) tenants = g_new0(struct tenants, 1);
    tenants->list = g_array_new(FALSE, FALSE, sizeof(struct tenant));
    g_array_append_val(tenants->list, ((struct tenant){first, first->name}));
    int seed = 1;
    if (!take_placement(tenants, settings, platform->cluster, checksum, error) ||
        !settings_take_count(settings, "seed", "of everything random; 1 unless given", 0, G_MAXINT, &seed, error) ||
        !remoting_take(&tenants->remoting, settings, platform, error) ||
        !take_others(tenants, settings, scenario, error))
        return NULL;
    tenants->placement.ranks_per_node = platform->ranks_per_node;
    tenants->placement.ranks = platform->ranks;
    tenants->placement.seed = seed;
    tenants->placement.segment = platform->segment;
    for (guint i = 0; i < tenants->list->len; i++)
        g_checksum_update(checksum, (const guchar *)tenant_at(tenants, i)->workload->checksum, -1);
    tenants->checksum = g_intern_string(g_checksum_get_string(checksum));
    return g_steal_pointer(&tenants);
}

static bool share_out(struct tenants *tenants, int slots, GError **error)
{
    int left = slots, unsized = 0;
    for (guint i = 0; i < tenants->list->len; i++) {
        left -= tenant_at(tenants, i)->slots;
        unsized += tenant_at(tenants, i)->slots == 0;
    }
    if (left < unsized)
        return bad_input(error,
                         "the %u jobs need %d nodes or more, and have %d; give more with nodes=", tenants->list->len,
                         slots - left + unsized, slots);
    for (guint i = 0; i < tenants->list->len; i++)
        if (tenant_at(tenants, i)->slots == 0)
            tenant_at(tenants, i)->slots = left / MAX(1, unsized);
    return true;
}

/* Spread jobs take turns at the nodes; others take theirs together. */
static GPtrArray *deal(const struct tenants *tenants, const GArray *slots)
{
    GPtrArray *hands = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    guint dealt = 0, due = 0;
    for (guint i = 0; i < tenants->list->len; i++) {
        g_ptr_array_add(hands, g_array_new(FALSE, FALSE, sizeof(struct endpoint)));
        due += tenant_at(tenants, i)->slots;
    }
    for (guint turn = 0; dealt < due; turn = (turn + 1) % hands->len) {
        GArray *hand = hands->pdata[turn];
        guint wanted = tenant_at(tenants, turn)->slots - hand->len;
        guint count = tenants->placement.policy == SPREAD ? MIN(1, wanted) : wanted;
        g_array_append_vals(hand, &g_array_index(slots, struct endpoint, dealt), count);
        dealt += count;
    }
    return hands;
}

static int count_nodes(const struct cluster *cluster, const GArray *places)
{
    g_autofree bool *used = g_new0(bool, cluster->node_count);
    int count = 0;
    for (guint i = 0; i < places->len; i++) {
        int node = g_array_index(places, struct endpoint, i).node;
        count += !used[node];
        used[node] = true;
    }
    return count;
}

/* A job whose size is open is offered the whole segments in its slots, or every GPU if they hold no whole segment. */
static bool size_job(struct tenant *tenant, const struct cluster *cluster, const GArray *slots,
                     struct placement *placement, int redundancy, GError **error)
{
    struct placement unsegmented = *placement;
    unsegmented.segment.count = 0;
    int all = placement_room(cluster, slots, &unsegmented), room = placement_room(cluster, slots, placement);
    room = (room > 0 ? room : all) / redundancy;
    tenant->room = all / redundancy;
    if (room > 0 && tenant->workload->take_ranks &&
        (room = tenant->workload->take_ranks(tenant->workload, room, error)) < 0)
        return false;
    placement->ranks = room * redundancy <= all - redundancy ? room * redundancy : 0;
    return true;
}

GArray *tenants_place(struct tenants *tenants, const struct cluster *cluster, GError **error)
{
    g_autoptr(GArray) slots = tenants->given ? g_array_ref(tenants->given) : node_slots(cluster, &tenants->placement);
    if (!remoting_reserve(&tenants->remoting, slots, error) || !share_out(tenants, (int)slots->len, error))
        return NULL;
    g_autoptr(GPtrArray) hands = deal(tenants, slots);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(struct endpoint));
    bool alone = hands->len == 1 && !tenants->given;
    if (!alone && tenants->placement.ranks > 0 && tenants->placement.ranks < cluster->gpu_count &&
        tenants->placement.ranks != placement_room(cluster, slots, &tenants->placement) &&
        tenants->placement.ranks_per_node == 0) {
        bad_input(error, "gpus=%d leaves a node part empty; with several jobs or a given placement, give nodes=",
                  tenants->placement.ranks);
        return NULL;
    }
    for (guint i = 0; i < hands->len; i++) {
        struct tenant *tenant = tenant_at(tenants, i);
        struct placement placement = tenants->placement;
        placement.counts_gpus = alone && placement.ranks && cluster->gpu_count > 0;
        placement.ranks =
            alone && placement.ranks ? placement.ranks : tenant->workload->ranks * tenants->remoting.redundancy;
        placement.segment.count = i < (guint)tenants->copies ? placement.segment.count : 0;
        if (!placement.ranks &&
            !size_job(tenant, cluster, hands->pdata[i], &placement, tenants->remoting.redundancy, error))
            return NULL;
        g_autoptr(GArray) own = place_ranks(cluster, hands->pdata[i], &placement, error);
        if (!own || !remoting_pair_up(&tenants->remoting, cluster, own, error))
            return NULL;
        tenant->job = (struct job){.first = (int)places->len,
                                   .count = (int)own->len,
                                   .nodes = count_nodes(cluster, own),
                                   .seed = placement.seed};
        g_array_append_vals(places, own->data, own->len);
    }
    return g_steal_pointer(&places);
}

/* GPUs that the user has left out, by placement, ranks_per_node or a part of a node, get no note. */
static void note_idle_gpus(const struct tenants *tenants, const struct runtime *runtime, struct result *result)
{
    const struct cluster *cluster = runtime_cluster(runtime);
    int idle = cluster->gpu_count;
    for (int id = 0; id < runtime_rank_count(runtime); id++)
        idle -= endpoint_device(cluster, runtime_place(runtime, id))->kind == DEVICE_GPU;
    const struct node_type *type = cluster->nodes[cluster->node_count - 1].type;
    int room = type->counts[DEVICE_GPU] * type->domain_nodes,
        segment = segment_within(&tenants->placement.segment, room);
    if (idle == 0 || tenants->given || tenants->placement.ranks_per_node || tenants->remoting.client != NO_CLIENT)
        return;
    if (room % segment != 0 && cluster->gpu_count > room)
        result_note(result,
                    "%d of the %d GPUs stand idle. Each group of %d ranks is kept inside an NVLink domain of %d GPUs; "
                    "segment=1 fills every GPU in order.",
                    idle, cluster->gpu_count, segment, room);
    else if (!tenants->placement.ranks)
        result_note(result, "%d of the %d GPUs stand idle, as the job cannot use them.", idle, cluster->gpu_count);
}

void tenants_report(const struct tenants *tenants, const struct runtime *runtime, struct result *result)
{
    note_idle_gpus(tenants, runtime, result);
    if (tenants->list->len == 1)
        return;
    double all_nodes = 0;
    for (guint i = 0; i < tenants->list->len; i++) {
        const struct tenant *tenant = tenant_at(tenants, i);
        struct job_time job = {tenant->title, tenant->job.count, tenant->job.nodes};
        for (int id = tenant->job.first; id < tenant->job.first + tenant->job.count; id++)
            job.seconds = fmax(job.seconds, rank_end(runtime_rank(tenant->job.runtime, id)));
        g_array_append_val(result->jobs, job);
        all_nodes += job.nodes;
        struct job_load load = ranks_load(runtime, tenant->job.first, tenant->job.count, job.seconds);
        if (i == 0) {
            result->sharing.own_watts = load.watts;
        } else {
            result->sharing.others_watts += load.watts;
            result->computing_gpus += load.computing_gpus;
        }
    }
    result->sharing.others_share = 1 - tenant_at(tenants, 0)->job.nodes / all_nodes;
}
