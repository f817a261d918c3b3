#include "em/discriminative.h"
#include "ensemble/average.h"
#include "ensemble/calibrate.h"
#include "ensemble/ensemble.h"
#include "ensemble/risk.h"
#include "ensemble/unlabelled.h"

#include <gsl/gsl_statistics_double.h>

constexpr size_t MAX_STEPS = SMX_TUNABLES.refinement_steps;

/* The average as it is, and after each step of refinement. */
typedef struct refinement_scoring {
    const smx_validation *validation;
    const smx_average *average;
    size_t step_count;
    double power;
    smx_out_of_fold predictions[1 + MAX_STEPS];
} refinement_scoring;

static smx_status predict_refinements(smx_pool *pool, refinement_scoring *state, size_t fold,
                                      size_t thread, smx_error *error)
{
    const smx_validation *validation = state->validation;
    const smx_rows *rows = &validation->folds.folds[fold].training;
    smx_fitted_average fitted;
    SMX_TRY(smx_fit_average(pool, validation, state->average, rows, 1, false, &fitted, error));
    if (!fitted.mean)
        return SMX_DEGENERATE;
    smx_refiner *refiner = smx_refiner_create(pool, rows, fitted.mean, state->power, 1,
                                              validation->context->config->searches_in_single);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t step = 0; step <= state->step_count; step++) {
        SMX_TRY(smx_poll_cancellation(validation->context, error));
        if (step > 0)
            SMX_TRY(smx_refiner_step(refiner, error));
        const smx_density *density = smx_refiner_density(refiner);
        if (!density)
            return SMX_DEGENERATE;
        SMX_TRY(smx_predict_fold(&validation->folds, fold, fitted.mean, density,
                                 &state->predictions[step], error));
        smx_report_progress(validation->context, thread);
    }
    return SMX_OK;
}

static smx_status learn_refinements(void *state, size_t fold, size_t thread, smx_error *error)
{
    smx_pool pool = {};
    const smx_status status = predict_refinements(&pool, state, fold, thread, error);
    smx_pool_free(&pool);
    return status;
}

static double estimate_refinement_cost(const smx_dataset *dataset, const smx_grid *grid)
{
    return smx_estimate_step_cost(&dataset->shape, grid->family, dataset->sample.labelled_row_count,
                                  grid->per_class * dataset->class_count);
}

/* Refinement has a budget as large as selection's, since each step scores every class. It needs
 * hard labels that are a fair sample, so not where the priors came from unlabelled rows. */
static size_t count_refinement_steps(const smx_validation *validation, const smx_grid *grid)
{
    if (!smx_is_enabled(validation->context->config, SMX_REFINEMENT) || validation->class_priors ||
        validation->dataset->soft_row_count > 0)
        return 0;
    const double affordable = validation->budget /
                              estimate_refinement_cost(validation->dataset, grid) /
                              (double)(validation->folds.count + 1);
    return (size_t)fmin(affordable, (double)MAX_STEPS);
}

static void set_support(const smx_folds *folds, const smx_out_of_fold *predictions,
                        smx_classifier *classifier)
{
    classifier->min_log_density = gsl_stats_min(predictions->log_densities, 1, folds->cases.count);
    classifier->has_support = isfinite(classifier->min_log_density);
}

/* Calibrates the average after the number of steps that gives the lowest loss. */
static smx_status choose_refinement(const smx_validation *validation, const smx_average *average,
                                    smx_calibration *calibration, smx_ensemble_plan *plan,
                                    smx_error *error)
{
    const smx_folds *folds = &validation->folds;
    const smx_grid_point heaviest = average->points[average->heaviest];
    smx_pool *pool = validation->context->pool;
    *calibration = smx_calibrate_single(folds, smx_get_predictions(heaviest), false);
    refinement_scoring *state = SMX_ALLOCATE(pool, refinement_scoring, 1);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    *state = (refinement_scoring){.validation = validation,
                                  .average = average,
                                  .step_count = count_refinement_steps(validation, heaviest.grid),
                                  .power = fmin(calibration->inverse_temperatures[0], 1)};
    plan->refinement_power = state->power;
    set_support(folds, smx_get_predictions(heaviest), &plan->classifier);
    if (average->count == 1 && state->step_count == 0)
        return SMX_OK;
    for (size_t step = 0; step <= state->step_count; step++)
        state->predictions[step] = smx_create_out_of_fold(pool, folds);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    smx_charge_work(validation->context,
                    (double)(folds->count * state->step_count) *
                        estimate_refinement_cost(validation->dataset, heaviest.grid));
    validation->context->monitor->planned_count += folds->count * (1 + state->step_count);
    SMX_TRY(
        smx_cross_validate(validation->dataset, 0, folds->count, learn_refinements, state, error));
    for (size_t step = 0; step <= state->step_count; step++) {
        smx_score_folds(folds, folds->count, &state->predictions[step]);
        if (isinf(state->predictions[step].brier.total))
            break;
        const smx_calibration refined =
            smx_calibrate_single(folds, &state->predictions[step], false);
        if (step == 0)
            set_support(folds, &state->predictions[0], &plan->classifier);
        const double margin = plan->refinement_steps == 0 ? SMX_TUNABLES.min_loss_reduction : 0;
        if (step == 0 || refined.loss < calibration->loss - margin) {
            *calibration = refined;
            plan->refinement_steps = step;
        }
    }
    return SMX_OK;
}

