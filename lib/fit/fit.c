/* A fit: prepare a solution, run EM on all rows, build the ensemble, and export. */
#include "ensemble/ensemble.h"
#include "fit/export.h"
#include "fit/held_out.h"
#include "fit/positive.h"
#include "fit/prepare.h"
#include "model/classifier.h"
#include "model/quantise.h"

/* On success, the calling thread has entered the thread pool. */
static smx_status create_state(const smx_data *data, smx_em **em, smx_error *error)
{
    smx_pool pool = {};
    smx_em *state = *em = SMX_ALLOCATE(&pool, smx_em, 1);
    if (state) {
        state->pool = pool;
        state->context = (smx_context){&state->config, &state->pool, &state->monitor};
        state->solution.log.error_without_unlabelled = NAN;
        state->solution.log.error_with_unlabelled = NAN;
        smx_thread_pool_enter(&state->threads);
    }
    return smx_allreduce_status(data->group,
                                state ? SMX_OK : SMX_OUT_OF_MEMORY(error, sizeof *state), error);
}

static void record_fit(const smx_em *em, double log_likelihood, bool is_finished, smx_model *model)
{
    const smx_engine *engine = em->run.engine;
    model->fit = smx_export_record(&em->dataset, &em->solution, model, log_likelihood);
    if (em->is_positive_unlabelled)
        smx_restore_positive_prior(&em->dataset, model);
    model->fit.iterations = engine ? engine->step.iteration : 0;
    model->fit.converged = is_finished && smx_engine_converged(engine, em->run.tolerance);
    model->total_weight = engine ? smx_statistics_total(engine->moments) : 0;
    if (engine && em->update.past)
        smx_add_past_record(&em->update, &em->run, model);
}

static smx_status free_model_on_failure(smx_status status, smx_model **model)
{
    if (status != SMX_OK) {
        smx_model_free(*model);
        *model = nullptr;
    }
    return status;
}

/* Exports `fitted` with its calibration, but without the rest of the ensemble. Not collective. */
static smx_status export_snapshot(const smx_em *em, const smx_model *fitted, double log_likelihood,
                                  smx_model **model, smx_error *error)
{
    const smx_classifier *planned = &em->solution.ensemble.classifier;
    const smx_classifier classifier =
        planned->members > 0 ? smx_reduce_to_primary_member(planned) : *planned;
    const smx_status status =
        smx_export_model(&em->dataset, &em->solution, fitted, classifier, false, model, error);
    if (status == SMX_OK)
        record_fit(em, log_likelihood, false, *model);
    return free_model_on_failure(status, model);
}

/* The engine's log-likelihood is the model's own only if it fitted every row and cell as it is. */
static smx_status compute_log_likelihood(const smx_em *em, const smx_model *model,
                                         bool is_unchanged, double *log_likelihood,
                                         smx_error *error)
{
    const smx_dataset *dataset = &em->dataset;
    const smx_engine *engine = em->run.engine;
    const bool has_unlabelled = dataset->unlabelled_row_count > 0;
    *log_likelihood = engine->step.log_likelihood;
    if (!is_unchanged || em->update.past || em->solution.masked_rows || dataset->rows.columns ||
        dataset->rows.lower || engine->config.rounding ||
        (has_unlabelled && engine->config.unlabelled_weight != 1))
        SMX_TRY(smx_compute_log_likelihood(&dataset->unscreened, model, has_unlabelled,
                                           dataset->thread_count, log_likelihood, error));
    *log_likelihood += smx_get_log_jacobian(dataset, 1);
    return SMX_OK;
}

