#include "model/cholesky.h"

#include <math.h>
#include <string.h>

/* A feature whose conditional variance is a smaller fraction of its variance is linearly
 * dependent. */
constexpr double MIN_UNEXPLAINED_FRACTION = 1e-14;

size_t smx_cholesky(const smx_kernels *kernels, const double *covariance, size_t d, double *upper,
                    double *inverse)
{
    const size_t stride = smx_padded(d);
    memset(upper, 0, smx_padded_square(d) * sizeof *upper);
    for (size_t i = 0; i < d; i++)
        memcpy(upper + i * stride + i, covariance + i * d + i, (d - i) * sizeof *upper);
    const size_t positive_count = kernels->factor(upper, inverse, d);
    for (size_t i = 0; i < positive_count; i++) {
        const double pivot = upper[i * stride + i];
        if (pivot * pivot < MIN_UNEXPLAINED_FRACTION * covariance[i * d + i])
            return i;
    }
    return positive_count;
}

double smx_log_product(const double *factors, size_t count, size_t step)
{
    double log_sum = 0, product = 1; /* multiplies until near overflow, to save calls to log */
    for (size_t j = 0; j < count; j++) {
        product *= factors[j * step];
        if (!(product > 1e-100 && product < 1e100)) {
            log_sum += log(product);
            product = 1;
        }
    }
    return log_sum + log(product);
}
