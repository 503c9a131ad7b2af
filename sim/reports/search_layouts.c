#include "sim/reports/search_layouts.h"

#include "models/base/text_order.h"
#include "sim/reports/points.h"
#include "sim/reports/run.h"
#include "sim/reports/search.h"
#include "sim/reports/service.h"
#include "sim/studies/words.h"

enum { SHOWN_LAYOUTS = 8 };

char *design_label(const struct search *search, const struct design *design)
{
    owned(settings) chosen = ranking_words(design_ranking(search, design));
    g_autofree char *label = sweep_label(search->sweep, design->point, NULL), *words = words_text(chosen);
    return g_strconcat(label, *label && *words ? " " : "", words, NULL);
}

struct quantity_text design_cost_text(const struct search *search, const struct design *design, enum goal goal)
{
    double amount = design_score(search, design, goal);
    if (!design_priced(design))
        return (struct quantity_text){"unpriced"};
    return isnan(amount) ? (struct quantity_text){"-"} : money_text(amount, site_currency(search->site));
}

/* "-" where the name is left to its default. */
static const char *value_in(const struct settings *words, const char *name)
{
    for (guint i = 0; i < words->assignments->len; i++)
        if (assignment_name(settings_assignment(words, i)) == name)
            return settings_assignment(words, i)->value;
    return "-";
}

static void add_new_names(const struct settings *words, GPtrArray *names)
{
    for (guint i = 0; i < words->assignments->len; i++) {
        const char *name = assignment_name(settings_assignment(words, i));
        if (!g_ptr_array_find(names, name, NULL))
            g_ptr_array_add(names, (char *)name);
    }
}

void write_chosen_words(const struct search *search, const GArray *points, GString *text)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new_with_free_func((GDestroyNotify)settings_free);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < points->len; i++) {
        g_ptr_array_add(chosen, ranking_words(&search->rankings[g_array_index(points, int, i)]));
        add_new_names(chosen->pdata[i], names);
    }
    if (names->len == 0)
        return;
    g_autoptr(GString) row = g_string_new(NULL);
    int axes = append_axis_names(search->sweep, row);
    for (guint n = 0; n < names->len; n++)
        append_cell(row, names->pdata[n]);
    owned(table) table = table_with_labels(row->str, axes + (int)names->len);
    for (guint i = 0; i < points->len; i++) {
        append_axis_values(search->sweep, g_array_index(points, int, i), g_string_truncate(row, 0));
        for (guint n = 0; n < names->len; n++)
            append_cell(row, value_in(chosen->pdata[i], names->pdata[n]));
        table_row(table, "%s", row->str);
    }
    table_write(table, "What the search chose for each", text);
}

/* For the same work as the times of the designs. */
static double same_work_seconds(const struct search *search, const struct ranking *ranking, int index)
{
    return ranking->layouts[index].seconds * yardstick_factor(&search->yardstick, ranking->layouts[0].outcome.result);
}

/* The table of one design's layouts, which the text and the page share. */

struct sheet {
    const struct search *search;
    const struct ranking *ranking;
    int rows;
    const char *title;
    GString *alignment; /* as for table_new */
    GPtrArray *lines;   /* GString: the titles, and then the rows, with a tab after each cell */
};

static void free_line(void *line) { g_string_free(line, TRUE); }

static void sheet_free(struct sheet *sheet)
{
    g_string_free(sheet->alignment, TRUE);
    g_ptr_array_unref(sheet->lines);
    g_free(sheet);
}
DEFINE_OWNED(sheet, sheet_free)

static void add_column(struct sheet *sheet, const char *title, char alignment)
{
    g_string_append_c(sheet->alignment, alignment);
    append_cell(sheet->lines->pdata[0], title);
}

static void add_cell(struct sheet *sheet, int row, const char *text)
{
    append_cell(sheet->lines->pdata[1 + row], text);
}

