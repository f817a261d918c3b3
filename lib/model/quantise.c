#include "model/quantise.h"

#include <string.h>

constexpr double SIGNIFICANT_DIGITS = 4;

/* The maximum relative change in a covariance's volume that rounding may cause. */
constexpr double MAX_VOLUME_CHANGE = 1e-4;

/* Integer powers of ten are exact, so the result is the double nearest to a short decimal. */
static double round_to_decimals(double value, double decimals)
{
    const double power = pow(10, fabs(decimals));
    return decimals >= 0 ? rint(value * power) / power : rint(value / power) * power;
}

smx_status smx_quantise_covariances(smx_model *model, smx_error *error)
{
    const smx_storage storage = smx_model_storage(model);
    const smx_kernels *kernels = smx_choose_kernels();
    const size_t d = model->features;
    smx_pool pool = {};
    double *rounded = SMX_ALLOCATE(&pool, double, storage.size),
           *log_deviations = SMX_ALLOCATE(&pool, double, d);
    double *scratch = SMX_ALLOCATE(&pool, double, 2 * storage.padded_size);
    const smx_status status = SMX_POOL_STATUS(&pool, error);
    for (size_t k = 0; status == SMX_OK && k < model->components; k++) {
        double *covariance = model->covariances + k * storage.size;
        for (size_t i = 0; i < d; i++) {
            log_deviations[i] = log10(covariance[i * storage.step]) / 2;
            for (size_t j = 0; j <= i; j++)
                rounded[i * d + j] = rounded[j * d + i] = round_to_decimals(
                    covariance[i * d + j],
                    SIGNIFICANT_DIGITS - floor(log_deviations[i] + log_deviations[j]));
        }
        const double volume_ratio = storage.ops->volume(kernels, d, rounded, scratch) /
                                    storage.ops->volume(kernels, d, covariance, scratch);
        if (fabs(volume_ratio - 1) < MAX_VOLUME_CHANGE)
            memcpy(covariance, rounded, storage.size * sizeof *rounded);
    }
    smx_pool_free(&pool);
    return status;
}
