#include "em/single.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* Rounding error is amplified by a feature's mean square about the centre, divided by its variance
 * given the other features. The ratio is large for a distant or nearly singular component. */
constexpr double MAX_ERROR_AMPLIFICATION = 0x1p14;

/* Bounds the ratio of two components' variances, so that no square overflows a float. */
constexpr double MAX_VARIANCE_RATIO = 0x1p40;

void smx_single_create(smx_pool *pool, const smx_density *density, smx_single *single)
{
    const size_t count = density->gaussians.components;
    const size_t padded = smx_padded(density->gaussians.features);
    *single = (smx_single){
        .gaussians = {.features = density->gaussians.features,
                      .components = count,
                      .centre = density->gaussians.centre,
                      .scales = SMX_ALLOCATE(pool, double, padded),
                      .constants = SMX_ALLOCATE(pool, double, smx_padded(count)),
                      .means = SMX_ALLOCATE(pool, double, smx_multiply_sizes(count, padded)),
                      .shifts = SMX_ALLOCATE(pool, double, smx_multiply_sizes(count, padded)),
                      .factors = SMX_ALLOCATE(
                          pool, double, smx_multiply_sizes(count, density->storage.padded_size))},
        .units = SMX_ALLOCATE(pool, double, padded)};
}

bool smx_allows_single_precision(const smx_density *density, const smx_model *model)
{
    const smx_storage *storage = &density->storage;
    const size_t d = model->features;
    bool is_safe = d > 0;
    for (size_t k = 0; k < model->components; k++)
        for (size_t j = 0; j < d; j++) {
            const double variance = model->covariances[k * storage->size + j * storage->step];
            const double reference_variance = model->covariances[j * storage->step];
            const double offset = density->gaussians.means[k * smx_padded(d) + j];
            is_safe &= ((offset * offset + variance) * smx_density_precision(density, k, j) <
                        MAX_ERROR_AMPLIFICATION) &
                       (variance < MAX_VARIANCE_RATIO * reference_variance) &
                       (reference_variance < MAX_VARIANCE_RATIO * variance);
        }
    return is_safe;
}

/* Scales by the first component's standard deviations, so that the floats do not depend on the
 * table's units. */
void smx_single_set(smx_single *single, const smx_density *density, const smx_model *model)
{
    const smx_tile_kernels *kernels = density->kernels->singles;
    const smx_gaussians *from = &density->gaussians;
    smx_gaussians *to = &single->gaussians;
    const size_t d = from->features, padded = smx_padded(d), size = density->storage.padded_size;
    for (size_t j = 0; j < d; j++) {
        single->units[j] = sqrt(model->covariances[j * density->storage.step]);
        to->scales[j] = 1 / single->units[j];
    }
    to->form = from->form;
    single->score_offset = gsl_stats_max(from->constants, 1, from->components);
    for (size_t k = 0; k < from->components; k++) {
        ((float *)to->constants)[k] = (float)(from->constants[k] - single->score_offset);
        kernels->convert(to->means + k * padded, from->means + k * padded, 1, d, to->scales);
        kernels->convert(to->shifts + k * padded, from->shifts + k * padded, 1, d, nullptr);
        if (k == 0 || from->form != SMX_FORM_SHARED)
            kernels->convert(to->factors + k * size, from->factors + k * size,
                             from->form == SMX_FORM_DIAGONAL ? 1 : d, d, single->units);
    }
}
