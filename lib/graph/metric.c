#include "graph/metric.h"

smx_status smx_metric_create(smx_pool *pool, const smx_model *mixture, smx_metric *metric,
                             smx_error *error)
{
    const smx_storage storage = smx_model_storage(mixture);
    const smx_kernels *kernels = smx_choose_kernels();
    const size_t d = mixture->features;
    smx_model *total = smx_mixture_create_like(pool, mixture, 1, 1, mixture->family);
    double *mean = SMX_ALLOCATE(pool, double, storage.size);
    *metric =
        (smx_metric){.mixture = mixture,
                     .storage = storage,
                     .whitener = SMX_ALLOCATE(pool, double, storage.padded_size),
                     .precision = SMX_ALLOCATE(pool, double, storage.padded_size),
                     .total_precision = SMX_ALLOCATE(pool, double, storage.padded_size),
                     .offset = SMX_ALLOCATE(pool, double, d),
                     .scratch = SMX_ALLOCATE(pool, double, smx_multiply_sizes(2, smx_padded(d)))};
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t k = 0; k < mixture->components; k++) {
        smx_add_scaled(mean, mixture->covariances + k * storage.size,
                       mixture->weights[k] / (1 - mixture->noise_weight), storage.size);
        smx_component_merge(total, 0, mixture, k, metric->offset);
    }
    if (storage.ops->invert(kernels, d, total->covariances, metric->total_precision,
                            metric->whitener) < d ||
        storage.ops->invert(kernels, d, mean, metric->precision, metric->whitener) < d)
        return SMX_FAIL(error, SMX_DEGENERATE, "a covariance is singular");
    metric->spanned_dimensions = (double)d - storage.ops->trace(d, metric->total_precision, mean);
    return SMX_OK;
}

void smx_metric_whiten(const smx_metric *metric, const double *x, const double *origin,
                       double *point)
{
    const size_t d = metric->storage.features;
    for (size_t j = 0; j < d; j++)
        metric->scratch[j] = x[j] - origin[j];
    for (size_t j = 0; j < d; j++)
        point[j] = metric->storage.ops->whiten(d, metric->whitener, metric->scratch, j);
}

/* Nothing lies across a line in much less than two dimensions. */
static double compute_relative_fraction(double along, double total_variance, double dimensions)
{
    return dimensions > 1.5 ? fmax(1 - along / total_variance, 0) * dimensions / (dimensions - 1)
                            : 1;
}

/* Noise columns make every component look round, so the fraction is also taken over only the
 * directions in which the means differ. The difference of the two precisions picks those out. */
double smx_compute_transverse_ratio(const smx_metric *metric, size_t a, size_t b,
                                    const double *offset)
{
    const smx_storage *storage = &metric->storage;
    const size_t d = storage->features;
    double *unit = metric->scratch, *direction = unit + smx_padded(d);
    for (size_t j = 0; j < d; j++)
        unit[j] = 0;
    for (size_t j = 0; j < d; j++) { /* Wᵀ offset */
        unit[j] = 1;
        direction[j] = 0;
        for (size_t i = j; i < d; i++)
            direction[j] += offset[i] * storage->ops->whiten(d, metric->whitener, unit, i);
        unit[j] = 0;
    }
    double along = 0, total_variance = 0, noise = 0;
    for (size_t end = 0; end < 2; end++) {
        const double *covariance = metric->mixture->covariances + (end ? a : b) * storage->size;
        total_variance += storage->ops->trace(d, metric->precision, covariance);
        noise += storage->ops->trace(d, metric->total_precision, covariance);
        for (size_t j = 0; j < d; j++)
            along += direction[j] * storage->ops->multiply_vector(d, covariance, direction, j);
    }
    along /= smx_dot(offset, offset, d);
    const double spanned =
        (double)d - metric->spanned_dimensions > 1
            ? compute_relative_fraction(along, total_variance - noise, metric->spanned_dimensions)
            : 1;
    return fmin(fmin(compute_relative_fraction(along, total_variance, (double)d), spanned), 1);
}
