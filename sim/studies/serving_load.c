#include "sim/studies/serving_load.h"

#include <math.h>

#include "models/base/notes.h"

#define MOST_FAILED 0.1 /* beyond this share the server was failing, and the rest say little */
#define MOST_SPREAD 0.9
#define MOST_COUNT 1e12

double serving_number(const json_t *result, const char *key)
{
    const json_t *value = json_object_get(result, key);
    return json_is_string(value) ? g_ascii_strtod(json_string_value(value), NULL) : json_number_value(value);
}

static bool is_count(double value) { return value >= 1 && value <= MOST_COUNT; }

/* Older releases do not count them. */
static double failures_of(const json_t *result)
{
    if (json_object_get(result, "failed"))
        return serving_number(result, "failed");
    return fmax(0, serving_number(result, "num_prompts") - serving_number(result, "completed"));
}

const char *serving_load_obstacle(const json_t *result)
{
    double completed = serving_number(result, "completed"), failed = failures_of(result);
    const json_t *cap = json_object_get(result, "max_concurrency");
    if (!is_count(completed))
        return "no request was completed";
    if (failed > MOST_FAILED * (completed + failed))
        return "more than a tenth of the requests failed";
    if (!is_count(serving_number(result, "total_input_tokens") / completed) ||
        !is_count(serving_number(result, "total_output_tokens") / completed))
        return "the requests have no input or no output tokens";
    if (json_is_string(json_object_get(result, "ramp_up_strategy")))
        return "a request rate that ramps up is not simulated";
    if (!(serving_number(result, "request_rate") > 0))
        return "request_rate is neither a rate nor \"inf\"";
    if (cap && !json_is_null(cap) && !(serving_number(result, "max_concurrency") >= 1))
        return "max_concurrency is neither a count nor null";
    if (serving_number(result, "spec_decode_num_drafts") > 0 ||
        serving_number(result, "spec_decode_acceptance_length") > 0 || serving_number(result, "accept_length") > 1)
        return "speculative decoding is not simulated";
    if (serving_number(result, "best_of") > 1 || json_is_true(json_object_get(result, "use_beam_search")))
        return "several sequences for one request are not simulated";
    return NULL;
}

static void set_number(struct settings *cells, const char *name, double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    settings_set(cells, name, g_ascii_formatd(digits, sizeof digits, "%.15g", value));
}

static void describe_arrivals(const json_t *result, struct settings *cells, GPtrArray *remarks)
{
    double completed = serving_number(result, "completed"), cap = serving_number(result, "max_concurrency"),
           rate = serving_number(result, "request_rate"), burstiness = serving_number(result, "burstiness");
    set_number(cells, "requests", completed);
    settings_set(cells, "start", "together");
    if (isfinite(rate))
        set_number(cells, "request_rate", rate);
    if (cap > 0 || !isfinite(rate))
        set_number(cells, "concurrency", cap > 0 ? fmin(cap, completed) : completed);
    if (isfinite(rate) && json_object_get(result, "burstiness") && burstiness != 1)
        note_once(remarks, "burstiness is not 1, but the requests are simulated as Poisson arrivals");
    if (failures_of(result) > 0)
        note_once(remarks, "some requests failed, and only those that were completed are simulated");
}

/* The standard deviation over the mean, or NAN without lengths. A request that failed has an output of 0. */
static double variation_of(const json_t *result, const char *key)
{
    const json_t *lengths = json_object_get(result, key), *outputs = json_object_get(result, "output_lens");
    double count = 0, sum = 0, squares = 0;
    for (size_t i = 0; i < json_array_size(lengths); i++) {
        double length = json_number_value(json_array_get(lengths, i));
        if (!is_count(length) || !is_count(json_number_value(json_array_get(outputs, i))))
            continue;
        count++;
        sum += length;
        squares += length * length;
    }
    return count > 0 ? sqrt(fmax(0, squares * count / (sum * sum) - 1)) : NAN;
}

/* Lengths that are uniform from (1 - s) L to L have the variation v = s / (sqrt(3) (2 - s)). NAN if it is unknown. */
static double measured_spread(const json_t *result)
{
    double variation = (variation_of(result, "input_lens") + variation_of(result, "output_lens")) / 2;
    if (!isnan(variation))
        return 2 * sqrt(3) * variation / (1 + sqrt(3) * variation);
    /* SGLang draws its random lengths from that ratio to 1 times the stated ones. */
    const char *dataset = json_string_value(json_object_get(result, "dataset_name"));
    if (dataset && g_str_has_prefix(dataset, "random") && json_is_number(json_object_get(result, "random_range_ratio")))
        return fmax(0, 1 - serving_number(result, "random_range_ratio"));
    return NAN;
}

static double settle_spread(const json_t *result, struct settings *cells, GPtrArray *remarks)
{
    const char *stated = settings_peek(cells, "length_spread");
    double spread = 0;
    if (stated) /* the scenario refuses a bad one */
        return quantity_parse(stated, FRACTION, &spread, NULL) ? fmin(spread, 1) : 0;
    spread = measured_spread(result);
    if (isnan(spread))
        note_once(remarks, "every request is taken to have the mean lengths, as their own were not saved");
    else if (spread > MOST_SPREAD)
        note_once(remarks, "the lengths vary more than the length_spread=%g with which they are simulated",
                  MOST_SPREAD);
    spread = isnan(spread) ? 0 : round(100 * fmin(spread, MOST_SPREAD)) / 100;
    set_number(cells, "length_spread", spread);
    return spread;
}

void serving_load_describe(const json_t *result, struct settings *cells, GPtrArray *remarks)
{
    describe_arrivals(result, cells, remarks);
    /* The scenario takes the longest lengths, whose mean is 1 - spread / 2 of them. */
    double divisor = serving_number(result, "completed") * (1 - settle_spread(result, cells, remarks) / 2);
    set_number(cells, "input_tokens", round(serving_number(result, "total_input_tokens") / divisor));
    set_number(cells, "output_tokens", round(serving_number(result, "total_output_tokens") / divisor));
}
