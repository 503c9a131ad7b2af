#include "calibration/readers/nccl_settings.h"

#include <string.h>

enum { LONGEST_VALUE = 200, MOST_CHANNELS = 64, MOST_RCCL_CHANNELS = 512 };

/* The rows on which a setting bears: those that have every trait. */
enum trait {
    SHARES_NODES = 1 << 0,
    CROSSES_NODES = 1 << 1,
    SENDS = 1 << 2,           /* the operation is made of sends and receives */
    IS_TUNED = 1 << 3,        /* any other operation: NCCL's tuner picks its method */
    CHANNELS_UNSAID = 1 << 4, /* the log does not say how many ran this size */
    ON_GRACE = 1 << 5,
    NETWORK_UNSAID = 1 << 6, /* a plug-in may serve where InfiniBand is off */
};

#define ANY_VALUE "."
#define UNDER_32 "^([1-9]|[12]\\d|3[01])$"
#define OVER_2 "^([3-9]|\\d\\d+)$"

/* The defaults and meanings are those of NVIDIA/nccl 2.30 and NVIDIA/nccl-tests 2.19. */
static const struct setting {
    const char *name;
    const char *unsimulated; /* matches the values that are not simulated; NULL if all are */
    int traits;
    const char *meaning; /* or NULL */
} known_settings[] = {
    {"NCCL_ALGO"},
    {"NCCL_PROTO"},
    {"NCCL_NVLS_ENABLE"},
    {"NCCL_COLLNET_ENABLE"},
    {"NCCL_PAT_ENABLE"},
    {"NCCL_MIN_NCHANNELS"},
    {"NCCL_MIN_NRINGS"},
    {"NCCL_MIN_CTAS"},
    {"NCCL_MAX_NCHANNELS"},
    {"NCCL_MAX_NRINGS"},
    {"NCCL_MAX_CTAS"},
    {"NCCL_NET"},
    {"NCCL_NET_GDR_LEVEL"},
    {"NCCL_TUNER_PLUGIN"},
    {"NCCL_P2P_DISABLE", "^1$", SHARES_NODES},
    {"NCCL_P2P_LEVEL", "^(0|LOC)$", SHARES_NODES},
    {"NCCL_P2P_USE_CUDA_MEMCPY", "^1$", SHARES_NODES},
    {"NCCL_IB_DISABLE", "^1$", CROSSES_NODES | NETWORK_UNSAID},
    {"NCCL_NET_GDR_READ", "^0$", CROSSES_NODES},
    {"NCCL_MNNVL_ENABLE", "^0$", CROSSES_NODES | ON_GRACE},
    {"NCCL_PXN_DISABLE", "^1$", CROSSES_NODES | SHARES_NODES | SENDS},
    {"NCCL_P2P_PXN_LEVEL", "^[01]$", CROSSES_NODES | SHARES_NODES | SENDS},
    {"NCCL_NVLS_NCHANNELS", ANY_VALUE, IS_TUNED | SHARES_NODES | CHANNELS_UNSAID},
    {"NCCL_MAX_P2P_NCHANNELS", UNDER_32, SENDS},
    {"NCCL_MIN_P2P_NCHANNELS", OVER_2, SENDS},
    {"NCCL_NCHANNELS_PER_NET_PEER", ANY_VALUE, SENDS | CROSSES_NODES},
    {"NCCL_P2P_NET_CHUNKSIZE", "^(?!131072$).", SENDS | CROSSES_NODES},
    {"NCCL_BUFFSIZE", "^(?!4194304$).", IS_TUNED},
    {"NCCL_LL_BUFFSIZE", "^(?!524288$).", IS_TUNED},
    {"NCCL_LL128_BUFFSIZE", "^(?!4915200$).", IS_TUNED},
    {"NCCL_NTHREADS", "^(?!512$).", IS_TUNED},
    {"NCCL_THREAD_THRESHOLDS", ANY_VALUE, IS_TUNED | CHANNELS_UNSAID},
    {"NCCL_GRAPH_FILE", ANY_VALUE, IS_TUNED},
    {"kernels", ANY_VALUE, 0, "a run on symmetric kernels or copy engines"},
    {"-R", "^[12]$", 0, "a run on registered or symmetric buffers (-R)"},
    {"-D", "^[1-9]", 0, "a run on the test's own kernels (-D)"},
    {"-a", "^2$", 0, "the time of the fastest rank (-a 2)"},
    {"-z", "^[1-9]", 0, "a wait after each call (-z)"},
    {"-u", "^[1-9]", 0, "a run on unaligned buffers (-u)"},
};
G_STATIC_ASSERT(G_N_ELEMENTS(known_settings) <= MOST_NCCL_SETTINGS);