/* The parameters that tell the rows apart, in order. The caller owns the array. */
static GPtrArray *differing_names(const struct sheet *sheet)
{
    const struct tried_layout *layouts = sheet->ranking->layouts;
    GPtrArray *names = g_ptr_array_new();
    for (int row = 0; row < sheet->rows; row++)
        add_new_names(layouts[row].words, names);
    g_ptr_array_sort(names, by_text);
    for (guint n = names->len; n-- > 0;) {
        const char *name = names->pdata[n];
        bool differs = false;
        for (int row = 1; row < sheet->rows; row++)
            differs |= !g_str_equal(value_in(layouts[row].words, name), value_in(layouts[0].words, name));
        if (!differs)
            g_ptr_array_remove_index(names, n);
    }
    return names;
}

static void add_differing_parameters(struct sheet *sheet)
{
    g_autoptr(GPtrArray) names = differing_names(sheet);
    for (guint n = 0; n < names->len; n++) {
        add_column(sheet, names->pdata[n], 'l');
        for (int row = 0; row < sheet->rows; row++)
            add_cell(sheet, row, value_in(sheet->ranking->layouts[row].words, names->pdata[n]));
    }
}

/* The same in one column, for layouts that each set a few of many parameters. */
static void add_differing_words(struct sheet *sheet)
{
    g_autoptr(GPtrArray) names = differing_names(sheet);
    if (names->len > 0)
        add_column(sheet, "layout", 'l');
    for (int row = 0; names->len > 0 && row < sheet->rows; row++) {
        const struct settings *words = sheet->ranking->layouts[row].words;
        g_autoptr(GString) cell = g_string_new(NULL);
        for (guint i = 0; i < words->assignments->len; i++) {
            const struct assignment *word = settings_assignment(words, i);
            if (g_ptr_array_find(names, assignment_name(word), NULL))
                g_string_append_printf(cell, "%s%s=%s", cell->len ? " " : "", assignment_name(word), word->value);
        }
        add_cell(sheet, row, cell->len ? cell->str : "-");
    }
}

/* The rows that have a result come first, and only they have figures. NULL beyond them. */
static const struct result *result_in(const struct sheet *sheet, int row)
{
    return row < sheet->rows ? sheet->ranking->layouts[row].outcome.result : NULL;
}

static void add_differing_sizes(struct sheet *sheet)
{
    bool differs = false;
    for (int row = 1; result_in(sheet, row); row++)
        differs |= result_workers(result_in(sheet, row)) != result_workers(result_in(sheet, 0));
    if (differs)
        add_column(sheet, "ranks", 'r');
    for (int row = 0; differs && result_in(sheet, row); row++)
        g_string_append_printf(sheet->lines->pdata[1 + row], "%d\t", result_workers(result_in(sheet, row)));
}

static void add_figures(struct sheet *sheet)
{
    const struct tried_layout *layouts = sheet->ranking->layouts;
    add_column(sheet, "time", 'r');
    add_column(sheet, "slower", 'r');
    add_column(sheet, "GPU memory", 'r');
    for (int row = 0; result_in(sheet, row); row++) {
        double ratio = layouts[row].seconds / layouts[0].seconds;
        g_autofree char *slower = g_strdup_printf("%+.1f %%", fabs(ratio - 1) < SAME_FIGURE ? 0 : 100 * (ratio - 1));
        add_cell(sheet, row, quantity_text(same_work_seconds(sheet->search, sheet->ranking, row), DURATION).text);
        add_cell(sheet, row, row > 0 && isfinite(ratio) ? slower : "-");
        add_cell(sheet, row, quantity_text(result_in(sheet, row)->gpu_memory, BYTES).text);
    }
}

static void add_metric(struct sheet *sheet, const char *name)
{
    bool is_text = false;
    for (int row = 0; result_in(sheet, row); row++) {
        const struct metric *metric = result_metric(result_in(sheet, row), name);
        g_autofree char *text = metric_cell(result_in(sheet, row), name);
        add_cell(sheet, row, text);
        is_text |= metric && metric->text;
    }
    g_autofree char *title = metric_title(name);
    add_column(sheet, title, is_text ? 'l' : 'r');
}

