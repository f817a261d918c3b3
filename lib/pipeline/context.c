#include "pipeline/context.h"

void smx_report_progress(const smx_context *context, size_t thread)
{
    smx_monitor *monitor = context->monitor;
    const size_t completed_count = ++monitor->completed_count;
    const smx_progress progress = {.searched = completed_count,
                                   .planned = smx_max(monitor->planned_count, completed_count)};
    if (thread == 0 && monitor->callback && !monitor->is_cancelled &&
        !monitor->callback(&progress, monitor->callback_context))
        monitor->is_cancelled = true;
}

static smx_status begin_run(const smx_em_run *run, smx_engine **engine, smx_error *error)
{
    if (!*engine)
        return smx_engine_start(run->rows, run->initial, run->config, engine, error);
    if (run->initial && (*engine)->estep_count == 1) /* it still has the initial moments */
        smx_engine_reconfigure(*engine, run->config);
    else if (run->config)
        return smx_engine_restart(*engine, run->initial, run->config, error);
    return SMX_OK;
}

static smx_status run_steps(const smx_context *context, smx_engine *engine, size_t steps,
                            double tolerance, smx_error *error)
{
    const smx_config *config = context->config;
    steps = smx_min(steps, config->options.max_iterations);
    tolerance = tolerance > 0 ? fmax(tolerance, config->min_tolerance) : -INFINITY;
    for (size_t step = 0; step < steps && !smx_engine_converged(engine, tolerance); step++) {
        if (!engine->rows->group) /* one rank must not leave a collective step alone */
            SMX_TRY(smx_poll_cancellation(context, error));
        SMX_TRY(smx_engine_step(engine, error));
    }
    return SMX_OK;
}

/* A labelled row is scored under its class alone, and only once if that has one component. */
static double estimate_step_cost(const smx_dataset *dataset, const smx_engine *engine)
{
    const smx_rows *rows = engine->rows;
    const smx_model *model = engine->model;
    size_t labelled_count = 0;
    if (rows == &dataset->rows)
        labelled_count = dataset->labelled_row_count;
    else
        for (size_t i = 0; rows->local.labels && i < rows->local.count; i++)
            labelled_count += rows->local.labels[i] != SMX_UNLABELLED;
    const size_t row_count = rows == &dataset->rows ? dataset->row_count : rows->local.count;
    const size_t unlabelled_count =
        engine->config.unlabelled_weight > 0 ? row_count - labelled_count : 0;
    const size_t per_class = (model->components + model->classes - 1) / model->classes;
    const double labelled_cost =
        per_class > 1 || rows->has_missing
            ? smx_estimate_row_cost(&dataset->shape, model->family, per_class)
            : 0;
    return (double)labelled_count * labelled_cost +
           smx_estimate_step_cost(&dataset->shape, model->family, unlabelled_count,
                                  model->components);
}

smx_status smx_run_em(const smx_context *context, const smx_dataset *dataset, const smx_em_run *run,
                      smx_engine **engine, smx_error *error)
{
    smx_status status = begin_run(run, engine, error);
    if (!*engine)
        return status;
    const size_t first_step = (*engine)->step.iteration;
    if (status == SMX_OK && run->warm_up_steps > 0) {
        status = run_steps(context, *engine, run->warm_up_steps, run->tolerance, error);
        if (status == SMX_OK && (*engine)->prior.scatters)
            smx_engine_update_prior(*engine);
    }
    if (status == SMX_OK)
        status = run_steps(context, *engine, run->steps, run->tolerance, error);
    const size_t pass_count = (*engine)->step.iteration - first_step + (run->config != nullptr);
    smx_charge_work(context, (double)pass_count * estimate_step_cost(dataset, *engine));
    return status;
}