static int index_of(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known_settings); i++)
        if (g_str_equal(known_settings[i].name, name))
            return (int)i;
    return -1;
}

static const char *value_of(const struct nccl_settings *settings, const char *name)
{
    return settings->values[index_of(name)];
}

void nccl_settings_assign(struct nccl_settings *settings, const char *name, const char *value)
{
    int index = index_of(name);
    g_autofree char *kept = g_strndup(value, LONGEST_VALUE);
    if (index >= 0)
        settings->values[index] = g_intern_string(kept);
}

void nccl_settings_add(struct nccl_settings *settings, const struct nccl_settings *more)
{
    for (int i = 0; i < MOST_NCCL_SETTINGS; i++)
        settings->values[i] = more->values[i] ? more->values[i] : settings->values[i];
}

bool nccl_settings_lack(const struct nccl_settings *settings, const struct nccl_settings *other)
{
    for (int i = 0; i < MOST_NCCL_SETTINGS; i++)
        if (other->values[i] && !settings->values[i])
            return true;
    return false;
}

bool nccl_settings_match(const struct nccl_settings *settings, const char *name, const char *pattern)
{
    const char *value = value_of(settings, name);
    return value && g_regex_match_simple(pattern, value, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

const char *nccl_settings_tuner(const struct nccl_settings *settings)
{
    if (settings->tuner)
        return *settings->tuner ? settings->tuner : NULL;
    return nccl_settings_match(settings, "NCCL_TUNER_PLUGIN", "^(?!none$).") ? value_of(settings, "NCCL_TUNER_PLUGIN")
                                                                             : NULL;
}

static bool has_grace(const struct nccl_settings *settings)
{
    return settings->gpu && g_str_has_prefix(settings->gpu, "NVIDIA GB");
}

int nccl_settings_domains(const struct nccl_settings *settings, const struct measurement *row)
{
    if (settings->nvlink_spans_nodes == STATED_ON)
        return settings->domains;
    return has_grace(settings) && !settings->nvlink_spans_nodes && row->nodes > 1 ? 0 : row->nodes;
}

void nccl_settings_read_options(struct nccl_settings *settings, const char *options)
{
    static const char *const patterns[][2] = {
        {"-R", "\\s(?:-R|--local_register)[\\s=]*(\\d)"},
        {"-D", "\\s(?:-D|--device_implementation)[\\s=]*(\\d)"},
        {"-a", "\\s(?:-a|--average)[\\s=]*(\\d)"},
        {"-u", "\\s(?:-u|--unalign)[\\s=]*(\\d)"},
    };
    owned(scanner) scanner = scanner_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        if (scanner_matches_in(scanner, patterns[i][1], options))
            nccl_settings_assign(settings, patterns[i][0], scanner_group(scanner, 1));
}

static enum stated stated_as(bool on) { return on ? STATED_ON : STATED_OFF; }

/* "Using tuner plugin: 'NAME'" until 2.20, "TUNER/Plugin: Using tuner plugin NAME" until 2.27, and since then
 * "TUNER/Plugin: Using NAME (v5)". */
static void read_tuner(struct nccl_settings *settings, struct scanner *scanner, const char *message)
{
    if (scanner_matches_in(scanner, "[Uu]sing (internal|default) tuner", message))
        settings->tuner = settings->tuner ? settings->tuner : "";
    else if (scanner_matches_in(
                 scanner,
                 "^(?:(?:TUNER/Plugin: )?Using tuner plugin:?|TUNER/Plugin: Using) '?(.{1,80}?)'?(?: \\(v\\d+\\))?$",
                 message))
        settings->tuner = g_intern_string(scanner_group(scanner, 1));
}

/* A large job logs millions of lines, so a regular expression is tried only on those that can match. Newer releases
 * print the number of all channels for that of CollNet's, so only a 0 tells anything. */
void nccl_settings_read_message(struct nccl_settings *settings, struct scanner *scanner, const char *message)
{
    settings->names_network |= g_str_has_prefix(message, "Using network ") || strstr(message, " via NET/");
    if (strstr(message, " coll channels") && scanner_matches_in(scanner, "^(\\d{1,3}) coll channels", message))
        settings->channels = scanner_integer(scanner, 1);
    if (g_str_has_prefix(message, "NVLS multicast support is not"))
        settings->nvls = STATED_OFF;
    if (strstr(message, " nvls channels"))
        settings->nvls = stated_as(!strstr(message, ", 0 nvls"));
    if (strstr(message, ", 0 collnet channels"))
        settings->collnet = STATED_OFF;
    if (strstr(message, " MNNVL ") && scanner_matches_in(scanner, " nNodes (\\d{1,7}) .* MNNVL (\\d)", message)) {
        settings->domains = scanner_integer(scanner, 1);
        settings->nvlink_spans_nodes = stated_as(scanner_integer(scanner, 2));
    }
    if (strstr(message, "uner") || g_str_has_prefix(message, "TUNER/"))
        read_tuner(settings, scanner, message);
    if (strstr(message, " [Symmetric]") || strstr(message, " [Copy Engine]") || strstr(message, " [Hierarchical CE]"))
        nccl_settings_assign(settings, "kernels", "yes");
    if (g_str_has_prefix(message, "NCCL_") &&
        scanner_matches_in(scanner, "^(\\w+) set by environment to ?(.*?)\\.?$", message))
        nccl_settings_assign(settings, scanner_group(scanner, 1), scanner_group(scanner, 2));
}

/* What the simulator follows */

static bool is_set_to(const struct nccl_settings *settings, const char *name, const char *value)
{
    return g_strcmp0(value_of(settings, name), value) == 0;
}

static void state_switches(const struct nccl_settings *settings, const char *chosen, struct measurement *row)
{
    row->collective.nvls = is_set_to(settings, "NCCL_NVLS_ENABLE", "0") ? STATED_OFF : settings->nvls;
    row->collective.sharp = settings->collnet;
    if (!settings->collnet && value_of(settings, "NCCL_COLLNET_ENABLE"))
        row->collective.sharp = stated_as(is_set_to(settings, "NCCL_COLLNET_ENABLE", "1"));
    g_autofree char *name = letters_of(chosen ? chosen : "");
    if (g_str_has_prefix(name, "collnet") || (g_str_equal(name, "nvls") && nccl_settings_domains(settings, row) > 1))
        row->collective.sharp = STATED_ON;
}

/* 0 unless it is set to a positive number. */
static int channels_set(const struct nccl_settings *settings, const char *name, int release)
{
    const char *value = value_of(settings, name);
    gint64 count = value ? g_ascii_strtoll(value, NULL, 0) : 0;
    int limit = settings->is_rccl              ? MOST_RCCL_CHANNELS
                : release > 0 && release < 225 ? MOST_CHANNELS / 2
                                               : MOST_CHANNELS;
    return (int)CLAMP(count, 0, limit);
}

/* As ncclTopoPostset in src/graph/connect.cc has it: NCHANNELS replaces the older NRINGS, the tighter of that and CTAS
 * holds, and the lower bound is applied last. */
static void state_channels(const struct nccl_settings *settings, struct measurement *row)
{
    int release = row->collective.release;
    const char *lower = value_of(settings, "NCCL_MIN_NCHANNELS") ? "NCCL_MIN_NCHANNELS" : "NCCL_MIN_NRINGS";
    const char *upper = value_of(settings, "NCCL_MAX_NCHANNELS") ? "NCCL_MAX_NCHANNELS" : "NCCL_MAX_NRINGS";
    int least = MAX(channels_set(settings, lower, release), channels_set(settings, "NCCL_MIN_CTAS", release));
    int most = channels_set(settings, upper, release), blocks = channels_set(settings, "NCCL_MAX_CTAS", release);
    if (blocks && (!most || blocks < most))
        most = blocks;
    row->collective.least_channels = settings->channels ? settings->channels : least;
    row->collective.most_channels = settings->channels ? settings->channels : most ? MAX(most, least) : 0;
}

/* The algorithms that NCCL passes over, whatever NCCL_ALGO says. */
static method_set unavailable(const struct nccl_settings *settings, const struct measurement *row)
{
    method_set collnet = 1 << NCCL_COLLNET_DIRECT | 1 << NCCL_COLLNET_CHAIN,
               nvls = 1 << NCCL_NVLS | 1 << NCCL_NVLS_TREE;
    method_set set = row->nodes == 1 ? collnet | 1 << NCCL_NVLS_TREE : 0;
    if (row->collective.sharp == STATED_OFF)
        set |= collnet;
    if (row->collective.nvls == STATED_OFF)
        set |= nvls;
    if (row->ranks_per_node > 1 || is_set_to(settings, "NCCL_PAT_ENABLE", "0"))
        set |= 1 << NCCL_PAT;
    if (row->collective.protocol && !strstr(row->collective.protocol, protocol_names[SIMPLE]))
        set |= collnet | nvls | 1 << NCCL_PAT;
    return set;
}

/* NVLS goes on in the network's switches where it spans NVLink domains. */
static bool allows(const char *stated, const char *given)
{
    g_auto(GStrv) allowed = g_strsplit(stated, ",", -1), wanted = g_strsplit(given ? given : "auto", ",", -1);
    for (char **name = wanted; *name; name++)
        if (!g_strv_contains((const char *const *)allowed, *name) &&
            !(g_str_equal(*name, "sharp") && g_strv_contains((const char *const *)allowed, "nvls")))
            return false;
    return true;
}

/* The user's fact may narrow what `text` allows, and stands in for a word that NCCL is not known to have. */
static bool state_methods(struct printout *source, enum fact fact, const char *text, const char *given,
                          method_set barred, struct measurement *row, GError **error)
{
    const char **names = fact == FACT_ALGORITHM ? &row->collective.algorithm : &row->collective.protocol;
    enum collective_op op = row->collective.op;
    method_set allowed = EVERY_METHOD, wanted;
    bool is_known = !text || methods_parse(fact, text, op, &allowed);
    if (!given) {
        *names = is_known ? methods_names(fact, allowed == EVERY_METHOD ? allowed : allowed & ~barred, op) : text;
        return true;
    }
    if (methods_parse(fact, given, op, &wanted))
        *names = methods_names(fact, wanted, op);
    const char *stated = is_known ? methods_names(fact, allowed, op) : NULL;
    return !stated || allows(stated, *names) || allows(methods_names(fact, allowed & ~barred, op), *names) ||
           printout_fault(source, row->line, error, "%s=%s contradicts the file, which says %s", fact_name(fact), given,
                          text);
}

/* What the simulator does not follow */

static int traits_of(const struct nccl_settings *settings, const struct measurement *row)
{
    bool sends = op_is_of_sends(row->collective.op);
    return (row->ranks_per_node > 1 ? SHARES_NODES : 0) | (row->nodes > 1 ? CROSSES_NODES : 0) |
           (sends ? SENDS : IS_TUNED) | (row->collective.channels ? 0 : CHANNELS_UNSAID) |
           (has_grace(settings) ? ON_GRACE : 0) |
           (settings->names_network || row->transport.network ? 0 : NETWORK_UNSAID);
}

static char *unsimulated_setting(const struct nccl_settings *settings, const struct measurement *row)
{
    int traits = traits_of(settings, row);
    for (size_t i = 0; i < G_N_ELEMENTS(known_settings); i++) {
        const struct setting *setting = &known_settings[i];
        if (setting->unsimulated && (traits & setting->traits) == setting->traits &&
            nccl_settings_match(settings, setting->name, setting->unsimulated))
            return setting->meaning ? g_strdup(setting->meaning) : g_strconcat("the setting of ", setting->name, NULL);
    }
    return NULL;
}

static const char *unsimulated_path(const struct nccl_settings *settings, const struct measurement *row)
{
    const char *algorithm = row->collective.algorithm;
    bool shares = row->collective.op == ALL_GATHER || row->collective.op == REDUCE_SCATTER;
    if (row->nodes == 1 || settings->nvlink_spans_nodes == STATED_ON)
        return NULL;
    if (has_grace(settings) && settings->nvlink_spans_nodes == STATED_OFF)
        return "a run of GB200s without NVLink between their nodes";
    if (shares && row->collective.sharp == STATED_ON && (!algorithm || allows(algorithm, "sharp")))
        return "CollNet's all-gather or reduce-scatter";
    return NULL;
}

/* For a row that NCCL_ALGO sends through the network's switches. */
static const char *doubt_about_switches(const struct nccl_settings *settings, const struct measurement *row)
{
    bool by_nvls = g_strcmp0(row->collective.algorithm, "nvls") == 0 && row->nodes > 1 && !has_grace(settings) &&
                   row->collective.sharp != STATED_OFF;
    if (!by_nvls && g_strcmp0(row->collective.algorithm, "sharp") != 0)
        return NULL;
    if (row->collective.op != ALL_REDUCE)
        return "only all-reduce is simulated in the network's switches";
    if (!row->collective.sharp && row->collective.release > 0 && row->collective.release < 224)
        return "NCCL before 2.24 silently replaces that NCCL_ALGO where CollNet is off; add algorithm=sharp to the "
               "file's name if it was on";
    return NULL;
}

static const char *reason_to_omit(struct printout *source, const struct nccl_settings *settings,
                                  const struct measurement *row)
{
    const char *path = unsimulated_path(settings, row);
    g_autofree char *what = path ? g_strdup(path) : unsimulated_setting(settings, row);
    int usual = source->found->ignores_settings ? IGNORE_SETTINGS : HEED_SETTINGS;
    if (what && facts_get(&source->given, FACT_SETTINGS, usual) == IGNORE_SETTINGS) {
        printout_note(source, "%s is not simulated; kept the rows, as if NCCL had run by its defaults", what);
        return NULL;
    }
    g_autofree char *reason =
        what ? g_strconcat(what, " is not simulated; add settings=ignore to the file's name to keep them", NULL) : NULL;
    return g_intern_string(reason);
}

bool nccl_settings_apply(struct printout *source, const struct nccl_settings *settings, struct nccl_choice choice,
                         struct measurement *row, const char **omission, GError **error)
{
    state_switches(settings, choice.algorithm, row);
    state_channels(settings, row);
    row->collective.channels = choice.channels;
    const char *algorithm = choice.algorithm ? choice.algorithm : value_of(settings, "NCCL_ALGO");
    const char *protocol = choice.protocol ? choice.protocol : value_of(settings, "NCCL_PROTO");
    if (!algorithm && row->ranks_per_node == 1 && is_set_to(settings, "NCCL_PAT_ENABLE", "0"))
        algorithm = "allgather:^PAT;reducescatter:^PAT";
    const struct fact_value *given = source->given.of;
    /* The variables have no effect on sends and receives. */
    if (traits_of(settings, row) & SENDS)
        row->collective.algorithm = row->collective.protocol = NULL;
    else if (!state_methods(source, FACT_PROTOCOL, protocol, given[FACT_PROTOCOL].text, 0, row, error) ||
             !state_methods(source, FACT_ALGORITHM, algorithm,
                            choice.overrides_facts ? NULL : given[FACT_ALGORITHM].text,
                            choice.algorithm ? 0 : unavailable(settings, row), row, error))
        return false;
    *omission = reason_to_omit(source, settings, row);
    if (!*omission && !facts_know(&source->given, FACT_ALGORITHM))
        *omission = doubt_about_switches(settings, row);
    if (!*omission && !choice.algorithm && nccl_settings_tuner(settings) && traits_of(settings, row) & IS_TUNED)
        printout_note(source,
                      "the tuner plug-in %s may have chosen other methods than NCCL's own, and the log does not show "
                      "which; NCCL_DEBUG_SUBSYS=INIT,ENV,TUNING would",
                      nccl_settings_tuner(settings));
    return true;
}
