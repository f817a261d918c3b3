#include "ensemble/unlabelled.h"

#include "ensemble/calibrate.h"
#include "ensemble/ensemble.h"
#include "select/select.h"

#include <float.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <string.h>

/* Fits a point to the whole sample, and predicts the cases of an unlabelled fold. */
static smx_status predict_unlabelled(const smx_validation *validation, smx_grid_point point,
                                     const smx_folds *folds, smx_out_of_fold *predictions,
                                     smx_error *error)
{
    *predictions = smx_create_out_of_fold(validation->context->pool, folds);
    SMX_TRY(SMX_POOL_STATUS(validation->context->pool, error));
    smx_path path = {.validation = validation,
                     .grid = point.grid,
                     .rows = &validation->dataset->sample.rows,
                     .thread_count = validation->dataset->thread_count};
    smx_status status = smx_path_advance(&path, point.shrinkage, point.weight, error);
    if (status == SMX_OK)
        status = smx_predict_fold(folds, 0, path.engine->model, &path.engine->density, predictions,
                                  error);
    smx_path_close(&path);
    return status;
}

/* An unlabelled fold whose true labels are the most likely classes under a point. The cases keep
 * their own weights, and the fold has the proportions of the labels as its priors. */
static smx_status create_pseudo_fold(const smx_validation *validation, smx_grid_point point,
                                     smx_folds *folds, smx_out_of_fold *predictions,
                                     smx_error *error)
{
    smx_pool *pool = validation->context->pool;
    const smx_dataset *dataset = validation->dataset;
    const size_t class_count = dataset->class_count;
    double *counts = SMX_ALLOCATE(pool, double, class_count);
    const double *priors = smx_compute_label_priors(pool, dataset);
    SMX_TRY(smx_create_unlabelled_fold(pool, dataset, folds, error));
    SMX_TRY(predict_unlabelled(validation, point, folds, predictions, error));
    for (size_t i = 0; i < folds->cases.count; i++) {
        const size_t c =
            gsl_stats_min_index(predictions->log_ratios + i, folds->cases.count, class_count);
        folds->true_labels[i] = (int)c;
        counts[c] += smx_get_weight(&dataset->sample.rows.local, folds->row_indices[i]);
    }
    *folds = smx_reweight_folds(pool, folds, counts, class_count);
    folds->priors = priors;
    return SMX_POOL_STATUS(pool, error);
}

smx_status smx_calibrate_by_agreement(const smx_validation *validation, smx_grid_point point,
                                      double *inverse_temperature, smx_error *error)
{
    smx_folds folds;
    smx_out_of_fold supervised, predictions;
    SMX_TRY(create_pseudo_fold(validation, (smx_grid_point){point.grid, point.shrinkage, 0}, &folds,
                               &supervised, error));
    SMX_TRY(predict_unlabelled(validation, point, &folds, &predictions, error));
    const smx_calibration calibration = smx_calibrate_single(&folds, &predictions, false);
    *inverse_temperature = fmin(*inverse_temperature, calibration.inverse_temperatures[0]);
    return SMX_OK;
}

static double compute_mean_probability(const smx_folds *folds, size_t class_index)
{
    return smx_dot(folds->cases.weights, folds->probabilities + class_index * folds->cases.count,
                   folds->cases.count) /
           folds->effective_size;
}

/* If the labelled rows were a random sample, each class would have the same mean probability among
 * them as among the unlabelled rows, however poor the classifier. */
static bool are_distributions_different(const smx_folds *labelled, const smx_folds *unlabelled)
{
    const double size = 1 / (1 / labelled->effective_size + 1 / unlabelled->effective_size);
    const double critical_z =
        gsl_cdf_ugaussian_Qinv(SMX_TUNABLES.shift_significance / (double)labelled->class_count);
    for (size_t c = 0; c < labelled->class_count; c++) {
        const double shift =
            compute_mean_probability(labelled, c) - compute_mean_probability(unlabelled, c);
        double squares = 0;
        for (const smx_folds *folds = labelled; folds;
             folds = folds == labelled ? unlabelled : nullptr) {
            const double mean = compute_mean_probability(folds, c);
            for (size_t i = 0; i < folds->cases.count; i++)
                squares += folds->cases.weights[i] *
                           pow(folds->probabilities[c * folds->cases.count + i] - mean, 2);
        }
        const double variance = squares / (labelled->effective_size + unlabelled->effective_size);
        if (shift * shift * size > critical_z * critical_z * variance)
            return true;
    }
    return false;
}

/* The weighted mean of the cases' highest probabilities, and the variance of that mean. */
static double compute_mean_confidence(const smx_folds *scored, const smx_folds *weighted,
                                      double *variance)
{
    double mean = 0, mean_square = 0;
    for (size_t i = 0; i < scored->cases.count; i++) {
        const double weight = weighted->cases.weights[i] / weighted->effective_size;
        const double confidence =
            gsl_stats_max(scored->probabilities + i, scored->cases.count, scored->class_count);
        mean += weight * confidence;
        mean_square += weight * confidence * confidence;
    }
    *variance += (mean_square - mean * mean) / weighted->effective_size;
    return mean;
}

/* Under a shift of the priors, the labelled rows resemble the rest once reweighted to `priors`.
 * Those that active learning chose stay closer to the boundaries. */
