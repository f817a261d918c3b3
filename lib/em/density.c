#include "em/density.h"

#include "base/threads.h"
#include "em/sparse.h"

#include <math.h>
#include <string.h>

/* With fewer features, a Cholesky factorisation costs less than dispatching it to a thread. */
constexpr size_t MIN_PARALLEL_FEATURES = 24;

static void sort_terms_by_class(const smx_model *model, const smx_density *density)
{
    size_t term_index = 0;
    memcpy(density->term_class, model->component_class, model->components * sizeof(size_t));
    density->term_class[model->components] = model->classes - 1;
    for (size_t c = 0; c < model->classes; c++) {
        for (size_t term = 0; term < density->term_count; term++)
            if (density->term_class[term] == c)
                density->by_class[term_index++] = term;
        density->class_starts[c + 1] = term_index;
    }
}

void smx_density_create(smx_pool *pool, const smx_model *model, bool has_missing,
                        smx_density *density)
{
    const size_t d = model->features, count = model->components, padded = smx_padded(d);
    const smx_storage storage = smx_model_storage(model);
    const size_t factors = smx_multiply_sizes(count, storage.padded_size);
    *density = (smx_density){
        .kernels = smx_choose_kernels(),
        .storage = storage,
        .gaussians = {.features = d,
                      .components = count,
                      .form = storage.ops->form,
                      .centre = SMX_ALLOCATE(pool, double, padded),
                      .constants = SMX_ALLOCATE(pool, double, count + 1),
                      .means = SMX_ALLOCATE(pool, double, smx_multiply_sizes(count + 1, padded)),
                      .shifts = SMX_ALLOCATE(pool, double, smx_multiply_sizes(count, padded)),
                      .factors = SMX_ALLOCATE(pool, double, factors)},
        .precisions = SMX_ALLOCATE(pool, double, factors),
        .log_determinants = SMX_ALLOCATE(pool, double, count),
        .term_count = count + (model->noise_weight > 0),
        .class_count = model->classes,
        .term_class = SMX_ALLOCATE(pool, size_t, count + 1),
        .by_class = SMX_ALLOCATE(pool, size_t, count + 1),
        .class_starts = SMX_ALLOCATE(pool, size_t, model->classes + 1),
        .log_widths = SMX_ALLOCATE(pool, double, d),
        .singular_features = SMX_ALLOCATE(pool, size_t, count)};
    density->level_count = model->multinomials.levels;
    density->is_sparse = model->terms != nullptr;
    if (density->level_count > 0)
        density->log_level_probabilities =
            SMX_ALLOCATE(pool, double,
                         smx_multiply_sizes(density->level_count, smx_padded(density->term_count)));
    if (has_missing) {
        density->gaussians.interleaved_means =
            SMX_ALLOCATE(pool, double, smx_multiply_sizes(smx_padded(count), d));
        density->gaussians.interleaved_precisions = SMX_ALLOCATE(
            pool, double, smx_multiply_sizes(smx_padded(count), smx_covariance_size(model)));
    }
    if (!pool->failed_bytes)
        sort_terms_by_class(model, density);
}

/* Returns the offset of component k in `factors` and in `precisions`. */
static size_t get_factor_offset(const smx_density *density, size_t k)
{
    return smx_covariance_owner(&density->gaussians, k) * density->storage.padded_size;
}

static smx_form detect_form(const smx_density *density, const smx_model *model)
{
    if (density->storage.ops->form != SMX_FORM_FULL)
        return density->storage.ops->form;
    const size_t size = smx_covariance_size(model), compared_size = (model->components - 1) * size;
    const bool are_equal =
        compared_size >
            0 && /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): bits are meant */
        memcmp(model->covariances, model->covariances + size, compared_size * sizeof(double)) == 0;
    return are_equal ? SMX_FORM_SHARED : SMX_FORM_FULL;
}

typedef struct factor_task {
    const smx_density *density;
    const smx_model *model;
} factor_task;

static void factor_component(void *context, size_t k, size_t thread)
{
    (void)thread;
    const smx_density *density = ((const factor_task *)context)->density;
    const smx_model *model = ((const factor_task *)context)->model;
    const smx_gaussians *gaussians = &density->gaussians;
    const size_t d = model->features, step = density->storage.padded_step;
    const double *covariance = model->covariances + k * smx_covariance_size(model);
    double *factor = gaussians->factors + get_factor_offset(density, k);
    double *precision = density->precisions + get_factor_offset(density, k);
    const size_t positive_pivot_count =
        density->storage.ops->invert(density->kernels, d, covariance, precision, factor);
    size_t singular_feature = 0;
    while (singular_feature < positive_pivot_count &&
           smx_is_resolved(factor[singular_feature * step], model->means[k * d + singular_feature]))
        singular_feature++;
    density->singular_features[k] = singular_feature;
    density->log_determinants[k] = -2 * smx_log_product(factor, d, step);
}

/* constant = ln π − ½ (d ln 2π + ln|Σ|) and shift = −W (μ − centre) */
static void set_component_terms(const smx_density *density, const smx_model *model, size_t k,
                                const double *rounding)
{
    const smx_gaussians *gaussians = &density->gaussians;
    const size_t d = model->features, padded = smx_padded(d);
    const double *factor = gaussians->factors + get_factor_offset(density, k);
    double *mean = gaussians->means + k * padded, rounding_trace = 0;
    for (size_t i = 0; i < d; i++) {
        mean[i] = model->means[k * d + i] - gaussians->centre[i];
        gaussians->shifts[k * padded + i] = -density->storage.ops->whiten(d, factor, mean, i);
        rounding_trace += rounding ? rounding[i] * smx_density_precision(density, k, i) : 0;
    }
    gaussians->constants[k] =
        log(model->weights[k]) -
        0.5 * ((double)d * SMX_LOG_2PI + density->log_determinants[k] + rounding_trace);
}

