#include "em/statistics.h"

#include "model/split.h"

#include <string.h>

/* A component with less than this fraction of the total weight is empty. */
constexpr double MIN_WEIGHT_FRACTION = 1e-13;

smx_statistics smx_statistics_view(const smx_model *model)
{
    return (smx_statistics){.features = model->features,
                            .components = model->components,
                            .storage = smx_model_storage(model),
                            .component_class = model->component_class,
                            .counts = model->weights,
                            .noise_count = model->noise_weight,
                            .means = model->means,
                            .covariances = model->covariances,
                            .multinomials = model->multinomials};
}

smx_statistics *smx_statistics_create(smx_pool *pool, const smx_model *model)
{
    const size_t count = model->components;
    smx_statistics created = smx_statistics_view(model);
    created.component_class = smx_pool_copy(pool, model->component_class, count, sizeof(size_t));
    created.counts = SMX_ALLOCATE(pool, double, count);
    created.noise_count = 0;
    created.means = SMX_ALLOCATE(pool, double, smx_multiply_sizes(count, created.features));
    created.covariances =
        SMX_ALLOCATE(pool, double, smx_multiply_sizes(count, created.storage.size));
    if (created.multinomials.levels > 0)
        created.multinomials.shares =
            SMX_ALLOCATE(pool, double, smx_multiply_sizes(count + 1, created.multinomials.levels));
    return pool->failed_bytes ? nullptr : smx_pool_copy(pool, &created, 1, sizeof created);
}

double smx_statistics_class_count(const smx_statistics *moments, size_t class_index)
{
    double sum = 0;
    for (size_t k = 0; k < moments->components; k++)
        sum += moments->component_class[k] == class_index ? moments->counts[k] : 0;
    return sum;
}

static void compute_mean_offset(const double *from, const smx_statistics *to, size_t k,
                                double *offset)
{
    const size_t d = to->features;
    for (size_t j = 0; j < d; j++)
        offset[j] = to->means[k * d + j] - from[k * d + j];
}

static void add_levels(smx_statistics *moments, const smx_statistics *addend)
{
    const size_t levels = moments->multinomials.levels;
    for (size_t k = 0; levels > 0 && k < moments->components; k++) {
        if (addend->counts[k] == 0)
            continue;
        const double fraction = addend->counts[k] / (moments->counts[k] + addend->counts[k]);
        double *means = moments->multinomials.shares + k * levels;
        smx_scale(means, means, 1 - fraction, levels);
        smx_add_scaled(means, addend->multinomials.shares + k * levels, fraction, levels);
    }
}

/* With weight fractions a and b, and δ the difference of the means: C = a C₁ + b C₂ + a b δδᵀ. */
void smx_statistics_add(smx_statistics *moments, const smx_statistics *addend, double *scratch)
{
    const size_t d = moments->features, size = moments->storage.size;
    add_levels(moments, addend);
    moments->noise_count += addend->noise_count;
    for (size_t k = 0; k < moments->components; k++) {
        if (addend->counts[k] == 0)
            continue;
        if (moments->counts[k] == 0) {
            moments->counts[k] = addend->counts[k];
            memcpy(moments->means + k * d, addend->means + k * d, d * sizeof(double));
            memcpy(moments->covariances + k * size, addend->covariances + k * size,
                   size * sizeof(double));
            continue;
        }
        const double total = moments->counts[k] + addend->counts[k];
        const double a = moments->counts[k] / total, b = addend->counts[k] / total;
        double *covariance = moments->covariances + k * size;
        compute_mean_offset(moments->means, addend, k, scratch);
        smx_add_scaled(moments->means + k * d, scratch, b, d);
        smx_scale(covariance, covariance, a, size);
        smx_add_scaled(covariance, addend->covariances + k * size, b, size);
        moments->storage.ops->add_outer(moments->features, covariance, scratch, a * b);
        moments->counts[k] = total;
    }
}

/* Σ_k N_k [constant_k − ½ tr(Σ_k⁻¹ C_k) − ½ (m_k − μ_k)ᵀ Σ_k⁻¹ (m_k − μ_k)] */
double smx_statistics_likelihood(const smx_statistics *moments, const smx_model *model,
                                 const smx_density *density, double *scratch)
{
    const double *constants = density->gaussians.constants;
    const size_t count = moments->components, size = moments->storage.size;
    double sum = moments->noise_count > 0 ? moments->noise_count * constants[count] : 0;
    for (size_t k = 0; k < count; k++) {
        if (moments->counts[k] == 0)
            continue;
        compute_mean_offset(model->means, moments, k, scratch);
        const double distance = smx_density_trace(density, k, moments->covariances + k * size) +
                                smx_density_distance(density, k, scratch);
        sum += moments->counts[k] * (constants[k] - 0.5 * distance);
    }
    for (size_t k = 0, levels = density->level_count; levels > 0 && k < density->term_count; k++)
        sum += (k < count ? moments->counts[k] : moments->noise_count) *
               smx_density_level_score(density, k, moments->multinomials.shares + k * levels);
    return sum;
}

/* Returns the largest component of the same class or, if that is empty too, the largest of all. */
static size_t choose_split_source(const smx_statistics *moments, size_t empty, double min_count)
{
    size_t largest_in_class = empty, largest = empty;
    for (size_t k = 0; k < moments->components; k++) {
        if (moments->counts[k] > moments->counts[largest])
            largest = k;
        if (moments->component_class[k] == moments->component_class[empty] &&
            moments->counts[k] > moments->counts[largest_in_class])
            largest_in_class = k;
    }
    return moments->counts[largest_in_class] > min_count ? largest_in_class : largest;
}

size_t smx_statistics_reinitialise_empty(smx_statistics *moments, bool only_classes,
                                         const double *units, double *scratch)
{
    const double min_count = MIN_WEIGHT_FRACTION * smx_statistics_total(moments);
    size_t reinitialised_count = 0;
    for (size_t k = 0; k < moments->components; k++) {
        const size_t source =
            moments->counts[k] < min_count ? choose_split_source(moments, k, min_count) : k;
        const bool is_same_class = moments->component_class[source] == moments->component_class[k];
        if (source != k && !(only_classes && is_same_class)) {
            smx_split_component(&(smx_components){moments->storage, moments->counts, moments->means,
                                                  moments->covariances, moments->multinomials},
                                source, k, units, scratch);
            reinitialised_count++;
        }
    }
    return reinitialised_count;
}
