/* Constraints on shared volume and shape (Celeux and Govaert 1995), for both kinds of storage. */
#include "model/cholesky.h"
#include "model/family.h"

#include <math.h>
#include <string.h>

constexpr size_t MAX_ITERATIONS = 1000;

/* Scratch holds two padded factors, one more matrix, and a volume for each component. */
size_t smx_sharing_scratch(const smx_storage *storage, size_t component_count)
{
    return smx_multiply_sizes(3, storage->padded_size) + smx_padded(component_count);
}

static double *get_scratch_block(const smx_scatters *scatters, size_t block)
{
    return scatters->scratch + block * scatters->storage.padded_size;
}

/* Σ_k = W_k / n_k */
bool smx_share_nothing(const smx_scatters *scatters)
{
    const size_t size = scatters->storage.size;
    for (size_t k = 0; k < scatters->components; k++)
        smx_scale(scatters->values + k * size, scatters->values + k * size, 1 / scatters->counts[k],
                  size);
    return true;
}

/* Σ_k = Σ W / n */
bool smx_share_all(const smx_scatters *scatters)
{
    const size_t size = scatters->storage.size;
    for (size_t k = 1; k < scatters->components; k++)
        smx_add_scaled(scatters->values, scatters->values + k * size, 1, size);
    smx_scale(scatters->values, scatters->values,
              1 / smx_sum(scatters->counts, scatters->components), size);
    for (size_t k = 1; k < scatters->components; k++)
        memcpy(scatters->values + k * size, scatters->values, size * sizeof(double));
    return true;
}

/* Σ_k = λ W_k / |W_k|^(1/d), with λ = Σ |W|^(1/d) / n */
bool smx_share_volume(const smx_scatters *scatters)
{
    const size_t size = scatters->storage.size;
    double *volumes = get_scratch_block(scatters, 3), common_volume = 0;
    for (size_t k = 0; k < scatters->components; k++) {
        volumes[k] = scatters->storage.ops->volume(scatters->kernels, scatters->features,
                                                   scatters->values + k * size, scatters->scratch);
        if (volumes[k] == 0)
            return false;
        common_volume += volumes[k];
    }
    common_volume /= smx_sum(scatters->counts, scatters->components);
    for (size_t k = 0; k < scatters->components; k++)
        smx_scale(scatters->values + k * size, scatters->values + k * size,
                  common_volume / volumes[k], size);
    return true;
}

/* λ_k = tr(C⁻¹ W_k) / (d n_k). Returns the largest relative change, or NaN if degenerate. */
static double update_volumes(const smx_scatters *scatters, const double *shape, double *volumes)
{
    const smx_covariance_operations *ops = scatters->storage.ops;
    double *precision = get_scratch_block(scatters, 0);
    if (ops->invert(scatters->kernels, scatters->features, shape, precision,
                    get_scratch_block(scatters, 1)) < scatters->features)
        return NAN;
    double change = 0;
    for (size_t k = 0; k < scatters->components; k++) {
        const double volume = ops->trace(scatters->features, precision,
                                         scatters->values + k * scatters->storage.size) /
                              ((double)scatters->features * scatters->counts[k]);
        if (!(volume > 0))
            return NAN;
        change = fmax(change, fabs(volume / volumes[k] - 1));
        volumes[k] = volume;
    }
    return change;
}

/* Σ_k = λ_k C, alternating with C = Σ (W_k / λ_k) / n. The optimum is unique up to a scalar factor
 * between λ and C, so no warm start is needed. */
bool smx_share_shape(const smx_scatters *scatters)
{
    const size_t size = scatters->storage.size;
    const double total = smx_sum(scatters->counts, scatters->components),
                 tolerance = scatters->solves_exactly ? 1e-12 : 1e-4;
    double *shape = get_scratch_block(scatters, 2), *volumes = get_scratch_block(scatters, 3),
           change = INFINITY;
    for (size_t k = 0; k < scatters->components; k++)
        volumes[k] = 1;
    for (size_t iteration = 0; iteration < MAX_ITERATIONS && change > tolerance; iteration++) {
        memset(shape, 0, size * sizeof *shape);
        for (size_t k = 0; k < scatters->components; k++)
            smx_add_scaled(shape, scatters->values + k * size, 1 / (volumes[k] * total), size);
        change = update_volumes(scatters, shape, volumes);
    }
    for (size_t k = 0; k < scatters->components; k++)
        smx_scale(scatters->values + k * size, shape, volumes[k], size);
    return !isnan(change);
}
