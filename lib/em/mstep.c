#include "em/mstep.h"

#include "model/family.h"

#include <float.h>
#include <math.h>
#include <semimix/fit.h>
#include <string.h>

void smx_mstep_create(smx_pool *pool, const smx_model *model, smx_mstep *mstep)
{
    const size_t d = model->features, count = model->components;
    const bool rescales = smx_family_needs_units(model->family);
    mstep->counts = SMX_ALLOCATE(pool, double, count + d);
    mstep->previous = SMX_ALLOCATE(
        pool, double, rescales ? smx_multiply_sizes(count, smx_covariance_size(model)) : 0);
    mstep->scratch = SMX_ALLOCATE(pool, double, smx_family_scratch(model->family, d, count));
}

/* Sets each covariance of `to` to S × from × S, for S = diag(scales). `to` may alias `from`. */
static void rescale_covariances(const smx_model *shape, double *to, const double *from,
                                const double *scales)
{
    const smx_storage storage = smx_model_storage(shape);
    const size_t size = storage.size;
    for (size_t k = 0; k < shape->components; k++)
        storage.ops->rescale(shape->features, to + k * size, from + k * size, scales);
}

/* Computes the scatters W_k = N_k (C_k + D) + Ψ_k and their counts N_k + ν. */
static void gather_scatters(const smx_mstep *mstep, const smx_statistics *moments, double *scatters)
{
    const size_t size = moments->storage.size, step = moments->storage.step;
    for (size_t k = 0; k < moments->components; k++) {
        const double count = moments->counts[k];
        double *scatter = scatters + k * size;
        smx_scale(scatter, moments->covariances + k * size, count, size);
        for (size_t j = 0; mstep->rounding && j < moments->features; j++)
            scatter[j * step] += count * mstep->rounding[j];
        if (mstep->prior->scatters)
            smx_add_scaled(scatter, mstep->prior->scatters + k * size, 1, size);
        mstep->counts[k] = count + mstep->prior->strength * smx_get_prior_fraction(mstep->prior, k);
    }
}

/* Weights are floored, because EM never moves a weight away from 0. */
static void update_weights(const smx_prior *prior, const smx_statistics *moments, smx_model *next)
{
    const double *pseudo_counts = prior->counts;
    const double total = smx_statistics_total(moments) +
                         (pseudo_counts ? smx_sum(pseudo_counts, next->components) : 0);
    for (size_t k = 0; k < next->components; k++)
        next->weights[k] = fmax(
            (moments->counts[k] + (pseudo_counts ? pseudo_counts[k] : 0)) / total, DBL_EPSILON);
    if (next->noise_weight > 0)
        next->noise_weight = fmax(moments->noise_count / total, DBL_EPSILON);
}

/* Sets each level's probability to its count divided by its category's, both with the prior's
 * pseudo-counts. Counts are floored: an extrapolation can make one negative, and EM never moves a
 * probability away from 0. */
static void update_level_probabilities(const smx_prior *prior, const smx_statistics *moments,
                                       smx_model *next)
{
    const size_t *starts = next->multinomials.starts;
    const double smoothing = prior->term_smoothing * (double)next->components /
                             fmax(smx_statistics_total(moments), DBL_MIN);
    for (size_t k = 0; k < next->components; k++)
        for (size_t c = 0; c < next->multinomials.categories; c++) {
            const size_t first = k * next->multinomials.levels + starts[c];
            const size_t levels = starts[c + 1] - starts[c];
            double *probabilities = next->multinomials.shares + first;
            const double *means = moments->multinomials.shares + first;
            const double count = moments->counts[k],
                         pseudo_count =
                             prior->level_rows * smx_get_prior_fraction(prior, k) / (double)levels +
                             count * smoothing;
#pragma omp simd
            for (size_t l = 0; l < levels; l++)
                probabilities[l] = count * (means[l] > DBL_EPSILON ? means[l] : DBL_EPSILON) +
                                   pseudo_count + DBL_MIN;
            smx_scale(probabilities, probabilities, 1 / smx_sum(probabilities, levels), levels);
        }
}

/* About a fixed mean μ, a scatter grows by N_k (m_k − μ)(m_k − μ)ᵀ. */
static void restore_fixed_parts(const smx_mstep *mstep, const smx_statistics *moments,
                                const smx_model *previous, smx_model *next)
{
    const size_t d = next->features, count = next->components, size = moments->storage.size;
    const size_t level_count = next->multinomials.levels;
    if (mstep->fixed & SMX_FIX_WEIGHTS) {
        memcpy(next->weights, previous->weights, count * sizeof(double));
        next->noise_weight = previous->noise_weight;
    }
    for (size_t k = 0; (mstep->fixed & SMX_FIX_MEANS) && k < count; k++) {
        double *mean = next->means + k * d;
        smx_add_scaled(mean, previous->means + k * d, -1, d);
        moments->storage.ops->add_outer(d, next->covariances + k * size, mean, moments->counts[k]);
        memcpy(mean, previous->means + k * d, d * sizeof(double));
        for (size_t l = k * level_count; l < (k + 1) * level_count; l++)
            next->multinomials.shares[l] = previous->multinomials.shares[l];
    }
    if (mstep->fixed & SMX_FIX_COVARIANCES)
        memcpy(next->covariances, previous->covariances, count * size * sizeof(double));
}

bool smx_mstep_run(const smx_mstep *mstep, const smx_statistics *moments, const smx_model *previous,
                   smx_model *next)
{
    const size_t d = next->features, count = next->components;
    update_weights(mstep->prior, moments, next);
    update_level_probabilities(mstep->prior, moments, next);
    memcpy(next->means, moments->means, count * d * sizeof(double));
    gather_scatters(mstep, moments, next->covariances);
    restore_fixed_parts(mstep, moments, previous, next);
    if (d == 0 || (mstep->fixed & SMX_FIX_COVARIANCES))
        return true;

    const bool rescales = smx_family_needs_units(next->family);
    if (rescales) {
        double *inverses = mstep->counts + count;
        for (size_t j = 0; j < d; j++)
            inverses[j] = 1 / next->scales[j];
        rescale_covariances(next, next->covariances, next->covariances, inverses);
        rescale_covariances(next, mstep->previous, previous->covariances, inverses);
    }
    const smx_scatters scatters = {.features = d,
                                   .components = count,
                                   .storage = moments->storage,
                                   .counts = mstep->counts,
                                   .values = next->covariances,
                                   .previous = mstep->previous,
                                   .solves_exactly = mstep->solves_exactly,
                                   .max_sweeps = mstep->max_sweeps,
                                   .kernels = mstep->kernels,
                                   .scratch = mstep->scratch};
    if (!smx_family_fit(next->family, &scatters))
        return false;
    if (rescales)
        rescale_covariances(next, next->covariances, next->covariances, next->scales);
    return true;
}
