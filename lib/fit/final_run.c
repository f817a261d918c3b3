#include "fit/final_run.h"

static double resolve_tolerance(const smx_config *config, const smx_dataset *dataset,
                                const smx_solution *solution)
{
    if (config->options.tolerance != SMX_CHOOSE_TOLERANCE || config->options.plain)
        return config->min_tolerance;
    const double per_parameter = config->uses_criterion ? SMX_TUNABLES.cluster_parameter_tolerance
                                                        : SMX_TUNABLES.class_parameter_tolerance;
    const size_t parameter_count =
        smx_count_parameters(dataset, solution->em.family, solution->model->components, false);
    return fmax(fmax(config->min_tolerance, solution->tolerance),
                per_parameter * (double)parameter_count / (double)dataset->row_count);
}

smx_status smx_final_run_start(const smx_context *context, const smx_dataset *dataset,
                               const smx_solution *solution, bool is_resumed, smx_final_run *run,
                               smx_error *error)
{
    const smx_config *config = context->config;
    *run = (smx_final_run){.context = context,
                           .dataset = dataset,
                           .tolerance = resolve_tolerance(config, dataset, solution),
                           .last_gain = INFINITY};
    smx_em_config em = solution->em;
    em.solves_mstep_exactly = true;
    em.fixed = config->options.fixed;
    em.thread_count = dataset->thread_count;
    em.accelerate = run->tolerance > 0 && em.step_count == 0;
    const bool is_long =
        dataset->row_count > SMX_TUNABLES.min_sample_rows && em.accelerate && !is_resumed;
    em.single = config->options.precision == SMX_PRECISION_SINGLE ||
                (is_long && config->searches_in_single);
    /* EM can magnify rounding errors, so a table that the sample holds whole is fitted in the
     * sample's order, which does not depend on the table's. */
    const bool uses_sample = dataset->sample.rows.local.count == dataset->row_count &&
                             !config->options.plain && !dataset->rows.group;
    const smx_em_run start = {.rows = solution->masked_rows ? solution->masked_rows
                                      : uses_sample         ? &dataset->sample.rows
                                                            : &dataset->rows,
                              .initial = solution->model,
                              .config = &em};
    return smx_run_em(context, dataset, &start, &run->engine, error);
}

/* Double precision takes over for the last factor of ten in the tolerance. */
static bool is_near_end(const smx_final_run *run)
{
    const smx_engine *engine = run->engine;
    return engine->step.iteration + 2 >= run->context->config->options.max_iterations ||
           smx_engine_converged(engine, 10 * run->tolerance) ||
           run->last_gain < SMX_TUNABLES.min_single_gain * smx_statistics_total(engine->moments);
}

smx_status smx_final_run_step(smx_final_run *run, smx_error *error)
{
    smx_engine *engine = run->engine;
    const bool ends_in_double = run->context->config->options.precision != SMX_PRECISION_SINGLE;
    const double last_objective = engine->step.objective;
    run->is_provisional = ends_in_double && engine->single;
    if (ends_in_double && is_near_end(run))
        engine->config.single = false;
    SMX_TRY(smx_run_em(run->context, run->dataset, &(smx_em_run){.steps = 1}, &run->engine, error));
    run->last_gain = engine->step.objective - last_objective;
    return SMX_OK;
}

bool smx_final_run_has_converged(const smx_final_run *run, double tolerance)
{
    tolerance = tolerance == SMX_CHOOSE_TOLERANCE ? run->tolerance : tolerance;
    return smx_engine_converged(run->engine, tolerance) &&
           (!run->is_provisional || tolerance > run->tolerance);
}

smx_step smx_final_run_get_step(const smx_final_run *run)
{
    const double log_jacobian =
        smx_get_log_jacobian(run->dataset, run->engine->config.unlabelled_weight);
    smx_step step = run->engine->step;
    step.log_likelihood += log_jacobian;
    step.objective += log_jacobian;
    step.q += log_jacobian;
    step.bound += log_jacobian;
    return step;
}