static void add_service_figures(struct sheet *sheet)
{
    const struct search *search = sheet->search;
    const struct tried_layout *layouts = sheet->ranking->layouts;
    add_column(sheet, "GPUs", 'r');
    for (int row = 0; result_in(sheet, row); row++)
        add_cell(sheet, row, grouped_text(result_in(sheet, row)->gpu_ranks).text);
    add_metric(sheet, search->sweep->service.latency);
    g_autofree char *million = million_title(search->sweep);
    add_column(sheet, million, 'r');
    bool has_targets = false;
    for (int row = 0; result_in(sheet, row); row++) {
        add_cell(sheet, row, design_cost_text(search, &layouts[row].design, GOAL_COST_PER_RUN).text);
        has_targets |= design_has_targets(&layouts[row].design);
    }
    if (has_targets)
        add_column(sheet, "targets", 'r');
    for (int row = 0; has_targets && result_in(sheet, row); row++)
        add_cell(sheet, row, target_use_text(layouts[row].design.figures.limits[LIMIT_TARGETS].used).text);
}

static void add_columns(struct sheet *sheet)
{
    if (search_is_for_service(sheet->search)) {
        add_differing_words(sheet);
        add_service_figures(sheet);
    } else {
        add_differing_parameters(sheet);
        add_differing_sizes(sheet);
        add_figures(sheet);
    }
    const GPtrArray *metrics = sheet->ranking->shortlist->offer.metrics;
    for (guint i = 0; i < metrics->len; i++)
        if (metrics->pdata[i] != sheet->search->sweep->service.latency)
            add_metric(sheet, metrics->pdata[i]);
}

/* NULL if there are no layouts to show. */
static struct sheet *sheet_new(const struct search *search, int most_rows)
{
    const struct design *design = search->recommended ? search->recommended : search->nearest_miss;
    const struct ranking *ranking = design ? design_ranking(search, design) : NULL;
    if (!ranking || !ranking_has_layouts(ranking))
        return NULL;
    struct sheet *sheet = g_new(struct sheet, 1);
    *sheet = (struct sheet){search,
                            ranking,
                            MIN(ranking->count, most_rows),
                            search->recommended ? "Layouts of the recommended design" : "Layouts of the nearest miss",
                            g_string_new(NULL),
                            g_ptr_array_new_with_free_func(free_line)};
    for (int line = 0; line <= sheet->rows; line++)
        g_ptr_array_add(sheet->lines, g_string_new(NULL));
    add_columns(sheet);
    g_string_append_c(sheet->alignment, 'l'); /* for objections, which have no title */
    return sheet;
}

static const char *line_of(const struct sheet *sheet, int line) { return ((GString *)sheet->lines->pdata[line])->str; }

/* Why a layout is out of the running; empty if it is not, or if the column of targets says why. */
static char *objection_to(const struct sheet *sheet, int row)
{
    const struct design *design = &sheet->ranking->layouts[row].design;
    g_autofree char *reason = design->failure ? failure_summary(design->failure) : NULL;
    if (reason)
        return g_strconcat("failed: ", reason, NULL);
    return design->broken > limit_exceeded(design->figures.limits[LIMIT_TARGETS])
               ? design_verdict(sheet->search, design)
               : g_strdup("");
}

static const char *unlike_work_remark(const struct sheet *sheet)
{
    for (int row = 0; !search_is_for_service(sheet->search) && result_in(sheet, row); row++)
        if (fabs(sheet->ranking->layouts[row].seconds / result_job_seconds(result_in(sheet, row)) - 1) > SAME_FIGURE)
            return "The layouts do different amounts of work, so their times are scaled to the same.";
    return NULL;
}

