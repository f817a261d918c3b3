#include "ensemble/average.h"

#include <float.h>

/* The noise in a sum of Brier scores grows as its square root. */
static double compute_weight(double brier, double min_brier)
{
    return exp(-2 * (brier - min_brier) / sqrt(min_brier + 1));
}

static void add_grid(smx_average *average, const smx_grid *grid, double min_brier)
{
    for (smx_grid_point point = {.grid = grid}; point.shrinkage < grid->scored_count;
         point.shrinkage++)
        for (point.weight = grid->first_eligible_weight; point.weight < grid->weight_count;
             point.weight++) {
            const double weight =
                grid->shrinkages[point.shrinkage].prior_weight *
                compute_weight(smx_get_predictions(point)->brier.total, min_brier);
            if (weight > average->weights[average->heaviest] * (1 + 1e-6))
                average->heaviest = average->count; /* rounding must not break ties */
            average->points[average->count] = point;
            average->weights[average->count++] = weight;
        }
}

/* The larger structure comes first, as a mean keeps the components that it starts with. A fit to a
 * sample of the labels is poorer than the final run's, so those are not averaged. */
smx_average smx_choose_average(const smx_validation *validation)
{
    const smx_dataset *dataset = validation->dataset;
    const double min_brier =
        smx_get_predictions(smx_find_best_point(validation->best))->brier.total;
    smx_average all = {}, kept = {};
    add_grid(&all, validation->best, min_brier);
    if (validation->simple != validation->best)
        add_grid(&all, validation->simple, min_brier);
    if (dataset->sampled_label_count < dataset->labelled_row_count ||
        !smx_is_enabled(validation->context->config, SMX_AVERAGING))
        return smx_make_single_average(all.points[all.heaviest]);
    for (size_t i = 0; i < all.count; i++) {
        if (all.weights[i] < SMX_TUNABLES.min_average_weight * all.weights[all.heaviest])
            continue;
        kept.heaviest = i == all.heaviest ? kept.count : kept.heaviest;
        kept.points[kept.count] = all.points[i];
        kept.weights[kept.count++] = all.weights[i];
    }
    smx_scale(kept.weights, kept.weights, 1 / smx_sum(kept.weights, kept.count), kept.count);
    return kept;
}

/* Sums over candidates for one case: [0] under the weights that all rows give them, and [1] under
 * those that the other rows alone would give. */
typedef struct case_sums {
    double weights[2];
    double errors[2];
} case_sums;

static void add_candidate(const smx_folds *folds, const smx_out_of_fold *predictions, double weight,
                          double min_brier, case_sums *sums)
{
    for (size_t i = 0; i < folds->cases.count; i++) {
        const size_t true_index = (size_t)folds->true_labels[i] * folds->cases.count + i;
        const double row_loss =
            folds->cases.weights[i] * (double)folds->repeat_count * predictions->brier.losses[i];
        const double weights[2] = {weight,
                                   weight * compute_weight(min_brier - row_loss, min_brier)};
        for (size_t side = 0; side < 2; side++) {
            sums[i].weights[side] += weights[side];
            sums[i].errors[side] += predictions->log_ratios[true_index] > 0 ? weights[side] : 0;
        }
    }
}

smx_status smx_estimate_optimism(const smx_validation *validation, double *optimism,
                                 smx_error *error)
{
    const smx_folds *folds = &validation->folds;
    double min_brier = INFINITY;
    for (const smx_grid *grid = validation->last; grid; grid = grid->previous)
        min_brier = fmin(min_brier, smx_get_predictions(smx_find_best_point(grid))->brier.total);
    case_sums *sums = SMX_ALLOCATE(validation->context->pool, case_sums, folds->cases.count);
    SMX_TRY(SMX_POOL_STATUS(validation->context->pool, error));
    for (const smx_grid *grid = validation->last; grid; grid = grid->previous) {
        smx_average all = {};
        add_grid(&all, grid, min_brier);
        for (size_t p = 0; p < all.count; p++)
            if (all.weights[p] > DBL_EPSILON) /* which excludes the points that failed */
                add_candidate(folds, smx_get_predictions(all.points[p]), all.weights[p], min_brier,
                              sums);
    }
    double total = 0;
    for (size_t i = 0; i < folds->cases.count; i++)
        total += folds->cases.weights[i] *
                 (sums[i].errors[1] / sums[i].weights[1] - sums[i].errors[0] / sums[i].weights[0]);
    *optimism = fmax(total / folds->effective_size, 0);
    return SMX_OK;
}