/* Runs every stage after the final run's last step. */
static smx_status finish_fit(const smx_em *em, smx_model **model, smx_error *error)
{
    const smx_dataset *dataset = &em->dataset;
    const smx_model *fitted = em->run.engine->model;
    const bool quantises = smx_is_enabled(&em->config, SMX_QUANTISATION);
    smx_pool pool = {};
    smx_classifier classifier;
    double log_likelihood;
    smx_status status = smx_build_ensemble(&pool, &em->context, dataset, &em->solution, &fitted,
                                           &classifier, error);
    if (status == SMX_OK)
        status = smx_allreduce_status(
            dataset->rows.group,
            smx_export_model(dataset, &em->solution, fitted, classifier, quantises, model, error),
            error);
    if (status == SMX_OK) {
        const bool is_unchanged =
            fitted == em->run.engine->model && !(quantises && smx_needs_quantisation(*model));
        status = compute_log_likelihood(em, *model, is_unchanged, &log_likelihood, error);
    }
    if (status == SMX_OK) {
        record_fit(em, log_likelihood, true, *model);
        status = smx_estimate_density_quantiles(&em->run, *model, error);
    }
    if (status == SMX_OK && em->update.past)
        smx_add_past_quantiles(&em->update, *model);
    smx_pool_free(&pool);
    return free_model_on_failure(status, model);
}

/* One process stops at once. Among several, the request travels with the next pass. */
static smx_status report_step(const smx_em *em, smx_error *error)
{
    smx_engine *engine = em->run.engine;
    const smx_step step = smx_final_run_get_step(&em->run);
    const size_t completed_count = em->monitor.completed_count;
    smx_model *model = nullptr;
    const smx_status status =
        export_snapshot(em, engine->model, step.log_likelihood, &model, error);
    const smx_progress progress = {completed_count, completed_count, &step, model};
    engine->stop_requested |=
        status != SMX_OK || !em->monitor.callback(&progress, em->monitor.callback_context);
    engine->stop_agreed |= engine->stop_requested && !em->dataset.rows.group;
    smx_model_free(model);
    return status;
}

static smx_status iterate_to_convergence(smx_em *em, smx_error *error)
{
    const smx_engine *engine = em->run.engine;
    smx_status status = SMX_OK;
    while (engine->step.iteration < em->config.options.max_iterations && !engine->stop_agreed &&
           !smx_final_run_has_converged(&em->run, SMX_CHOOSE_TOLERANCE)) {
        SMX_TRY(smx_final_run_step(&em->run, error));
        if (em->monitor.callback && status == SMX_OK)
            status = report_step(em, error);
    }
    if (status == SMX_OK && engine->stop_requested)
        status = SMX_FAIL(error, SMX_CANCELLED, "the fit was cancelled");
    return smx_allreduce_status(em->dataset.rows.group, status, error);
}

/* The best model of a cancelled fit, if there is one. Ranks may have been cancelled at different
 * points of the selection, so they share no more work there. */
static void export_partial_model(smx_em *em, smx_model **model)
{
    const smx_dataset *dataset = &em->dataset;
    const smx_subset *sample = &dataset->sample;
    double log_likelihood = 0;
    if (em->run.engine) {
        if (export_snapshot(em, em->run.engine->model, 0, model, nullptr) == SMX_OK &&
            compute_log_likelihood(em, *model, true, &log_likelihood, nullptr) == SMX_OK)
            record_fit(em, log_likelihood, false, *model);
        return;
    }
    const smx_context unmonitored = {&em->config, &em->pool, &(smx_monitor){}};
    if (!em->solution.model && em->solution.validation)
        (void)smx_plan_fallback(&unmonitored, dataset, &em->solution, nullptr);
    if (!em->solution.model)
        return;
    (void)smx_compute_log_likelihood(&sample->rows, em->solution.model, 1, dataset->thread_count,
                                     &log_likelihood, nullptr);
    log_likelihood *=
        smx_get_total_weight(dataset) / (sample->labelled_weight + sample->unlabelled_weight);
    (void)export_snapshot(em, em->solution.model, log_likelihood + smx_get_log_jacobian(dataset, 1),
                          model, nullptr);
}

/* Gives the selected candidate the figures of `model`, which the final run continued from it. The
 * search's likelihoods are dequantised unless `plain`, so the others then keep their differences.
 */
static void align_candidates(const smx_em *em, const smx_model *model, smx_report *report)
{
    const smx_dataset *dataset = &em->dataset;
    smx_candidate *candidates = report->candidates;
    if (report->candidate_count == 0 || candidates->components != model->components ||
        dataset->class_count > 0 || dataset->sampled_row_count < dataset->row_count)
        return;
    const double likelihood_shift = model->fit.log_likelihood - candidates->log_likelihood;
    const double criterion_shift = model->fit.bic - candidates->criteria[SMX_BIC];
    for (size_t i = 0; i < (em->config.options.plain ? 1 : report->candidate_count); i++) {
        candidates[i].log_likelihood += likelihood_shift;
        for (smx_criterion criterion = SMX_BIC; criterion <= SMX_AIC; criterion++)
            candidates[i].criteria[criterion] += criterion_shift;
    }
}

