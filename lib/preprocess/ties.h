/* Dequantisation of tied cells. A Gaussian gains unbounded likelihood by collapsing onto a value
 * that many rows share, so each such value is taken to stand for an interval. Rounding, heaping,
 * counts, ceilings and excess zeros are then one case. */
#ifndef SMX_PREPROCESS_TIES_H
#define SMX_PREPROCESS_TIES_H

#include "data/effective_size.h"

/* Sets `variances` to the variance that dequantisation adds to each of the first `feature_count`
 * features of `rows`, in which duplicate rows must be adjacent. */
smx_status smx_measure_ties(const smx_rows *rows, size_t feature_count, const smx_units *units,
                            smx_effective_size size, double *variances, smx_error *error);

#endif
