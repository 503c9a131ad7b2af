#include "sim/frontends/traces/mpi/definitions.h"

struct rank_group {
    bool is_self, has_global_ranks;
    uint32_t count;
    uint64_t ranks[];
};

static void put(GHashTable *table, uint32_t id, void *value)
{
    g_hash_table_insert(table, GUINT_TO_POINTER(id), value);
}
static void *get(GHashTable *table, uint32_t id) { return g_hash_table_lookup(table, GUINT_TO_POINTER(id)); }

struct definitions *definitions_new(void)
{
    struct definitions *definitions = g_new(struct definitions, 1);
    *definitions = (struct definitions){.world = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                                        .strings = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                        .regions = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                        .groups = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                        .comms = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                        .process_hosts = g_hash_table_new(NULL, NULL)};
    return definitions;
}

void definitions_free(struct definitions *definitions)
{
    g_free(definitions->locations.at);
    g_array_unref(definitions->world);
    g_hash_table_unref(definitions->strings);
    g_hash_table_unref(definitions->regions);
    g_hash_table_unref(definitions->groups);
    g_hash_table_unref(definitions->comms);
    g_hash_table_unref(definitions->process_hosts);
    g_free(definitions);
}

/* The library fixes the callbacks' parameters. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static OTF2_CallbackCode on_clock(void *data, uint64_t resolution, uint64_t offset, uint64_t length, uint64_t date)
{
    ((struct definitions *)data)->ticks = (double)resolution;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *data, OTF2_StringRef id, const char *text)
{
    put(((struct definitions *)data)->strings, id, g_strdup(text));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_process(void *data, OTF2_LocationGroupRef id, OTF2_StringRef name,
                                    OTF2_LocationGroupType type, OTF2_SystemTreeNodeRef host,
                                    OTF2_LocationGroupRef creator)
{
    put(((struct definitions *)data)->process_hosts, id, GUINT_TO_POINTER(host));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_location(void *data, OTF2_LocationRef id, OTF2_StringRef name, OTF2_LocationType type,
                                     uint64_t events, OTF2_LocationGroupRef process)
{
    struct definitions *definitions = data;
    *PUSH(definitions->locations) = (struct location){id, events, process, type == OTF2_LOCATION_TYPE_CPU_THREAD, -1};
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_region(void *data, OTF2_RegionRef id, OTF2_StringRef name, OTF2_StringRef canonical,
                                   OTF2_StringRef description, OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   OTF2_RegionFlag flags, OTF2_StringRef file, uint32_t first_line, uint32_t last_line)
{
    struct region region = {.string = name, .paradigm = paradigm};
    put(((struct definitions *)data)->regions, id, g_memdup2(&region, sizeof region));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_group(void *data, OTF2_GroupRef id, OTF2_StringRef name, OTF2_GroupType type,
                                  OTF2_Paradigm paradigm, OTF2_GroupFlag flags, uint32_t count, const uint64_t *members)
{
    struct definitions *definitions = data;
    if (paradigm == OTF2_PARADIGM_MPI && type == OTF2_GROUP_TYPE_COMM_LOCATIONS)
        g_array_append_vals(g_array_set_size(definitions->world, 0), members, count);
    if (paradigm != OTF2_PARADIGM_MPI || (type != OTF2_GROUP_TYPE_COMM_GROUP && type != OTF2_GROUP_TYPE_COMM_SELF))
        return OTF2_CALLBACK_SUCCESS;
    struct rank_group *group = g_malloc(sizeof *group + count * sizeof *members);
    *group = (struct rank_group){type == OTF2_GROUP_TYPE_COMM_SELF, flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS, count};
    for (uint32_t i = 0; i < count; i++)
        group->ranks[i] = members[i];
    put(definitions->groups, id, group);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_comm(void *data, OTF2_CommRef id, OTF2_StringRef name, OTF2_GroupRef group,
                                 OTF2_CommRef parent, OTF2_CommFlag flags)
{
    put(((struct definitions *)data)->comms, id, g_memdup2(&(struct comm){group, -1}, sizeof(struct comm)));
    return OTF2_CALLBACK_SUCCESS;
}

/* NOLINTEND(misc-unused-parameters) */
#pragma GCC diagnostic pop

bool definitions_read(struct definitions *definitions, OTF2_Reader *reader)
{
    OTF2_GlobalDefReader *source = OTF2_Reader_GetGlobalDefReader(reader);
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(callbacks, on_clock);
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(callbacks, on_string);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(callbacks, on_process);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, on_location);
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(callbacks, on_region);
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(callbacks, on_group);
    OTF2_GlobalDefReaderCallbacks_SetCommCallback(callbacks, on_comm);
    uint64_t count;
    bool is_read = source &&
                   OTF2_Reader_RegisterGlobalDefCallbacks(reader, source, callbacks, definitions) == OTF2_SUCCESS &&
                   OTF2_Reader_ReadAllGlobalDefinitions(reader, source, &count) == OTF2_SUCCESS;
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    return is_read;
}