smx_status smx_fit(const smx_data *data, const smx_options *options, smx_model **model,
                   smx_report **report, smx_error *error)
{
    if (report)
        *report = nullptr;
    SMX_REQUIRE_RESULT(error, model);
    SMX_REQUIRE(error, data);
    smx_em *em;
    smx_status status = create_state(data, &em, error);
    if (status == SMX_OK)
        status = smx_prepare_fit(em, data, options, error);
    if (status == SMX_OK)
        status = iterate_to_convergence(em, error);
    if (status == SMX_OK)
        status = finish_fit(em, model, error);
    if (status == SMX_OK)
        status = smx_allreduce_status(
            data->group,
            report ? smx_export_report(&em->dataset, &em->solution, report, error) : SMX_OK, error);
    if (status == SMX_OK && report) {
        (*report)->graph = em->graph.report;
        if (em->is_positive_unlabelled)
            (*report)->unlabelled_rows = (*report)->class_rows[1];
        align_candidates(em, *model, *report);
    }
    if (free_model_on_failure(status, model) != SMX_OK && report) {
        smx_report_free(*report);
        *report = nullptr;
    }
    if (status == SMX_CANCELLED)
        export_partial_model(em, model);
    smx_em_free(em);
    return status;
}

smx_status smx_update(const smx_model *model, const smx_data *data, const smx_options *options,
                      smx_model **updated, smx_error *error)
{
    SMX_REQUIRE_RESULT(error, updated);
    SMX_REQUIRE(error, model && data);
    smx_options with_model = options ? *options : smx_default_options();
    with_model.init = model;
    smx_em *em;
    smx_status status = create_state(data, &em, error);
    if (status == SMX_OK)
        status = smx_start_update(em, data, &with_model, error);
    if (status == SMX_OK)
        status = iterate_to_convergence(em, error);
    if (status == SMX_OK)
        status = finish_fit(em, updated, error);
    if (status == SMX_OK)
        status = smx_allreduce_status(data->group, smx_restore_class_order(model, *updated, error),
                                      error);
    smx_em_free(em);
    return free_model_on_failure(status, updated);
}

smx_status smx_em_alloc(const smx_data *data, const smx_options *options, smx_em **em,
                        smx_error *error)
{
    SMX_REQUIRE_RESULT(error, em);
    SMX_REQUIRE(error, data);
    smx_status status = create_state(data, em, error);
    if (status == SMX_OK)
        status = smx_prepare_fit(*em, data, options, error);
    if (status == SMX_OK) {
        smx_thread_pool_leave(&(*em)->threads);
    } else {
        smx_em_free(*em);
        *em = nullptr;
    }
    return status;
}

smx_status smx_em_iterate(smx_em *em, smx_step *step, smx_error *error)
{
    SMX_REQUIRE(error, em);
    smx_thread_pool_enter(&em->threads);
    const smx_status status = smx_final_run_step(&em->run, error);
    smx_thread_pool_leave(&em->threads);
    if (status == SMX_OK && step)
        *step = smx_final_run_get_step(&em->run);
    return status;
}

bool smx_em_test(const smx_em *em, double tolerance)
{
    return smx_final_run_has_converged(&em->run, tolerance);
}

smx_status smx_em_model(smx_em *em, smx_model **model, smx_error *error)
{
    SMX_REQUIRE_RESULT(error, model);
    SMX_REQUIRE(error, em);
    smx_thread_pool_enter(&em->threads);
    const smx_status status = finish_fit(em, model, error);
    smx_thread_pool_leave(&em->threads);
    return status;
}

void smx_em_free(smx_em *em)
{
    if (em) {
        smx_thread_pool_free(&em->threads);
        smx_engine_free(em->run.engine);
        smx_pool_free(&em->graph.pool);
        smx_pool_free(&em->dataset.pool);
        smx_pool_free(&em->pool);
    }
}
