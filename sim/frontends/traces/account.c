#include "sim/frontends/traces/account.h"

/* Over the programs of a trace, by kind of step. */
struct totals {
    double count[STEP_KINDS], amount[STEP_KINDS];
    double steps;
};

static struct totals add_up(const struct trace *trace)
{
    struct totals totals = {0};
    for (const struct program *program = trace->programs; program < trace->programs + trace->count; program++) {
        totals.steps += program->count;
        for (const struct step *step = program->steps; step < program->steps + program->count; step++) {
            totals.count[step->kind] += step->amount > 0 || step->kind >= STEP_SEND || step->kind == STEP_ROOFLINE;
            totals.amount[step->kind] += step->amount;
        }
    }
    return totals;
}

static void note_recorded(struct result *result, const char *what, double count, const char *scale_name, double scale)
{
    if (count > 0 && scale == 1)
        result_note(result, "%s (%.0f) take their recorded times on any platform; %s= scales them.", what, count,
                    scale_name);
    else if (count > 0)
        result_note(result, "%s (%.0f) take %g times their recorded times on any platform.", what, count, scale);
}

static void note_compute(const struct trace *trace, const struct totals *totals, struct result *result)
{
    const struct replay_options *options = &trace->options;
    note_recorded(result, "GPU kernels", totals->count[STEP_KERNEL], "gpu_scale", options->gpu_scale);
    note_recorded(result, trace->format == GOAL ? "Calc operations" : "CPU operators", totals->count[STEP_CPU],
                  "cpu_scale", options->cpu_scale);
    if (trace->format == GOAL && totals->count[STEP_CPU] > 0)
        result_note(result, "A schedule does not state its unit of time; time_unit=%s was used.",
                    quantity_literal(options->time_unit, DURATION, 6).text);
    if (totals->count[STEP_ROOFLINE] > 0)
        result_note(result, "GPU kernels with num_ops or tensor_size (%.0f) are timed on this GPU's %s roofline.",
                    totals->count[STEP_ROOFLINE], precision_names[options->precision]);
    else if (options->compute == BY_ROOFLINE)
        result_note(result, "compute=roofline changes nothing, since no kernel has num_ops or tensor_size.");
}

static void note_transfers(const struct trace *trace, const struct totals *totals, struct result *result)
{
    const struct remarks *remarks = &trace->remarks;
    if (trace->options.communication == RECORDED)
        result_note(result, "Transfers take their recorded times, so the network has no bearing on this result.");
    else if (totals->count[STEP_PAUSE] > remarks->peerless + remarks->sizeless)
        result_note(result, "Copies between host and GPU (%.0f) take their recorded times.",
                    totals->count[STEP_PAUSE] - remarks->peerless - remarks->sizeless);
    if (remarks->peerless > 0)
        result_note(result,
                    "Sends and receives that name no peer or size (%d) take their recorded times, and no rank "
                    "waits for another in them.",
                    remarks->peerless);
    if (remarks->sizeless > 0)
        result_note(result, "Collectives that name no kind or size (%d) take their recorded times.", remarks->sizeless);
    if (remarks->launchers > 0)
        result_note(result, "Transfers marked as CPU operators (%d) are taken to be launches, and move no data.",
                    remarks->launchers);
    if (remarks->untied > 0 && trace->options.overlap == AS_TRACED)
        result_note(result,
                    "The trace ties collectives (%d) to their launch and not to the kernels that feed them, so "
                    "they may be hidden too well; overlap=none gives the other bound.",
                    remarks->untied);
}

void give_account(const struct trace *trace, int ranks, struct result *result)
{
    struct totals totals = add_up(trace);
    result_add_metric(result, "operations", COUNT, totals.steps * ranks / trace->count);
    result_add_metric(result, "recorded_kernels", DURATION, totals.amount[STEP_KERNEL] / trace->count);
    result_add_metric(result, "recorded_cpu", DURATION, totals.amount[STEP_CPU] / trace->count);
    result_add_metric(result, "recorded_transfers", DURATION, totals.amount[STEP_PAUSE] / trace->count);
    result_add_metric(result, "replaced_transfers", DURATION, trace->remarks.transfers / trace->count);
    if (trace->replicated)
        result_note(result, "One rank's trace stands for all %d, each with the work and sizes that it recorded.",
                    ranks);
    note_compute(trace, &totals, result);
    note_transfers(trace, &totals, result);
}
