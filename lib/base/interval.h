#ifndef SMX_BASE_INTERVAL_H
#define SMX_BASE_INTERVAL_H

#include <gsl/gsl_cdf.h>
#include <math.h>

/* Computes the 95% Wilson interval of a binomial proportion, from `count` successes in `n`
 * trials. */
static inline void smx_compute_wilson_interval(double count, double n, double *lower, double *upper)
{
    const double z = gsl_cdf_ugaussian_Pinv(0.975), centre = (count + z * z / 2) / (n + z * z);
    const double half_width = z * sqrt(count * (n - count) / n + z * z / 4) / (n + z * z);
    *lower = count > 0 ? centre - half_width : 0;
    *upper = count < n ? centre + half_width : 1;
}

#endif
