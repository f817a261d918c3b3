/* Relates the log densities of rows with missing cells to those of complete rows, so that one
 * threshold serves every missingness pattern. */
#ifndef SMX_FIT_DENSITY_MAP_H
#define SMX_FIT_DENSITY_MAP_H

#include "base/memory.h"

#include <semimix/predict.h>

/* smx_model.density_quantiles[i] is at the probability whose logit is this plus i. */
constexpr double SMX_FIRST_QUANTILE_LOGIT = -9;

/* Log densities under a pattern are distributed as offset + scale × those of complete rows. */
typedef struct smx_density_map {
    double offset;
    double scale;
} smx_density_map;

/* A few fixed draws from a model. */
typedef struct smx_reference_draws {
    smx_predictor *predictor;
    gsl_matrix draws;
    gsl_matrix masked;
    double mean_log_density;
} smx_reference_draws;

/* `predictor` must be that of `model`, and is borrowed. */
smx_status smx_reference_draws_create(smx_pool *pool, const smx_model *model,
                                      smx_predictor *predictor, smx_reference_draws *reference,
                                      smx_error *error);

/* `is_missing` has an entry for each input. The scale is 0 if every input is missing. */
smx_status smx_compute_density_map(const smx_reference_draws *reference, const bool *is_missing,
                                   smx_density_map *map, smx_error *error);

#endif
