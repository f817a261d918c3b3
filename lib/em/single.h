/* A single-precision copy of a density. */
#ifndef SMX_EM_SINGLE_H
#define SMX_EM_SINGLE_H

#include "em/density.h"

typedef struct smx_single {
    smx_gaussians gaussians;
    double *units;       /* reciprocals of `gaussians.scales` */
    double score_offset; /* subtracted from every score to minimise its magnitude */
} smx_single;

void smx_single_create(smx_pool *pool, const smx_density *density, smx_single *single);

/* Whether floats have enough precision and range for `model`, which `density` must match. */
bool smx_allows_single_precision(const smx_density *density, const smx_model *model);

void smx_single_set(smx_single *single, const smx_density *density, const smx_model *model);

#endif
