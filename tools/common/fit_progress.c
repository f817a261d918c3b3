/* A fit's callbacks: progress, the trace, checkpoints and signals. */
#include "common/fit.h"
#include "common/interrupt.h"
#include "common/progress.h"

/* The time between checkpoints, as a multiple of the time that the last one took to save. */
constexpr double CHECKPOINT_INTERVAL_FACTOR = 20;

typedef struct fit_monitor {
    const fit_request *request;
    smx_output *trace;
    double next_checkpoint_time;
    bool checkpoint_failed;
} fit_monitor;

static void write_trace_step(smx_output *trace, const smx_step *step)
{
    const double fields[] = {
        (double)step->iteration, step->log_likelihood, step->objective, step->q,
        step->entropy,           step->bound,          step->kl};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        smx_put_number(trace, fields[i]);
    smx_end_row(trace);
}

/* A failed save only warns, as aborting would lose the work that checkpoints protect. */
static void save_checkpoint(fit_monitor *state, const smx_model *model)
{
    const double start = get_monotonic_seconds();
    if (start < state->next_checkpoint_time)
        return;
    smx_error error;
    const bool failed = smx_model_save(model, state->request->checkpoint_path, &error) != SMX_OK;
    if (failed && !state->checkpoint_failed) {
        clear_progress();
        print_note("--checkpoint was not updated, but the fit continues: %s", error.message);
    }
    state->checkpoint_failed = failed;
    const double end = get_monotonic_seconds();
    state->next_checkpoint_time = end + CHECKPOINT_INTERVAL_FACTOR * (end - start);
}

static bool handle_fit_progress(const smx_progress *progress, void *context)
{
    fit_monitor *state = context;
    const smx_step *step = progress->step;
    if (step && state->trace)
        write_trace_step(state->trace, step);
    if (progress->model && state->request->checkpoint_path && is_first_process())
        save_checkpoint(state, progress->model);
    if (state->request->quiet)
        return !was_interrupted();
    if (step)
        show_progress("iteration %zu: log-likelihood %.10g", step->iteration, step->log_likelihood);
    else
        show_progress("searching: %zu of %zu", progress->searched, progress->planned);
    return !was_interrupted();
}

static smx_status open_trace(fit_monitor *state, smx_error *error)
{
    if (!state->request->trace_path || !is_first_process())
        return SMX_OK;
    TRY(smx_output_open(state->request->trace_path, &state->trace, error));
    fputs("iteration,log_likelihood,objective,q,entropy,bound,kl\n",
          smx_output_stream(state->trace));
    return SMX_OK;
}

smx_status fit_with_progress(const fit_request *request, const smx_data *data, fit_result *result,
                             smx_error *error)
{
    fit_monitor state = {.request = request};
    smx_options options = request->options;
    options.progress = handle_fit_progress;
    options.progress_context = &state;
    TRY(smx_group_agree(process_group, open_trace(&state, error), error));

    catch_interrupts(true);
    smx_status status = result->is_covariate
                            ? smx_fit_with_covariates(data, result->is_covariate, &options,
                                                      &result->model, &result->report, error)
                            : smx_fit(data, &options, &result->model, &result->report, error);
    clear_progress();
    if (!was_interrupted())
        catch_interrupts(false);
    if (status == SMX_OK && was_interrupted()) /* the signal came after the last callback */
        status = SMX_CANCELLED;
    status = smx_group_agree(process_group, status, error);
    result->trace = state.trace;
    return status;
}

static bool handle_bootstrap_progress(const smx_progress *progress, void *)
{
    show_progress("resample %zu of %zu", progress->searched + 1, progress->planned);
    return true;
}

smx_status bootstrap_with_progress(const fit_request *request, fit_result *result, smx_error *error)
{
    smx_options options = request->options;
    options.progress = request->quiet ? nullptr : handle_bootstrap_progress;
    const smx_status status =
        smx_bootstrap_clusters(result->model, &result->table->data, &options,
                               request->resample_count, &result->bootstrap, error);
    clear_progress();
    return status;
}