/* EZTrace does not sign its archives. */
static enum tracer find_tracer(const struct definitions *definitions, const char *creator)
{
    if (creator && g_str_has_prefix(creator, "Score-P"))
        return SCORE_P;
    GHashTableIter each;
    g_hash_table_iter_init(&each, definitions->strings);
    for (void *text; g_hash_table_iter_next(&each, NULL, &text);)
        if (text && (g_str_has_prefix(text, "EZTrace") || g_str_equal(text, "P#0T#0")))
            return EZTRACE;
    return OTHER_TRACER;
}

static int by_id(const void *left, const void *right)
{
    OTF2_LocationRef a = ((const struct location *)left)->id, b = ((const struct location *)right)->id;
    return (a > b) - (a < b);
}

static bool add_ranks(struct definitions *definitions, struct mpi_log *log, GError **error)
{
    g_autoptr(GHashTable) hosts = g_hash_table_new(NULL, NULL);
    qsort(definitions->locations.at, definitions->locations.count, sizeof(struct location), by_id);
    for (guint rank = 0; rank < definitions->world->len; rank++) {
        struct location wanted = {g_array_index(definitions->world, uint64_t, rank)};
        struct location *location =
            bsearch(&wanted, definitions->locations.at, definitions->locations.count, sizeof wanted, by_id);
        if (!location || location->rank >= 0)
            return bad_input(error, "rank %u has no location of its own; the archive is damaged, so record it again",
                             rank);
        location->rank = (int)rank;
        uint32_t host = GPOINTER_TO_UINT(get(definitions->process_hosts, location->process));
        if (!get(hosts, host))
            put(hosts, host, GINT_TO_POINTER(++log->remarks.hosts));
        *PUSH(log->ranks) = (struct mpi_rank){.host = GPOINTER_TO_INT(get(hosts, host)) - 1};
    }
    /* EZTrace 2.0 puts all ranks under one node, which it names after the program. */
    if (log->remarks.hosts == 1 && log->remarks.tracer != SCORE_P)
        log->remarks.hosts = 0;
    return true;
}

bool definitions_settle(struct definitions *definitions, const char *creator, struct mpi_log *log, GError **error)
{
    log->remarks.tracer = find_tracer(definitions, creator);
    if (definitions->world->len == 0 || definitions->locations.count == 0)
        return bad_input(error, "this OTF2 archive has no MPI ranks; record MPI's calls, as with eztrace -t openmpi or "
                                "-t mpich");
    if (definitions->world->len > MAX_MPI_RANKS)
        return bad_input(error, "it has more than the limit of %d ranks", MAX_MPI_RANKS);
    if (definitions->ticks == 0)
        return bad_input(error, "this OTF2 archive does not state its clock's rate; record it again");
    return add_ranks(definitions, log, error);
}

const struct region *definitions_region(struct definitions *definitions, OTF2_RegionRef id, enum tracer tracer)
{
    struct region *region = get(definitions->regions, id);
    if (!region || region->name)
        return region;
    const char *name = get(definitions->strings, region->string);
    if (!name)
        return NULL;
    region->name = g_intern_string(name);
    region->role = role_of(name, tracer != SCORE_P || region->paradigm == OTF2_PARADIGM_MPI);
    return region;
}

static bool add_communicator(const struct rank_group *group, struct mpi_log *log)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    *PUSH(log->communicators) = (struct mpi_communicator){log->members.count, group->is_self ? 1 : (int)group->count};
    if (group->is_self)
        *PUSH(log->members) = 0;
    for (uint32_t i = 0; i < group->count && !group->is_self; i++) {
        if (group->ranks[i] >= (uint64_t)log->ranks.count ||
            !g_hash_table_add(listed, GUINT_TO_POINTER(group->ranks[i])))
            return false;
        *PUSH(log->members) = (int)group->ranks[i];
    }
    return group->is_self || group->count > 0;
}

const struct comm *definitions_comm(struct definitions *definitions, OTF2_CommRef id, struct mpi_log *log,
                                    GError **error)
{
    struct comm *comm = get(definitions->comms, id);
    if (comm && comm->number >= 0)
        return comm;
    const struct rank_group *group = comm ? get(definitions->groups, comm->group) : NULL;
    if (!group || !add_communicator(group, log)) {
        bad_input(error,
                  "communicator %u has no list of ranks; it is an intercommunicator, which a replay does not "
                  "model, or else the archive is damaged and must be recorded again",
                  id);
        return NULL;
    }
    *comm = (struct comm){comm->group, log->communicators.count - 1, group->is_self, group->has_global_ranks};
    return comm;
}