/* Padding lanes repeat the last component, so that their values stay finite. Also fills in the
 * upper triangle of each precision matrix. */
static void interleave_components(const smx_density *density)
{
    const smx_gaussians *gaussians = &density->gaussians;
    const size_t d = gaussians->features, padded = smx_padded(d), last = gaussians->components - 1;
    const size_t distinct_count = smx_padded(smx_covariance_owner(gaussians, last) + 1);
    const bool diagonal = gaussians->form == SMX_FORM_DIAGONAL;
    for (size_t lane = 0; lane < smx_padded(last + 1); lane++) {
        const size_t k = smx_min(lane, last);
        double *precision = density->precisions + get_factor_offset(density, k);
        double *mean = gaussians->interleaved_means + smx_get_interleaved_index(d, lane);
        double *interleaved = gaussians->interleaved_precisions +
                              smx_get_interleaved_index(density->storage.size, lane);
        for (size_t i = 0; i < d; i++) {
            mean[i * SMX_MAX_LANES] = gaussians->means[k * padded + i];
            if (diagonal)
                interleaved[i * SMX_MAX_LANES] = precision[i];
            for (size_t j = 0; !diagonal && lane < distinct_count && j <= i; j++)
                interleaved[(i * d + j) * SMX_MAX_LANES] =
                    interleaved[(j * d + i) * SMX_MAX_LANES] = precision[j * padded + i] =
                        precision[i * padded + j];
        }
    }
}

static void set_background_terms(const smx_density *density, const smx_model *model)
{
    double *constant = &density->gaussians.constants[model->components];
    double *box_centre = density->gaussians.means + model->components * smx_padded(model->features);
    *constant = log(model->noise_weight);
    for (size_t j = 0; j < model->features; j++) {
        density->log_widths[j] = log(model->noise_upper[j] - model->noise_lower[j]);
        *constant -= density->log_widths[j];
        box_centre[j] =
            (model->noise_lower[j] + model->noise_upper[j]) / 2 - density->gaussians.centre[j];
    }
}

/* The background term is uniform over each category's levels. */
static void set_level_probabilities(const smx_density *density, const smx_model *model)
{
    const size_t *starts = model->multinomials.starts, padded = smx_padded(density->term_count);
    for (size_t c = 0; c < model->multinomials.categories; c++)
        for (size_t l = starts[c]; l < starts[c + 1]; l++)
            for (size_t k = 0; k < density->term_count; k++)
                density->log_level_probabilities[l * padded + k] =
                    k < model->components ? log(smx_get_level_probabilities(model, k)[l])
                                          : -log((double)(starts[c + 1] - starts[c]));
}

bool smx_density_set(smx_density *density, const smx_model *model, const double *rounding,
                     size_t threads)
{
    smx_gaussians *gaussians = &density->gaussians;
    const size_t d = model->features, count = model->components;
    gaussians->form = detect_form(density, model);
    const size_t distinct_count = gaussians->form == SMX_FORM_SHARED ? 1 : count;
    const bool is_parallel = gaussians->form == SMX_FORM_FULL && d >= MIN_PARALLEL_FEATURES;
    smx_parallel_for(distinct_count, is_parallel ? threads : 1, factor_component, nullptr,
                     &(factor_task){density, model});

    size_t largest_component = 0;
    for (size_t k = 0; k < count; k++) {
        density->singular_features[k] = density->singular_features[smx_min(k, distinct_count - 1)];
        density->log_determinants[k] = density->log_determinants[smx_min(k, distinct_count - 1)];
        if (density->singular_features[k] < d)
            return false;
        if (model->weights[k] > model->weights[largest_component])
            largest_component = k;
    }
    /* Rows are centred on the largest component's mean, so that a large offset causes no
     * cancellation. */
    memcpy(gaussians->centre, model->means + largest_component * d, d * sizeof(double));
    for (size_t k = 0; k < count; k++)
        set_component_terms(density, model, k, rounding);
    if (density->term_count > count)
        set_background_terms(density, model);
    (density->is_sparse ? smx_set_term_probabilities : set_level_probabilities)(density, model);
    if (gaussians->interleaved_means)
        interleave_components(density);
    return true;
}

double smx_density_precision(const smx_density *density, size_t component, size_t feature)
{
    return density->precisions[get_factor_offset(density, component) +
                               feature * density->storage.padded_step];
}

double smx_density_trace(const smx_density *density, size_t component, const double *scatter)
{
    return density->storage.ops->trace(density->storage.features,
                                       density->precisions + get_factor_offset(density, component),
                                       scatter);
}

double smx_density_level_score(const smx_density *density, size_t term, const double *indicators)
{
    double sum = 0;
    for (size_t l = 0; l < density->level_count; l++)
        if (indicators[l] != 0) /* most terms are absent from a few labelled documents */
            sum += indicators[l] *
                   density->log_level_probabilities[l * smx_padded(density->term_count) + term];
    return sum;
}

double smx_density_distance(const smx_density *density, size_t component, const double *offset)
{
    const double *factor = density->gaussians.factors + get_factor_offset(density, component);
    double distance = 0;
    for (size_t i = 0, d = density->storage.features; i < d; i++) {
        const double z = density->storage.ops->whiten(d, factor, offset, i);
        distance += z * z;
    }
    return distance;
}
