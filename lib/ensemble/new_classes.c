/* A criterion also buys new classes for classes that are merely not Gaussian. A held-out labelled
 * row would fall in such a class as often as an unlabelled row does, and in a real one never. */
#include "ensemble/calibrate.h"
#include "ensemble/ensemble.h"
#include "select/init/kmeans.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>

typedef struct assessment {
    smx_pool pool;
    const smx_context *context;
    const smx_dataset *dataset;
    const smx_solution *solution;
    smx_points points;
    size_t *sizes;
    smx_folds folds;
    smx_out_of_fold predictions;
} assessment;

/* The selected covariances remember the held-out rows, so only the new classes' means are kept. */
static smx_status refit_fold(smx_pool *pool, assessment *state, size_t fold, smx_engine **engine,
                             smx_error *error)
{
    const smx_model *selected = state->solution->model;
    const smx_rows *rows = &state->folds.folds[fold].training;
    const smx_kmeans_request request = {&state->points, rows, state->sizes,
                                        state->context->config->options.seed,
                                        SMX_TUNABLES.kmeans_steps};
    smx_model *known;
    SMX_TRY(smx_run_kmeans(pool, state->context, state->dataset, &request, &known, error));
    smx_model *initial = smx_mixture_clone(pool, selected, selected->family);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    const size_t d = initial->features;
    for (size_t k = 0; k < initial->components; k++) {
        smx_component_copy(initial, k, known, k < known->components ? k : 0);
        initial->weights[k] = 1 / (double)initial->components;
        if (k >= known->components) {
            initial->component_class[k] = selected->component_class[k];
            smx_scale(initial->means + k * d, selected->means + k * d, 1, d);
            smx_scale(smx_get_level_probabilities(initial, k),
                      smx_get_level_probabilities(selected, k), 1, initial->multinomials.levels);
        }
    }
    const smx_em_run run = {.rows = rows,
                            .initial = initial,
                            .config = &state->solution->em,
                            .warm_up_steps = SMX_TUNABLES.first_round_steps,
                            .steps = SMX_TUNABLES.validation_steps,
                            .tolerance = SMX_TUNABLES.coarse_tolerance};
    SMX_TRY(smx_run_em(state->context, state->dataset, &run, engine, error));
    return smx_predict_fold(&state->folds, fold, (*engine)->model, &(*engine)->density,
                            &state->predictions, error);
}

static smx_status learn_fold(void *state, size_t fold, size_t, smx_error *error)
{
    smx_pool pool = {};
    smx_engine *engine = nullptr;
    const smx_status status = refit_fold(&pool, state, fold, &engine, error);
    smx_engine_free(engine);
    smx_pool_free(&pool);
    return status;
}

/* Leaves no cases unless every fold was predicted. */
static smx_status cross_validate(assessment *state, smx_error *error)
{
    const smx_dataset *dataset = state->dataset;
    const smx_config *config = state->context->config;
    const smx_model *model = state->solution->model;
    double *priors = SMX_ALLOCATE(&state->pool, double, model->classes);
    state->sizes = SMX_ALLOCATE(&state->pool, size_t, dataset->class_count);
    state->points = smx_standardise_rows(&state->pool, &dataset->sample.rows, dataset->units->means,
                                         dataset->units->deviations);
    SMX_TRY(smx_create_folds(&state->pool, config, dataset, SMX_TUNABLES.fold_count, nullptr,
                             &state->folds, error));
    for (size_t c = 0; c < dataset->class_count; c++)
        state->sizes[c] = smx_max(config->options.per_class, 1);
    smx_add_class_weights(priors, model);
    state->folds =
        smx_reweight_folds(&state->pool, &state->folds, state->folds.priors, model->classes);
    state->folds.priors = priors;
    state->predictions = smx_create_out_of_fold(&state->pool, &state->folds);
    SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
    SMX_TRY(smx_cross_validate(dataset, 0, state->folds.count, learn_fold, state, error));
    smx_score_folds(&state->folds, state->folds.count, &state->predictions);
    state->folds.cases.count *= isfinite(state->predictions.brier.total) != 0;
    return SMX_OK;
}

