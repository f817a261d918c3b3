#include "model/mixture.h"

#include <string.h>

void smx_add_class_weights(double *sums, const smx_model *model)
{
    for (size_t k = 0; k < model->components; k++)
        sums[model->component_class[k]] += model->weights[k];
}

smx_model *smx_mixture_create(smx_pool *pool, size_t feature_count, size_t class_count,
                              size_t component_count, smx_family family)
{
    smx_model shape = {.inputs = feature_count,
                       .features = feature_count,
                       .classes = class_count,
                       .components = component_count,
                       .family = family};
    shape.component_class = SMX_ALLOCATE(pool, size_t, component_count);
    shape.weights = SMX_ALLOCATE(pool, double, component_count);
    shape.means = SMX_ALLOCATE(pool, double, smx_multiply_sizes(component_count, feature_count));
    shape.covariances = SMX_ALLOCATE(
        pool, double, smx_multiply_sizes(component_count, smx_covariance_size(&shape)));
    shape.scales = SMX_ALLOCATE(pool, double, smx_multiply_sizes(3, feature_count));
    smx_model *model = SMX_ALLOCATE(pool, smx_model, 1);
    if (pool->failed_bytes)
        return nullptr;
    shape.noise_lower = shape.scales + feature_count;
    shape.noise_upper = shape.noise_lower + feature_count;
    for (size_t j = 0; j < feature_count; j++)
        shape.scales[j] = 1;
    *model = shape;
    return model;
}

void smx_mixture_add_levels(smx_pool *pool, smx_model *model, const smx_multinomials *shape)
{
    if (shape->levels == 0)
        return;
    model->multinomials = *shape;
    model->multinomials.shares =
        SMX_ALLOCATE(pool, double, smx_multiply_sizes(model->components, shape->levels));
    for (size_t k = 0; k < model->components && !pool->failed_bytes; k++)
        for (size_t c = 0; c < shape->categories; c++)
            for (size_t l = shape->starts[c]; l < shape->starts[c + 1]; l++)
                smx_get_level_probabilities(model, k)[l] =
                    1 / (double)(shape->starts[c + 1] - shape->starts[c]);
}

smx_model *smx_mixture_create_like(smx_pool *pool, const smx_model *prototype, size_t class_count,
                                   size_t component_count, smx_family family)
{
    smx_model *model =
        smx_mixture_create(pool, prototype->features, class_count, component_count, family);
    if (model) {
        smx_mixture_add_levels(pool, model, &prototype->multinomials);
        model->terms = prototype->terms;
    }
    return pool->failed_bytes ? nullptr : model;
}

smx_model *smx_mixture_clone(smx_pool *pool, const smx_model *source, smx_family family)
{
    smx_model *copy =
        smx_mixture_create_like(pool, source, source->classes, source->components, family);
    if (copy)
        smx_mixture_copy(copy, source);
    return copy;
}

void smx_component_copy(smx_model *target, size_t target_index, const smx_model *source,
                        size_t component)
{
    const size_t d = target->features;
    const smx_storage storage = smx_model_storage(target),
                      source_storage = smx_model_storage(source);
    target->component_class[target_index] = source->component_class[component];
    target->weights[target_index] = source->weights[component];
    memcpy(target->means + target_index * d, source->means + component * d, d * sizeof(double));
    smx_covariance_select(&storage, target->covariances + target_index * storage.size,
                          &source_storage, source->covariances + component * source_storage.size,
                          nullptr);
    if (target->multinomials.levels > 0)
        memcpy(smx_get_level_probabilities(target, target_index),
               smx_get_level_probabilities(source, component),
               target->multinomials.levels * sizeof(double));
}

void smx_component_merge(smx_model *target, size_t target_index, const smx_model *source,
                         size_t component, double *scratch)
{
    const smx_storage storage = smx_model_storage(target);
    const size_t d = target->features;
    double *mean = target->means + target_index * d,
           *covariance = target->covariances + target_index * storage.size;
    target->weights[target_index] += source->weights[component];
    const double fraction = source->weights[component] / target->weights[target_index];
    for (size_t j = 0; j < d; j++)
        scratch[j] = source->means[component * d + j] - mean[j];
    smx_add_scaled(mean, scratch, fraction, d);
    smx_scale(covariance, covariance, 1 - fraction, storage.size);
    smx_add_scaled(covariance, source->covariances + component * storage.size, fraction,
                   storage.size);
    storage.ops->add_outer(d, covariance, scratch, fraction * (1 - fraction));
    for (size_t level = 0; level < target->multinomials.levels; level++)
        smx_get_level_probabilities(target, target_index)[level] +=
            fraction * (smx_get_level_probabilities(source, component)[level] -
                        smx_get_level_probabilities(target, target_index)[level]);
}

void smx_component_move(smx_model *model, size_t component, const double *row)
{
    const size_t d = model->features, *starts = model->multinomials.starts;
    for (size_t j = 0; j < d; j++)
        if (!isnan(row[j]))
            model->means[component * d + j] = row[j];
    for (size_t c = 0; c < model->multinomials.categories; c++) {
        const size_t level_count = starts[c + 1] - starts[c];
        double *probabilities = smx_get_level_probabilities(model, component) + starts[c];
        smx_add_scaled(probabilities, row + d + starts[c], 1, level_count);
        smx_scale(probabilities, probabilities, 1 / smx_sum(probabilities, level_count),
                  level_count);
    }
}

void smx_mixture_copy_scales_and_noise(smx_model *target, const smx_model *source)
{
    const size_t bytes = target->features * sizeof(double);
    memcpy(target->scales, source->scales, bytes);
    memcpy(target->noise_lower, source->noise_lower, bytes);
    memcpy(target->noise_upper, source->noise_upper, bytes);
    target->noise_weight = source->noise_weight;
}

void smx_mixture_copy(smx_model *target, const smx_model *source)
{
    for (size_t k = 0; k < target->components; k++)
        smx_component_copy(target, k, source, k);
    smx_mixture_copy_scales_and_noise(target, source);
    target->fit = source->fit;
}

double smx_model_covariance(const smx_model *model, size_t component, size_t row, size_t column)
{
    const smx_storage storage = smx_model_storage(model);
    return smx_covariance_entry(&storage, model->covariances + component * storage.size, row,
                                column);
}
