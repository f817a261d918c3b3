#include "select/init/split_merge.h"

#include "model/split.h"

#include <gsl/gsl_statistics_double.h>
#include <string.h>

/* A copy with one more component, whose class precedes that of any noise. */
static smx_model *append_component(smx_pool *pool, const smx_model *base)
{
    smx_model *model =
        smx_mixture_create_like(pool, base, base->classes + 1, base->components + 1, base->family);
    if (!model)
        return nullptr;
    for (size_t k = 0; k < base->components; k++)
        smx_component_copy(model, k, base, k);
    smx_mixture_copy_scales_and_noise(model, base);
    model->component_class[base->components] = smx_count_gaussian_classes(base);
    return model;
}

/* The log of weight × geometric mean variance, which is largest where a split gains most. */
static double compute_split_priority(const smx_model *model, size_t k)
{
    const double *covariance = model->covariances + k * smx_covariance_size(model);
    return log(model->weights[k]) +
           smx_log_product(covariance, model->features, smx_variance_step(model)) /
               (double)smx_max(model->features, 1);
}

smx_model *smx_split_cluster(smx_pool *pool, const smx_model *base, const double *scales,
                             size_t rank, bool swaps_halves)
{
    const size_t d = base->features, last = base->components;
    smx_model *model = append_component(pool, base);
    double *scratch = SMX_ALLOCATE(pool, double, 2 * d);
    double *priorities = SMX_ALLOCATE(pool, double, last);
    if (pool->failed_bytes)
        return nullptr;
    size_t parent = 0;
    for (size_t k = 0; k < last; k++)
        priorities[k] = compute_split_priority(base, k);
    for (size_t i = 0; i <= rank; i++) {
        parent = gsl_stats_max_index(priorities, 1, last);
        priorities[parent] = -INFINITY;
    }
    smx_split_component(&(smx_components){smx_model_storage(model), model->weights, model->means,
                                          model->covariances, model->multinomials},
                        parent, last, scales, scratch);
    for (size_t j = 0; swaps_halves && j < d; j++) {
        const double mean = model->means[parent * d + j];
        model->means[parent * d + j] = model->means[last * d + j];
        model->means[last * d + j] = mean;
    }
    return model;
}

smx_insertion_sites smx_find_insertion_sites(smx_pool *pool, const smx_points *points)
{
    const smx_batch *batch = &points->rows->local;
    const size_t d = points->rows->feature_count;
    size_t first = 0;
    while (first < batch->count && smx_get_label(batch, first) != SMX_UNLABELLED)
        first++;
    const size_t n = batch->count - first, count = smx_min(n, SMX_TUNABLES.insertion_candidates);
    const size_t neighbour_count =
        smx_max(n / SMX_TUNABLES.rows_per_neighbour, SMX_TUNABLES.min_neighbours);
    double *x = SMX_ALLOCATE(pool, double, smx_multiply_sizes(count, d));
    double *distances = SMX_ALLOCATE(pool, double, smx_padded(batch->count));
    double *blocks = SMX_ALLOCATE(pool, double, smx_multiply_sizes(smx_padded(batch->count), d));
    smx_insertion_sites sites = {.rows = *points->rows,
                                 .points = points,
                                 .neighbour_count = smx_min(neighbour_count, batch->count - 1),
                                 .squared_radii = SMX_ALLOCATE(pool, double, count)};
    sites.rows.local = (smx_batch){.count = count, .x = x, .stride = d};
    for (size_t i = 0; i < batch->count && !pool->failed_bytes; i++)
        smx_interleave_point(points, i, blocks, i);
    for (size_t site = 0; site < count && !pool->failed_bytes; site++) {
        const size_t row = first + (2 * site + 1) * n / (2 * count);
        memcpy(x + site * d, batch->x + row * d, d * sizeof *x);
        smx_choose_kernels()->distances(blocks, batch->count, points->coordinates + row * d, d,
                                        distances);
        sites.squared_radii[site] =
            fmax(gsl_stats_select(distances, 1, batch->count, sites.neighbour_count), 1e-6);
    }
    return sites;
}