/* The gap between two means over the sum of their standard deviations along it. */
static double compute_separation(const smx_model *model, size_t a, size_t b, double *direction)
{
    const smx_storage storage = smx_model_storage(model);
    const size_t d = model->features;
    double gap = 0, variances[2] = {};
    for (size_t j = 0; j < d; j++) {
        const double offset = model->means[a * d + j] - model->means[b * d + j];
        direction[j] =
            offset / (smx_model_covariance(model, a, j, j) + smx_model_covariance(model, b, j, j));
        gap += direction[j] * offset;
    }
    for (size_t j = 0; j < d; j++)
        for (size_t side = 0; side < 2; side++)
            variances[side] +=
                direction[j] *
                storage.ops->multiply_vector(d, model->covariances + (side ? a : b) * storage.size,
                                             direction, j);
    return gap > 0 ? gap / (sqrt(variances[0]) + sqrt(variances[1])) : 0;
}

/* A class is confirmed if the held-out rows avoid it. Where they are too few to show that, it must
 * lie clear of every labelled class. */
static bool is_confirmed(const assessment *state, size_t component, double *scratch)
{
    const smx_model *model = state->solution->model;
    const smx_folds *folds = &state->folds;
    const size_t count = folds->cases.count, class_index = model->component_class[component];
    double separation = INFINITY, hits = 0;
    for (size_t k = 0; k < model->components; k++)
        if (model->component_class[k] < state->dataset->class_count)
            separation = fmin(separation, compute_separation(model, component, k, scratch));
    for (size_t i = 0; i < count; i++)
        if (gsl_stats_min_index(state->predictions.log_ratios + i, count, model->classes) ==
            class_index)
            hits += folds->cases.weights[i];
    const double expected = count > 0 ? model->weights[component] * folds->effective_size : 0;
    const double z = 2 * (sqrt(expected) - sqrt(hits)); /* the root of a Poisson count has σ = ½ */
    return hits <= expected / 4 && (separation > SMX_TUNABLES.significant_z ||
                                    gsl_cdf_ugaussian_Q(z) < SMX_TUNABLES.shift_significance);
}

smx_status smx_count_new_classes(const smx_context *context, const smx_dataset *dataset,
                                 const smx_solution *solution, size_t *count, smx_error *error)
{
    const smx_model *model = solution->model;
    assessment state = {.context = context, .dataset = dataset, .solution = solution};
    double *scratch = SMX_ALLOCATE(&state.pool, double, model->features);
    const smx_status status =
        model->classes > dataset->class_count ? cross_validate(&state, error) : SMX_OK;
    *count = 0;
    for (size_t k = 0; status == SMX_OK && k < model->components; k++)
        *count +=
            model->component_class[k] >= dataset->class_count && is_confirmed(&state, k, scratch);
    smx_pool_free(&state.pool);
    return status;
}

smx_status smx_calibrate_new_classes(const smx_context *context, const smx_dataset *dataset,
                                     smx_solution *solution, smx_error *error)
{
    if (!smx_validates_new_classes(context->config, dataset->class_count) ||
        context->config->options.uncalibrated)
        return SMX_OK;
    assessment state = {.context = context, .dataset = dataset, .solution = solution};
    smx_calibration calibration = {
        .inverse_temperatures = {smx_get_default_inverse_temperature(dataset->rows.feature_count)}};
    smx_status status = cross_validate(&state, error);
    if (status == SMX_OK && state.folds.cases.count > 0) {
        calibration = smx_calibrate_single(&state.folds, &state.predictions, false);
        solution->error = fmin(calibration.error, 1);
        solution->error_sample_size = state.folds.effective_size;
    }
    solution->ensemble.classifier =
        (smx_classifier){.members = 1, .exponents = {calibration.inverse_temperatures[0]}};
    smx_pool_free(&state.pool);
    return status;
}
