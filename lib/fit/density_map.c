#include "fit/density_map.h"

#include "base/arrays.h"

#include <math.h>

/* Only the change that masking makes to the same draws matters, so few are needed. */
constexpr size_t DRAW_COUNT = 16;

static smx_status compute_mean_log_density(smx_predictor *predictor, const gsl_matrix *x,
                                           double *mean, smx_error *error)
{
    double log_densities[DRAW_COUNT];
    SMX_TRY(smx_predict(predictor, x, &(smx_predictions){.log_densities = log_densities}, error));
    *mean = smx_sum(log_densities, DRAW_COUNT) / DRAW_COUNT;
    return SMX_OK;
}

smx_status smx_reference_draws_create(smx_pool *pool, const smx_model *model,
                                      smx_predictor *predictor, smx_reference_draws *reference,
                                      smx_error *error)
{
    const gsl_matrix shape = {.size1 = DRAW_COUNT, .size2 = model->inputs, .tda = model->inputs};
    *reference = (smx_reference_draws){.predictor = predictor, .draws = shape, .masked = shape};
    reference->draws.data = SMX_ALLOCATE(pool, double, DRAW_COUNT * model->inputs);
    reference->masked.data = SMX_ALLOCATE(pool, double, DRAW_COUNT * model->inputs);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    smx_sampler *sampler;
    SMX_TRY(smx_sampler_alloc(model, SMX_ANY_CLASS, 1, &sampler, error));
    const smx_status status = smx_sample(sampler, &reference->draws, nullptr, error);
    smx_sampler_free(sampler);
    SMX_TRY(status);
    return compute_mean_log_density(predictor, &reference->draws, &reference->mean_log_density,
                                    error);
}

/* The variance of a log density is about proportional to the number of observed cells. */
smx_status smx_compute_density_map(const smx_reference_draws *reference, const bool *is_missing,
                                   smx_density_map *map, smx_error *error)
{
    const size_t input_count = reference->draws.size2;
    size_t observed_count = 0;
    for (size_t j = 0; j < input_count; j++)
        observed_count += !is_missing[j];
    *map = (smx_density_map){.scale = sqrt((double)observed_count / (double)input_count)};
    if (observed_count == input_count)
        return SMX_OK;
    for (size_t i = 0; i < DRAW_COUNT * input_count; i++)
        reference->masked.data[i] = is_missing[i % input_count] ? NAN : reference->draws.data[i];
    SMX_TRY(
        compute_mean_log_density(reference->predictor, &reference->masked, &map->offset, error));
    map->offset -= map->scale * reference->mean_log_density;
    return SMX_OK;
}
