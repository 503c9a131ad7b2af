/* What the files of the Lua front end share. */
#pragma once

#include "models/sandbox/sandbox.h"
#include "sim/frontends/lua/working_set.h"
#include "sim/frontends/workload.h"
#include "sim/runtime/group.h"
#include "sim/runtime/operations.h"

/* Lies in each coroutine's extra space. Outside the ranks' programs `task` is NULL. */
struct fiber {
    struct script *script;
    struct task *task;
    lua_State *thread;
    const void *rank_table; /* the `rank` that `run` was given; only its address is used */
    int anchor, arguments;
    struct working_set working_set;
};

struct script {
    struct workload workload;
    struct sandbox sandbox;
    struct fiber outside;       /* the fiber of all code outside the ranks' programs */
    struct working_set *noting; /* of the fiber that is being made or first run; otherwise NULL */

    struct settings *settings; /* from when the parameters are declared */
    const struct job *job;     /* from the start of the run */
    struct result *result;     /* set while `report` runs */
    int sources;               /* that have been started, each with a seed of its own */
    GPtrArray *foldings;
    struct {
        const char *source, *interned;
    } last_file;
    const void *stream_metatable, *random_metatable; /* see check_object */
};

/* Keys of the registry. */
#define DEFINITION "rackcast.scenario"
#define PARAMETERS "rackcast.parameters"
#define SHARED "rackcast.shared"

static inline struct fiber *fiber_of(lua_State *state) { return *(struct fiber **)lua_getextraspace(state); }
static inline struct script *script_of(lua_State *state) { return fiber_of(state)->script; }

/* Names of classes. */
#define RANK "rank"
#define STREAM "stream"
#define GROUP "group"
#define CLUSTER "cluster"

/* parameters.c: reads `params` and `suggest`. */
int declare_parameters(lua_State *state);

/* parameters.c: reads `measured` from the table at `definition`. */
void read_measured_columns(lua_State *state, int definition, struct measured_column *columns);

/* doubts.c: checks `doubts` in the table at `definition`, and gives them to the metrics of `result` unless it is NULL.
 */
void read_doubts(lua_State *state, int definition, struct result *result);

/* layouts.c: calls `layouts`, which is on top of the stack, and adds what it returns to the offer. */
void read_layouts(lua_State *state, int room, struct layout_offer *offer);

/* tasks.c */
void open_tasks(lua_State *state);
void start_rank(lua_State *state, struct rank *rank);

/* The calling task, with its site set to the calling line. Its first argument must be a rank or, if `stream` is not
 * NULL, a stream, which is then stored there; for a rank *stream is NULL. */
struct task *calling_task(lua_State *state, struct stream **stream);
struct task *current_task(lua_State *state);

/* The same as calling_task for a call that issues nothing, and so need not pay for finding its line. */
struct task *check_caller(lua_State *state, struct stream **stream);

/* A C function that Lua calls ends by returning one of these: it hands back a request, waits for one and goes on in
 * `then`, or hands back none. */
int give_request(lua_State *state, request handle, const struct stream *queued_on);
int wait_then(lua_State *state, request handle, lua_KFunction then);
int give_no_request(lua_State *state, int status, lua_KContext context);

/* The runtime's number of the job's rank at `index`. */
int check_peer(lua_State *state, int index);

/* The calls, by subject. */
void open_device_calls(lua_State *state);
void open_message_calls(lua_State *state);
void open_sources(lua_State *state);
void open_storage_calls(lua_State *state);
void open_groups(lua_State *state);
void open_grids(lua_State *state);
void open_random(lua_State *state);
void open_records(lua_State *state);
void open_cluster(lua_State *state);

void push_group(lua_State *state, struct group *group);
struct group *check_group(lua_State *state, int index);
int check_position(lua_State *state, const struct group *group);
void push_cluster(lua_State *state);
void push_gpu(lua_State *state, const struct rank *rank);
void push_result(lua_State *state);