void write_layouts(const struct search *search, bool everything, GString *text)
{
    owned(sheet) sheet = sheet_new(search, everything ? MOST_LAYOUTS : SHOWN_LAYOUTS);
    if (!sheet)
        return;
    owned(table) table = table_new(sheet->alignment->str);
    table_row(table, "%s", line_of(sheet, 0));
    for (int row = 0; row < sheet->rows; row++) {
        g_autofree char *objection = objection_to(sheet, row);
        table_row(table, "%s", line_of(sheet, 1 + row));
        table_remark(table, "", objection);
    }
    table_write(table, sheet->title, text);
    if (unlike_work_remark(sheet))
        text_paragraph(text, 2, unlike_work_remark(sheet));
    if (sheet->rows < sheet->ranking->count)
        g_string_append_printf(text, "  --all shows the other %d.\n", sheet->ranking->count - sheet->rows);
}

/* A text for each column. */
static json_t *cells_json(const struct sheet *sheet, int line, const char *last)
{
    json_t *list = json_array();
    g_auto(GStrv) cells = g_strsplit(line_of(sheet, line), "\t", -1);
    for (guint i = 0; i + 1 < sheet->alignment->len; i++)
        json_array_append_new(list, json_text(i < g_strv_length(cells) ? cells[i] : ""));
    json_array_append_new(list, json_text(last));
    return list;
}

json_t *layouts_table_json(const struct search *search)
{
    owned(sheet) sheet = sheet_new(search, MOST_LAYOUTS);
    if (!sheet)
        return json_null();
    json_t *rows = json_array();
    for (int row = 0; row < sheet->rows; row++) {
        g_autofree char *objection = objection_to(sheet, row);
        json_array_append_new(rows, cells_json(sheet, 1 + row, objection));
    }
    return json_pack("{ss so ss so so}", "title", sheet->title, "titles", cells_json(sheet, 0, ""), "alignment",
                     sheet->alignment->str, "rows", rows, "remark", json_text(unlike_work_remark(sheet)));
}

/* JSON */

static json_t *words_json(const struct settings *words)
{
    json_t *object = json_object();
    for (guint i = 0; i < words->assignments->len; i++) {
        const struct assignment *word = settings_assignment(words, i);
        json_object_set_new(object, assignment_name(word), json_text(word->value));
    }
    return object;
}

static json_t *layout_json(const struct search *search, const struct ranking *ranking, int index)
{
    const struct tried_layout *layout = &ranking->layouts[index];
    const struct result *result = layout->outcome.result;
    if (!result)
        return json_pack("{so sn so}", "params", words_json(layout->words), "time_s", "error",
                         json_text(layout->outcome.failure->message));
    if (search_is_for_service(search)) {
        json_t *object =
            json_pack("{so so so si}", "params", words_json(layout->words), "gpus", json_figure(result->gpu_ranks),
                      "gpu_memory_bytes", json_figure(result->gpu_memory), "ranks", result_workers(result));
        put_service_level(object, result);
        put_standing(&layout->design, result, object);
        return object;
    }
    return json_pack("{so so so so so si sb so}", "params", words_json(layout->words), "time_s",
                     json_figure(result->seconds), "job_time_s", json_figure(result_job_seconds(result)),
                     "same_work_time_s", json_figure(same_work_seconds(search, ranking, index)), "gpu_memory_bytes",
                     json_figure(result->gpu_memory), "ranks", result_workers(result), "fits",
                     design_fits(&layout->design), "metrics", metrics_json(result));
}

void put_layouts(const struct search *search, const struct design *design, json_t *object)
{
    const struct ranking *ranking = design_ranking(search, design);
    owned(settings) chosen = ranking_words(ranking);
    json_object_update_new(json_object_get(object, "params"), words_json(chosen));
    json_t *layouts = json_array();
    for (int i = 0; ranking_has_layouts(ranking) && i < ranking->count; i++)
        json_array_append_new(layouts, layout_json(search, ranking, i));
    json_object_set_new(object, "layouts", layouts);
}
