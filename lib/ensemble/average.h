/* A weighted mean of candidates' parameters. Few labels are a noisy guide, so all near ties count.
 */
#ifndef SMX_ENSEMBLE_AVERAGE_H
#define SMX_ENSEMBLE_AVERAGE_H

#include "select/validation/grid.h"

typedef struct smx_average {
    size_t count;
    smx_grid_point points[2 * SMX_MAX_SHRINKAGES * SMX_MAX_WEIGHTS]; /* in the order of fitting */
    double weights[2 * SMX_MAX_SHRINKAGES * SMX_MAX_WEIGHTS];
    size_t heaviest;
} smx_average;

static inline smx_average smx_make_single_average(smx_grid_point point)
{
    smx_average average = {.count = 1, .weights = {1}};
    average.points[0] = point;
    return average;
}

/* Weights the points of the validation's best and simple grids. The weights sum to 1. */
smx_average smx_choose_average(const smx_validation *validation);

/* How much a cross-validated error is too low, because the same cases chose among the candidates.
 */
smx_status smx_estimate_optimism(const smx_validation *validation, double *optimism,
                                 smx_error *error);

typedef struct smx_fitted_average {
    smx_model *mean; /* NULL if no point could be fitted */
    double weight;   /* of the points in it */
    smx_model *final_start;
} smx_fitted_average;

/* Fits the points to the sample's rows, perhaps with other labels. With `defers_heaviest`, that one
 * is left out of the mean, and `final_start` is the model from which to fit it to the table. */
smx_status smx_fit_average(smx_pool *pool, const smx_validation *validation,
                           const smx_average *average, const smx_rows *rows, size_t thread_count,
                           bool defers_heaviest, smx_fitted_average *result, smx_error *error);

/* Moves each parameter of `model` by `fraction` of the way to that of `other`, which has either the
 * same components or one for each class. */
void smx_interpolate_models(smx_model *model, const smx_model *other, double fraction);

/* Replaces the covariances by the closest that the model's family allows. */
smx_status smx_project_onto_family(smx_model *model, smx_error *error);

#endif
