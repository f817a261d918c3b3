#include <gsl/gsl_cdf.h>
#include <math.h>
#include <semimix/experiment.h>

/* Welford's running mean. */
smx_estimate smx_estimate_mean(const double *values, size_t stride, size_t count)
{
    size_t valid_count = 0;
    double mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        const double value = values[i * stride], deviation = value - mean;
        if (isnan(value))
            continue;
        mean += deviation / (double)++valid_count;
        squares += deviation * (value - mean);
    }
    const double n = (double)valid_count;
    return (smx_estimate){.count = valid_count,
                          .mean = valid_count > 0 ? mean : NAN,
                          .margin = valid_count > 1 ? gsl_cdf_tdist_Pinv(0.975, n - 1) *
                                                          sqrt(squares / (n - 1) / n)
                                                    : NAN};
}
