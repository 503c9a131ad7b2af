#include "sim/studies/job_platforms.h"

#include "models/base/notes.h"
#include "models/parts/gpu_names.h"
#include "sim/studies/words.h"

static void job_platform_free(struct job_platform *platform)
{
    source_free(platform->source);
    settings_free(platform->declared);
    g_free(platform);
}
DEFINE_OWNED(job_platform, job_platform_free)

/* Takes the source, which may be NULL. */
static const struct job_platform *add_platform(struct job_platforms *platforms, const char *name, struct source *source,
                                               GError **error)
{
    if (!source)
        return NULL;
    owned(job_platform) own = g_new(struct job_platform, 1);
    *own = (struct job_platform){source, g_intern_string(name), settings_copy(platforms->words)};
    owned(platform) built = platform_build(source, own->declared, NULL, error);
    if (!built)
        return NULL;
    const struct part *gpu = node_type_gpu(built->cluster->nodes[0].type);
    own->gpu = gpu ? gpu->name : NULL;
    own->is_calibrated = built->evidence;
    g_hash_table_insert(platforms->opened, (char *)own->name, own);
    return g_steal_pointer(&own);
}

static const struct job_platform *open_platform(struct job_platforms *platforms, const char *name, GError **error)
{
    const struct job_platform *known = g_hash_table_lookup(platforms->opened, name);
    return known ? known : add_platform(platforms, name, source_open(name, error), error);
}

struct job_platforms *job_platforms_new(const struct settings *words, const char *home, GError **error)
{
    owned(job_platforms) platforms = g_new(struct job_platforms, 1);
    *platforms = (struct job_platforms){
        settings_copy(words), g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)job_platform_free)};
    const char *named = words_remove(platforms->words, SCOPE_RUN, "platform");
    if (home)
        platforms->home = add_platform(platforms, "calibrated", source_parse("calibrated", home, error), error);
    else if (named)
        platforms->home = open_platform(platforms, named, error);
    return platforms->home || !(home || named) ? g_steal_pointer(&platforms) : NULL;
}

void job_platforms_free(struct job_platforms *platforms)
{
    settings_free(platforms->words);
    g_hash_table_unref(platforms->opened);
    g_free(platforms);
}

static const struct job_platform *platform_in_cell(struct job_platforms *platforms, const char *file, const char *cell,
                                                   GPtrArray *notes, GError **error)
{
    const struct job_platform *home = platforms->home;
    bool exists = stock_find(stock_platforms, cell) || g_file_test(cell, G_FILE_TEST_IS_REGULAR);
    if (home && !exists) {
        note_once(notes, "%s: '%.60s' is no platform, so its rows ran on %s", file, cell, home->source->name);
        return home;
    }
    const struct job_platform *own = open_platform(platforms, cell, error);
    if (!home || !own)
        return own;
    /* Calibrations of one platform all have the same name. */
    if (own == home || (!own->is_calibrated && source_extends(home->source, own->source)))
        return home;
    note_once(notes, "%s: the rows of %s ran on that platform, and not on %s%s", file, cell, home->source->name,
              home->source->software->len ? ", which gave only the software's constants" : "");
    return own;
}

/* The stock server that is named after the GPU, as dgx-a100 is, or else `generic`. */
static const struct job_platform *platform_with_gpu(struct job_platforms *platforms, const char *gpu, GError **error)
{
    for (const struct stock_file *stock = stock_platforms; stock->name; stock++) {
        const struct job_platform *server =
            gpu_likeness(gpu, stock->name) > 0 ? open_platform(platforms, stock->name, NULL) : NULL;
        if (server && server->gpu == gpu)
            return server;
    }
    return open_platform(platforms, "generic", error);
}

static bool has_gpu(const struct job_platform *platform, const char *product, const struct part *part)
{
    return platform->gpu && gpu_likeness(platform->gpu, product) >= gpu_likeness(part->name, product);
}

static bool takes_gpu(const struct job_platform *platform)
{
    return settings_parameter(platform->declared, SCOPE_PLATFORM, "gpu");
}

const struct job_platform *job_platform_of(struct job_platforms *platforms, const struct measurement *row,
                                           const char *usual, struct settings *cells, GPtrArray *notes, GError **error)
{
    const char *named = words_remove(cells, SCOPE_RUN, "platform"), *product = settings_peek(cells, "gpu");
    const struct job_platform *platform = platforms->home;
    if (named || !platform)
        platform = named ? platform_in_cell(platforms, row->file, named, notes, error)
                         : open_platform(platforms, usual, error);
    if (!platform || !product)
        return platform;
    const struct part *part = gpu_of_product(platform->source->catalogue->parts, product);
    settings_set(cells, "gpu", NULL);
    if (!part && g_strcmp0(product, platform->gpu) != 0)
        note_once(notes, "%s: '%.60s' is no GPU in `rackcast list`, so its rows ran on the platform's", row->file,
                  product);
    if (!part || has_gpu(platform, product, part))
        return platform;
    if (!takes_gpu(platform) && (named || platforms->home)) {
        note_once(notes, "%s: its rows were measured on %.60s, but are predicted on %s, which has %s", row->file,
                  product, platform->source->name, platform->gpu ? platform->gpu : "no GPU");
        return platform;
    }
    platform = takes_gpu(platform) ? platform : platform_with_gpu(platforms, part->name, error);
    if (platform && takes_gpu(platform))
        settings_set(cells, "gpu", part->name);
    if (platform)
        note_once(notes, "%s: took %.60s for %s, on %s", row->file, product, part->name, platform->source->name);
    return platform;
}
