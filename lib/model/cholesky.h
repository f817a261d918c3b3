/* Cholesky factors of one covariance, in the kernels' padded layout. */
#ifndef SMX_MODEL_CHOLESKY_H
#define SMX_MODEL_CHOLESKY_H

#include "base/arrays.h"
#include "kernel/kernel.h"

#include <math.h>

/* The number of doubles in a padded d × d matrix. */
static inline size_t smx_padded_square(size_t d)
{
    return smx_multiply_sizes(smx_padded(d), smx_padded(d));
}

/* Writes U with Σ = UᵀU (only its upper triangle is meaningful) and W = U⁻ᵀ. Returns the index of
 * the first feature that is numerically constant or linearly dependent on earlier ones, or d. */
size_t smx_cholesky(const smx_kernels *kernels, const double *covariance, size_t d, double *upper,
                    double *inverse);

/* Whether a standard deviation, given as its inverse, exceeds the rounding error of `mean`. */
static inline bool smx_is_resolved(double inverse_deviation, double mean)
{
    return inverse_deviation > 0 && inverse_deviation * fabs(mean) < 1e15;
}

/* The log of the product of `count` positive numbers with stride `step`, such as a diagonal. */
double smx_log_product(const double *factors, size_t count, size_t step);

#endif