smx_status smx_insert_cluster(smx_pool *pool, const smx_model *base,
                              const smx_insertion_sites *sites, size_t row_count, smx_model **model,
                              smx_error *error)
{
    const smx_batch *rows = &sites->rows.local;
    const double *scales = sites->points->scales;
    double *log_ratios = SMX_ALLOCATE(pool, double, rows->count);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    SMX_TRY(smx_predict_rows(base, &sites->rows, 0, &(smx_predictions){.log_densities = log_ratios},
                             error));
    const size_t d = base->features;
    for (size_t site = 0; site < rows->count; site++) {
        log_ratios[site] = -log_ratios[site];
        for (size_t j = 0; j < d; j++) /* the neighbours' density, over the observed cells */
            if (!isnan(rows->x[site * rows->stride + j]))
                log_ratios[site] -= log(scales[j] * sqrt(sites->squared_radii[site]));
    }
    const size_t best = gsl_stats_max_index(log_ratios, 1, rows->count);
    const size_t last = base->components;
    const double weight = (double)sites->neighbour_count / (double)row_count;
    smx_model *result = *model = append_component(pool, base);
    if (!result)
        return SMX_OUT_OF_MEMORY(error, pool->failed_bytes);
    smx_component_copy(result, last, base, gsl_stats_max_index(base->weights, 1, last));
    smx_component_move(result, last, rows->x + best * rows->stride);
    smx_scale(result->weights, result->weights, 1 - weight, last);
    result->component_class[last] = smx_count_gaussian_classes(base);
    result->noise_weight *= 1 - weight;
    result->weights[last] = weight;
    const smx_storage storage = smx_model_storage(base);
    double *covariance = result->covariances + last * storage.size;
    memset(covariance, 0, storage.size * sizeof *covariance);
    for (size_t j = 0; j < d; j++)
        covariance[j * storage.step] =
            scales[j] * scales[j] * sites->squared_radii[best] / (double)rows->stride;
    return SMX_OK;
}

/* Weight × entropy, up to a constant. `scratch` holds two padded covariances. */
static double compute_weighted_entropy(const smx_model *model, size_t k, double *scratch)
{
    const smx_storage storage = smx_model_storage(model);
    const size_t d = model->features;
    double entropy = 0;
    if (d > 0)
        entropy = (double)d / 2 *
                  log(storage.ops->volume(smx_choose_kernels(), d,
                                          model->covariances + k * storage.size, scratch));
    for (size_t level = 0; level < model->multinomials.levels; level++) {
        const double probability = smx_get_level_probabilities(model, k)[level];
        entropy -= probability > 0 ? probability * log(probability) : 0;
    }
    return model->weights[k] * entropy;
}

/* The log-likelihood per row that merging each pair loses. The rise in entropy overstates it
 * (Runnalls 2007), by up to the entropy of the choice between the two if they are far apart. Only
 * 90% of that is subtracted, so that close pairs still differ. */
static void compute_merge_losses(smx_pool *pool, const smx_model *model, double *losses)
{
    const size_t count = model->components;
    smx_model *pair = smx_mixture_create_like(pool, model, 1, 1, model->family);
    double *entropies = SMX_ALLOCATE(pool, double, count);
    double *scratch =
        SMX_ALLOCATE(pool, double, smx_multiply_sizes(2, smx_model_storage(model).padded_size));
    double *offset = SMX_ALLOCATE(pool, double, model->features);
    for (size_t a = 0; a < count && !pool->failed_bytes; a++) {
        entropies[a] = compute_weighted_entropy(model, a, scratch);
        for (size_t b = 0; b < a; b++) {
            smx_component_copy(pair, 0, model, a);
            smx_component_merge(pair, 0, model, b, offset);
            const double rise =
                compute_weighted_entropy(pair, 0, scratch) - entropies[a] - entropies[b];
            const double choice = model->weights[a] * log(pair->weights[0] / model->weights[a]) +
                                  model->weights[b] * log(pair->weights[0] / model->weights[b]);
            losses[a * count + b] = rise + 0.9 * choice * expm1(-rise / choice);
        }
    }
}

smx_model *smx_merge_clusters(smx_pool *pool, const smx_model *base, size_t pair_count)
{
    const size_t count = base->components;
    smx_model *model = smx_mixture_create_like(pool, base, base->classes - pair_count,
                                               count - pair_count, base->family);
    double *losses = SMX_ALLOCATE(pool, double, smx_multiply_sizes(count, count));
    double *offset = SMX_ALLOCATE(pool, double, base->features);
    bool *is_merged = SMX_ALLOCATE(pool, bool, count);
    compute_merge_losses(pool, base, losses);
    if (pool->failed_bytes)
        return nullptr;
    size_t index = 0;
    for (; index < pair_count; index++) {
        size_t first = 0, second = 0;
        for (size_t a = 0; a < count; a++)
            for (size_t b = 0; b < a && !is_merged[a]; b++) /* rounding must not break ties */
                if (!is_merged[b] &&
                    (first == 0 || losses[a * count + b] < losses[first * count + second] - 1e-9)) {
                    first = a;
                    second = b;
                }
        is_merged[first] = is_merged[second] = true;
        smx_component_copy(model, index, base, first);
        smx_component_merge(model, index, base, second, offset);
    }
    for (size_t k = 0; k < count; k++)
        if (!is_merged[k])
            smx_component_copy(model, index++, base, k);
    for (size_t k = 0; k < model->components; k++)
        model->component_class[k] = k;
    smx_mixture_copy_scales_and_noise(model, base);
    return model;
}
