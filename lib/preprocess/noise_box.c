#include "base/eigen.h"
#include "preprocess/preprocess.h"
#include "select/init/kmeans.h"

/* ∞ if the rows lie in a plane, to within the square root of rounding error. */
static double compute_principal_log_volume(smx_pool *pool, const smx_points *points, size_t d)
{
    const smx_storage storage = smx_get_storage(SMX_FULL, d);
    double *scatter = SMX_ALLOCATE(pool, double, storage.size);
    double *axes = SMX_ALLOCATE(pool, double, storage.size);
    double *values = SMX_ALLOCATE(pool, double, 5 * d);
    if (pool->failed_bytes)
        return INFINITY;
    const size_t width = points->rows->feature_count, n = points->rows->local.count;
    for (size_t i = 0; i < n; i++)
        storage.ops->add_outer(d, scatter, points->coordinates + i * width, 1);
    if (!smx_compute_eigenvectors(scatter, d, values, axes, values + d) ||
        !(values[d - 1] > 1e-8 * values[0]))
        return INFINITY;
    double log_volume = smx_log_product(points->scales, d, 1);
    for (const double *axis = axes; axis < axes + storage.size; axis += d) {
        double minimum = INFINITY, maximum = -INFINITY;
        for (size_t i = 0; i < n; i++) {
            const double coordinate = smx_dot(axis, points->coordinates + i * width, d);
            minimum = fmin(minimum, coordinate);
            maximum = fmax(maximum, coordinate);
        }
        log_volume += log(maximum - minimum);
    }
    return log_volume;
}

smx_status smx_measure_noise_box(const smx_config *config, smx_dataset *dataset, smx_error *error)
{
    const smx_rows *rows = &dataset->sample.rows;
    const size_t d = smx_count_gaussian_features(dataset);
    double *lower = smx_pool_copy(&dataset->pool, dataset->screen.minima, d, sizeof *lower);
    double *upper = smx_pool_copy(&dataset->pool, dataset->screen.maxima, d, sizeof *upper);
    const double *scales = smx_create_family_scales(&dataset->pool, config, dataset, SMX_EEV);
    SMX_TRY(SMX_POOL_STATUS(&dataset->pool, error));
    dataset->noise_lower = lower;
    dataset->noise_upper = upper;
    if (d == 0 || rows->has_missing || rows->local.count <= d ||
        smx_estimate_mstep_cost(&dataset->shape, SMX_EEV, 1) > SMX_TUNABLES.budget)
        return SMX_OK;
    smx_pool pool = {};
    const smx_points points = smx_standardise_rows(&pool, rows, dataset->units->means, scales);
    double log_excess = -compute_principal_log_volume(&pool, &points, d);
    const smx_status status = SMX_POOL_STATUS(&pool, error);
    smx_pool_free(&pool);
    for (size_t j = 0; j < d; j++)
        log_excess += log(upper[j] - lower[j]);
    for (size_t j = 0; log_excess > 0 && j < d; j++) {
        const double margin = -expm1(-log_excess / (double)d) * (upper[j] - lower[j]) / 2;
        lower[j] += margin;
        upper[j] -= margin;
    }
    return status;
}
