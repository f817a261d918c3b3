/* Clamping a Gaussian draw to its input's bounds would bias its mean and shrink its variance. An
 * affine map before the clamp restores both, so that a 0/1 column keeps its frequency. */
#ifndef SMX_MODEL_CENSORING_H
#define SMX_MODEL_CENSORING_H

#include "data/outlier_cells.h"

typedef struct smx_affine_map {
    double offset;
    double slope;
} smx_affine_map;

/* The map after which a clamped draw from N(mean, deviation²) has about those moments. */
smx_affine_map smx_match_censored_moments(const smx_input_range *range, double mean,
                                          double deviation);

#endif
