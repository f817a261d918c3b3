/* The effective sample size, for criteria, priors and folds. Duplicated rows, correlated replicates
 * and survey weights do not increase it; a histogram's counts and ties on a coarse scale do. */
#ifndef SMX_DATA_EFFECTIVE_SIZE_H
#define SMX_DATA_EFFECTIVE_SIZE_H

#include "data/units.h"

typedef struct smx_effective_size {
    double row_weight;   /* the weight of one independent row */
    bool has_duplicates; /* rows repeat more often than chance explains */
} smx_effective_size;

smx_status smx_estimate_effective_size(const smx_subset *subset, const smx_units *units,
                                       smx_effective_size *size, smx_error *error);

#endif
