#include "em/prior.h"

#include <math.h>
#include <string.h>

void smx_prior_create(smx_pool *pool, const smx_model *model, smx_prior *prior)
{
    const size_t d = model->features, size = smx_covariance_size(model), count = model->components;
    *prior = (smx_prior){.counts = SMX_ALLOCATE(pool, double, count),
                         .scatters = SMX_ALLOCATE(pool, double, smx_multiply_sizes(count, size)),
                         .fractions = SMX_ALLOCATE(pool, double, count),
                         .variances = SMX_ALLOCATE(pool, double, d),
                         .scales = SMX_ALLOCATE(pool, double, smx_multiply_sizes(count, d)),
                         .common = SMX_ALLOCATE(pool, double, size),
                         .scratch = SMX_ALLOCATE(pool, double, d)};
}

/* Returns a component's effective row count, minus one for its mean. */
static double get_degrees_of_freedom(const smx_shrinkage *shrinkage, const smx_statistics *moments,
                                     size_t k)
{
    return fmax(moments->counts[k] / shrinkage->row_weight - 1, 0);
}

/* One pseudo-row at each feature's robust scale keeps the variance positive when every class has a
 * single row. */
static void pool_variances(const smx_prior *prior, const smx_shrinkage *shrinkage,
                           const smx_statistics *moments, double degrees_of_freedom)
{
    const smx_units *units = shrinkage->units;
    for (size_t j = 0; j < moments->features; j++) {
        double scatter = units->robust_scales[j] * units->robust_scales[j];
        for (size_t k = 0; k < moments->components; k++)
            scatter +=
                moments->counts[k] / shrinkage->row_weight * smx_statistics_variance(moments, k, j);
        prior->variances[j] =
            fmax(scatter / (degrees_of_freedom + 1), smx_get_min_variance(units, j));
    }
}

/* Shrinks each component's variances toward the pooled ones on a log scale, so that a wide
 * component does not inflate a narrow one. */
static void shrink_scales(const smx_prior *prior, const smx_shrinkage *shrinkage,
                          const smx_statistics *moments)
{
    const size_t d = moments->features;
    for (size_t k = 0; k < moments->components; k++) {
        const double degrees_of_freedom = get_degrees_of_freedom(shrinkage, moments, k);
        const double exponent =
            0.5 * degrees_of_freedom / (degrees_of_freedom + shrinkage->scale_pooling);
        for (size_t j = 0; j < d; j++) {
            const double variance = fmax(smx_statistics_variance(moments, k, j),
                                         smx_get_min_variance(shrinkage->units, j));
            prior->scales[k * d + j] =
                exponent > 0 ? pow(variance / prior->variances[j], exponent) : 1;
        }
    }
}

/* C = (Σ_k N_k S_k⁻¹ C_k S_k⁻¹ + κ diag(variances)) / (freedom + κ) */
static void pool_covariances(const smx_prior *prior, const smx_shrinkage *shrinkage,
                             const smx_statistics *moments, double degrees_of_freedom)
{
    const size_t d = moments->features, size = moments->storage.size;
    const double total = degrees_of_freedom + shrinkage->decorrelation;
    memset(prior->common, 0, size * sizeof(double));
    for (size_t k = 0; degrees_of_freedom > 0 && k < moments->components; k++) {
        for (size_t j = 0; j < d; j++)
            prior->scratch[j] = 1 / prior->scales[k * d + j];
        moments->storage.ops->rescale(moments->features, prior->scatters,
                                      moments->covariances + k * size, prior->scratch);
        smx_add_scaled(prior->common, prior->scatters,
                       moments->counts[k] / shrinkage->row_weight / total, size);
    }
    for (size_t j = 0; j < d; j++)
        prior->common[j * moments->storage.step] +=
            prior->variances[j] * shrinkage->decorrelation / total;
}