static smx_status add_to_mean(smx_pool *pool, smx_path *path, smx_grid_point point, double weight,
                              smx_fitted_average *result, smx_error *error)
{
    SMX_TRY(smx_path_advance(path, point.shrinkage, point.weight, error));
    result->weight += weight;
    if (result->mean)
        smx_interpolate_models(result->mean, path->engine->model, weight / result->weight);
    else
        result->mean = smx_mixture_clone(pool, path->engine->model, path->grid->family);
    return SMX_POOL_STATUS(pool, error);
}

/* The final run takes the point's last weight itself, so that it can be traced, unless the table is
 * larger than the sample. */
static smx_status fit_final_start(smx_pool *pool, smx_path *path, smx_grid_point point,
                                  smx_fitted_average *result, smx_error *error)
{
    const smx_dataset *dataset = path->validation->dataset;
    const bool stops_early = dataset->sampled_row_count == dataset->row_count && point.weight > 0;
    const smx_status status =
        smx_path_advance(path, point.shrinkage, point.weight - stops_early, error);
    if (status != SMX_OK && (status != SMX_DEGENERATE || !path->initial))
        return status;
    result->final_start = smx_mixture_clone(
        pool, status == SMX_OK ? path->engine->model : path->initial, path->grid->family);
    return SMX_POOL_STATUS(pool, error);
}

smx_status smx_fit_average(smx_pool *pool, const smx_validation *validation,
                           const smx_average *average, const smx_rows *rows, size_t thread_count,
                           bool defers_heaviest, smx_fitted_average *result, smx_error *error)
{
    *result = (smx_fitted_average){};
    smx_path path = {.validation = validation};
    smx_status status = SMX_OK;
    for (size_t i = 0; i < average->count && status == SMX_OK; i++) {
        const smx_grid_point point = average->points[i];
        if (point.grid != path.grid) {
            smx_path_close(&path);
            path = (smx_path){.validation = validation,
                              .grid = point.grid,
                              .rows = rows,
                              .thread_count = thread_count};
        }
        status = defers_heaviest && i == average->heaviest
                     ? fit_final_start(pool, &path, point, result, error)
                     : smx_ignore_degeneracy(
                           add_to_mean(pool, &path, point, average->weights[i], result, error));
    }
    smx_path_close(&path);
    return status;
}

static void interpolate_arrays(double *values, const double *others, size_t count, double fraction)
{
    smx_scale(values, values, 1 - fraction, count);
    smx_add_scaled(values, others, fraction, count);
}

void smx_interpolate_models(smx_model *model, const smx_model *other, double fraction)
{
    const size_t d = model->features, size = smx_covariance_size(model);
    const bool are_aligned = other->components == model->components;
    for (size_t first = 0, end = 0; !are_aligned && first < model->components; first = end) {
        const size_t c = model->component_class[first];
        while (end < model->components && model->component_class[end] == c)
            end++;
        double *weights = model->weights + first;
        smx_scale(weights, weights,
                  1 - fraction + fraction * other->weights[c] / smx_sum(weights, end - first),
                  end - first);
    }
    if (are_aligned)
        interpolate_arrays(model->weights, other->weights, model->components, fraction);
    for (size_t k = 0; k < model->components; k++) {
        const size_t source = are_aligned ? k : model->component_class[k];
        interpolate_arrays(model->means + k * d, other->means + source * d, d, fraction);
        interpolate_arrays(model->covariances + k * size, other->covariances + source * size, size,
                           fraction);
    }
}

/* A model is also the moments of its own draws, so an M-step on those is the projection. */
smx_status smx_project_onto_family(smx_model *model, smx_error *error)
{
    smx_pool pool = {};
    const smx_model *source = smx_mixture_clone(&pool, model, model->family);
    smx_mstep mstep = {.kernels = smx_choose_kernels(),
                       .prior = &(smx_prior){},
                       .solves_exactly = true,
                       .max_sweeps = SMX_ALL_SWEEPS};
    smx_mstep_create(&pool, model, &mstep);
    smx_status status = SMX_POOL_STATUS(&pool, error);
    const smx_statistics moments = smx_statistics_view(source ? source : model);
    if (status == SMX_OK && !smx_mstep_run(&mstep, &moments, source, model))
        status =
            SMX_FAIL(error, SMX_DEGENERATE, "the averaged covariances are singular in family %s",
                     smx_family_code(model->family));
    smx_pool_free(&pool);
    return status;
}
