#include "model/censoring.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>

/* A bound this many standard deviations from the mean clamps too few draws to matter. */
constexpr double NEGLIGIBLE_Z = 4;

/* A variance at the maximum for the bounds needs an infinite slope, so iteration is limited. */
constexpr size_t MAX_ITERATIONS = 30;

smx_affine_map smx_match_censored_moments(const smx_input_range *range, double mean,
                                          double deviation)
{
    /* In standard units, the target moments are 0 and 1. */
    const double lower = (range->lower_bound - mean) / deviation;
    const double upper = (range->upper_bound - mean) / deviation;
    if (!(lower < upper && isfinite(upper - lower)) || fmin(-lower, upper) > NEGLIGIBLE_Z)
        return (smx_affine_map){0, 1};
    const double target_variance = fmin(-lower * upper, 1);
    double location = 0, scale = 1;
    for (size_t i = 0; i < MAX_ITERATIONS; i++) {
        const double a = (lower - location) / scale, b = (upper - location) / scale;
        const double below = gsl_cdf_ugaussian_P(a), above = gsl_cdf_ugaussian_Q(b);
        const double inside = 1 - below - above;
        const double density_a = gsl_ran_ugaussian_pdf(a), density_b = gsl_ran_ugaussian_pdf(b);
        const double first = a * below + b * above + density_a - density_b;
        const double second =
            a * a * below + b * b * above + inside + a * density_a - b * density_b;
        /* Newton's step on the mean, limited to one scale. Only once that has converged is the
         * distribution stretched toward the target variance, and never in the last steps. */
        const double bias = location + scale * first;
        const double step = bias / fmax(inside * scale, fabs(bias));
        location -= isfinite(step) ? scale * step : 0;
        const double ratio = target_variance / (scale * scale * (second - first * first));
        if (fabs(step) < 0.1 && ratio > 1 && i + 4 < MAX_ITERATIONS) {
            location *= fmin(ratio, 2);
            scale *= fmin(ratio, 2);
        }
    }
    return (smx_affine_map){mean * (1 - scale) + deviation * location, scale};
}