/* The local model gets an equal vote, which fits no parameter. It is fitted to the sample, which
 * must therefore hold most of the labels. */
static smx_status try_add_local_member(const smx_validation *validation,
                                       smx_calibration *calibration, smx_ensemble_plan *plan,
                                       smx_error *error)
{
    const smx_dataset *dataset = validation->dataset;
    const smx_average local = smx_make_single_average((smx_grid_point){.grid = validation->local});
    if (!validation->local || isinf(smx_get_predictions(local.points[0])->brier.total) ||
        2 * dataset->sampled_label_count <= dataset->labelled_row_count)
        return SMX_OK;
    const smx_calibration single =
        smx_calibrate_single(&validation->folds, smx_get_predictions(local.points[0]), false);
    smx_calibration joint = *calibration;
    joint.members[joint.member_count] = single.members[0];
    joint.inverse_temperatures[joint.member_count++] = single.inverse_temperatures[0];
    smx_calibrate(&validation->folds, &joint);
    if (joint.loss >= calibration->loss - SMX_TUNABLES.min_loss_reduction / 2)
        return SMX_OK;
    smx_fitted_average fitted;
    SMX_TRY(smx_fit_average(validation->context->pool, validation, &local, &dataset->sample.rows,
                            dataset->thread_count, false, &fitted, error));
    plan->classifier.mixtures[calibration->member_count] = fitted.mean;
    *calibration = fitted.mean ? joint : *calibration;
    return SMX_OK;
}

/* How several components divide a class converges slowly, and matters little. */
static smx_status plan_final_run(const smx_validation *validation, const smx_average *average,
                                 smx_solution *solution, smx_error *error)
{
    const smx_dataset *dataset = validation->dataset;
    const smx_grid_point heaviest = average->points[average->heaviest];
    smx_fitted_average fitted;
    SMX_TRY(smx_fit_average(validation->context->pool, validation, average, &dataset->sample.rows,
                            dataset->thread_count, true, &fitted, error));
    solution->model = fitted.final_start;
    solution->em = smx_make_grid_config(validation, heaviest);
    solution->tolerance = heaviest.grid->per_class > 1 ? SMX_TUNABLES.coarse_tolerance / 10 : 0;
    solution->ensemble.average = fitted.mean;
    solution->ensemble.average_weight =
        fitted.weight / (fitted.weight + average->weights[average->heaviest]);
    solution->log.averaged_count = average->count;
    return SMX_OK;
}

static smx_status plan_default(const smx_validation *validation, size_t weight,
                               smx_solution *solution, smx_error *error)
{
    const smx_dataset *dataset = validation->dataset;
    const smx_average average =
        smx_make_single_average((smx_grid_point){validation->best, 0, weight});
    solution->ensemble = (smx_ensemble_plan){};
    smx_classifier *classifier = &solution->ensemble.classifier;
    if (!validation->context->config->options.uncalibrated && dataset->class_count > 1)
        *classifier = (smx_classifier){
            .members = 1,
            .shares = smx_compute_label_priors(validation->context->pool, dataset),
            .exponents = {smx_get_default_inverse_temperature(dataset->rows.feature_count)}};
    if (classifier->members > 0 && weight > 0)
        SMX_TRY(smx_ignore_degeneracy(smx_calibrate_by_agreement(validation, average.points[0],
                                                                 classifier->exponents, error)));
    return plan_final_run(validation, &average, solution, error);
}

smx_status smx_plan_fallback(const smx_context *context, const smx_dataset *,
                             smx_solution *solution, smx_error *error)
{
    smx_validation validation = *solution->validation;
    validation.context = context;
    return plan_default(&validation, 0, solution, error);
}

smx_status smx_plan_ensemble(const smx_context *context, const smx_dataset *dataset,
                             smx_solution *solution, smx_error *error)
{
    const smx_validation *validation = solution->validation;
    if (!validation)
        return SMX_OK;
    if (validation->folds.count == 0)
        return plan_default(validation, validation->best->weight_count - 1, solution, error);
    const smx_average average = smx_choose_average(validation);
    smx_ensemble_plan *plan = &solution->ensemble;
    smx_calibration calibration;
    SMX_TRY(choose_refinement(validation, &average, &calibration, plan, error));
    SMX_TRY(try_add_local_member(validation, &calibration, plan, error));
    double optimism;
    SMX_TRY(smx_estimate_optimism(validation, &optimism, error));
    solution->labelled_error = calibration.error + optimism;
    smx_folds folds = validation->folds;
    if (solution->class_priors) { /* the error is that of the table, not of its labelled rows */
        folds =
            smx_reweight_folds(context->pool, &folds, solution->class_priors, folds.class_count);
        SMX_TRY(SMX_POOL_STATUS(context->pool, error));
        smx_score_calibration(&folds, &calibration);
    }
    if (!context->config->options.uncalibrated) {
        plan->classifier.members = calibration.member_count;
        plan->classifier.shares =
            smx_pool_copy(context->pool, folds.priors, dataset->class_count, sizeof(double));
        smx_scale(plan->classifier.exponents, calibration.inverse_temperatures, 1,
                  calibration.member_count);
    }
    SMX_TRY(SMX_POOL_STATUS(context->pool, error));
    SMX_TRY(smx_measure_risks(context->pool, &folds, calibration.members, plan, error));
    solution->error = fmin(calibration.error + optimism, 1);
    solution->error_sample_size = folds.effective_size;
    return plan_final_run(validation, &average, solution, error);
}