/* Increases the diagonal of Ψ_k until the M-step's variances reach smx_get_min_variance. */
static void apply_variance_floor(const smx_prior *prior, const smx_units *units,
                                 const smx_statistics *moments)
{
    const size_t size = moments->storage.size, step = moments->storage.step;
    for (size_t k = 0; k < moments->components; k++)
        for (size_t j = 0; j < moments->features; j++) {
            const double count = moments->counts[k];
            double *scatter = prior->scatters + k * size + j * step;
            *scatter = fmax(*scatter,
                            smx_get_min_variance(units, j) *
                                    (count + prior->strength * smx_get_prior_fraction(prior, k)) -
                                count * smx_statistics_variance(moments, k, j));
        }
}

static void set_weight_concentrations(const smx_prior *prior, const smx_shrinkage *shrinkage,
                                      const smx_statistics *moments)
{
    for (size_t k = 0; k < moments->components; k++) {
        const size_t c = moments->component_class[k];
        const bool has_class_prior = c < shrinkage->prior_class_count && moments->counts[k] > 0;
        prior->counts[k] =
            has_class_prior ? shrinkage->class_concentration * shrinkage->class_prior_weights[c] *
                                  moments->counts[k] / smx_statistics_class_count(moments, c)
                            : 0;
        prior->counts[k] += shrinkage->weight_concentration * shrinkage->row_weight;
    }
}

void smx_prior_set_targets(smx_prior *prior, const smx_shrinkage *shrinkage,
                           const smx_statistics *moments)
{
    const size_t count = moments->components, size = moments->storage.size;
    double degrees_of_freedom = 0;
    for (size_t k = 0; k < count; k++)
        degrees_of_freedom += get_degrees_of_freedom(shrinkage, moments, k);
    pool_variances(prior, shrinkage, moments, degrees_of_freedom);
    shrink_scales(prior, shrinkage, moments);

    /* The M-step already pools a tied covariance, so only the shrinkage toward the diagonal
     * remains. */
    const bool shared = isinf(shrinkage->pooling);
    pool_covariances(prior, shrinkage, moments, shared ? 0 : degrees_of_freedom);
    prior->strength = shrinkage->row_weight *
                      (shared ? shrinkage->decorrelation / (double)count : shrinkage->pooling);
    smx_scale(prior->common, prior->common, prior->strength, size);
    for (size_t k = 0; k < count; k++) {
        double *scatter = prior->scatters + k * size;
        moments->storage.ops->rescale(moments->features, scatter, prior->common,
                                      prior->scales + k * moments->features);
        if (prior->past_counts) {
            prior->fractions[k] = prior->past_counts[k] > 0
                                      ? fmax(1 - prior->past_counts[k] / moments->counts[k], 0)
                                      : 1;
            smx_scale(scatter, scatter, prior->fractions[k], size);
        }
    }
    if (shrinkage->has_variance_floor)
        apply_variance_floor(prior, shrinkage->units, moments);
    set_weight_concentrations(prior, shrinkage, moments);
    prior->level_rows = shrinkage->row_weight;
    prior->term_smoothing = shrinkage->term_smoothing;
}

static double compute_level_penalty(const smx_prior *prior, const smx_model *model, size_t k)
{
    const size_t *starts = model->multinomials.starts;
    double sum = 0;
    for (size_t c = 0; c < model->multinomials.categories; c++) {
        const size_t levels = starts[c + 1] - starts[c];
        sum += smx_log_product(smx_get_level_probabilities(model, k) + starts[c], levels, 1) /
               (double)levels;
    }
    return prior->level_rows * smx_get_prior_fraction(prior, k) * sum;
}

double smx_prior_penalty(const smx_prior *prior, const smx_model *model, const smx_density *density)
{
    double sum = 0;
    for (size_t k = 0; prior->scatters && k < model->components; k++) {
        const double *scatter = prior->scatters + k * smx_covariance_size(model);
        sum -= 0.5 *
               (prior->strength * smx_get_prior_fraction(prior, k) * density->log_determinants[k] +
                smx_density_trace(density, k, scatter));
        sum += prior->counts[k] > 0 ? prior->counts[k] * log(model->weights[k]) : 0;
        sum += compute_level_penalty(prior, model, k);
    }
    return sum;
}