static bool are_labels_harder(smx_pool *pool, const smx_folds *labelled,
                              const smx_folds *unlabelled, const double *priors)
{
    const smx_folds reweighted = smx_reweight_folds(pool, labelled, priors, labelled->class_count);
    if (pool->failed_bytes)
        return false;
    double variance = 0;
    const double labelled_mean = compute_mean_confidence(labelled, &reweighted, &variance);
    const double unlabelled_mean = compute_mean_confidence(unlabelled, unlabelled, &variance);
    return unlabelled_mean - labelled_mean > SMX_TUNABLES.significant_z * sqrt(variance);
}

/* A row's new posteriors are proportional to its old ones times the ratios of the priors. */
void smx_maximise_priors(const smx_folds *folds, double size, double *priors)
{
    const size_t count = folds->cases.count, class_count = folds->class_count;
    double *totals = folds->probabilities + class_count * count;
    smx_scale(priors, folds->priors, 1, class_count);
    for (double change = INFINITY; change > SMX_TUNABLES.search_tolerance;) {
        memset(totals, 0, count * sizeof *totals);
        for (size_t c = 0; c < class_count; c++)
            smx_add_scaled(totals, folds->probabilities + c * count,
                           priors[c] / fmax(folds->priors[c], DBL_MIN), count);
        for (size_t i = 0; i < count; i++)
            totals[i] = folds->cases.weights[i] / folds->effective_size / totals[i];
        change = 0;
        for (size_t c = 0; c < class_count; c++) {
            const double mean = smx_dot(totals, folds->probabilities + c * count, count) *
                                priors[c] / fmax(folds->priors[c], DBL_MIN);
            const double prior = (size * mean + 1) / (size + (double)class_count);
            change = fmax(change, fabs(prior - priors[c]));
            priors[c] = prior;
        }
    }
}

static double compute_novel_fraction(const smx_folds *labelled, const smx_out_of_fold *held_out,
                                     const smx_folds *unlabelled,
                                     const smx_out_of_fold *predictions)
{
    const double mean = gsl_stats_mean(held_out->log_densities, 1, labelled->cases.count);
    const double minimum = gsl_stats_min(held_out->log_densities, 1, labelled->cases.count);
    const double threshold = mean - SMX_TUNABLES.novelty_factor * fmax(mean - minimum, 1);
    double weight = 0;
    for (size_t i = 0; i < unlabelled->cases.count; i++)
        weight += predictions->log_densities[i] < threshold ? unlabelled->cases.weights[i] : 0;
    return weight / unlabelled->effective_size;
}

static smx_status compare_with_labelled(const smx_context *context, const smx_dataset *dataset,
                                        double *priors, smx_solution *solution, smx_error *error)
{
    smx_solution supervised = {};
    SMX_TRY(smx_select_by_validation(context, dataset, &supervised, error));
    const smx_validation *validation = supervised.validation;
    const smx_folds *labelled = &validation->folds;
    if (labelled->count == 0)
        return SMX_OK;
    const smx_grid_point best = smx_find_best_point(validation->best);
    smx_calibration calibration = smx_calibrate_single(labelled, smx_get_predictions(best), false);
    smx_folds unlabelled;
    smx_out_of_fold predictions;
    SMX_TRY(create_pseudo_fold(validation, best, &unlabelled, &predictions, error));
    smx_compute_fold_probabilities(labelled, labelled->cases.count, calibration.members,
                                   calibration.inverse_temperatures, 1);
    calibration.members[0] = &predictions;
    smx_compute_fold_probabilities(&unlabelled, unlabelled.cases.count, calibration.members,
                                   calibration.inverse_temperatures, 1);
    if (compute_novel_fraction(labelled, smx_get_predictions(best), &unlabelled, &predictions) >
        SMX_TUNABLES.min_novel_fraction) {
        solution->has_novel_rows = true;
    } else if (are_distributions_different(labelled, &unlabelled)) {
        /* The classifier is known only from the labels, so they limit the estimate's precision. */
        smx_maximise_priors(&unlabelled, fmin(unlabelled.effective_size, labelled->effective_size),
                            priors);
        if (!are_labels_harder(context->pool, labelled, &unlabelled, priors))
            solution->class_priors = priors;
    }
    return SMX_POOL_STATUS(context->pool, error);
}

/* The classifier is fitted to the labelled rows alone, which a shift of the priors cannot mislead.
 */
smx_status smx_detect_shift(const smx_context *context, const smx_dataset *dataset,
                            smx_solution *solution, smx_error *error)
{
    if (dataset->unlabelled_row_count == 0 || context->config->options.unlabelled_weight == 0 ||
        !smx_is_enabled(context->config, SMX_SHIFT_DETECTION))
        return SMX_OK;
    double *priors = SMX_ALLOCATE(context->pool, double, dataset->class_count);
    SMX_TRY(SMX_POOL_STATUS(context->pool, error));
    smx_config supervised = *context->config;
    supervised.options.unlabelled_weight = 0;
    supervised.options.per_class = 1;
    smx_pool pool = {};
    const smx_status status = compare_with_labelled(
        &(smx_context){&supervised, &pool, context->monitor}, dataset, priors, solution, error);
    smx_pool_free(&pool);
    /* The next stage notices a cancellation, and leaves a candidate to fall back on. */
    return status == SMX_CANCELLED ? SMX_OK : smx_ignore_degeneracy(status);
}
