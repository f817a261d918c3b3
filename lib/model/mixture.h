/* Internal operations on models. Pool-allocated working models have no names. */
#ifndef SMX_MODEL_MIXTURE_H
#define SMX_MODEL_MIXTURE_H

#include "data/outlier_cells.h"
#include "model/covariance.h"

static inline smx_storage smx_model_storage(const smx_model *model)
{
    return smx_get_storage(model->family, model->features);
}

/* The number of doubles in one component's covariance. */
static inline size_t smx_covariance_size(const smx_model *model)
{
    return smx_model_storage(model).size;
}

/* The stride between the diagonal entries of a component's covariance. */
static inline size_t smx_variance_step(const smx_model *model)
{
    return smx_model_storage(model).step;
}

static inline double *smx_get_level_probabilities(const smx_model *model, size_t component)
{
    return model->multinomials.shares + component * model->multinomials.levels;
}

/* The number of cells in a row fitted with this model: the features, then the indicators. */
static inline size_t smx_mixture_width(const smx_model *model)
{
    return model->features + model->multinomials.levels;
}

/* Fails unless `matrix`, the parameter called `name`, is NULL or has the given dimensions. */
smx_status smx_check_shape(const char *name, const gsl_matrix *matrix, size_t row_count,
                           size_t column_count, smx_error *error);

/* Adds each component's weight to the entry of its class. */
void smx_add_class_weights(double *sums, const smx_model *model);

/* Creates an unnamed model with unit scales and all else zero. Returns NULL if allocation fails. */
smx_model *smx_mixture_create(smx_pool *pool, size_t feature_count, size_t class_count,
                              size_t component_count, smx_family family);

/* Adds uniform multinomials with the dimensions of `shape` to `model`. Borrows shape->starts. */
void smx_mixture_add_levels(smx_pool *pool, smx_model *model, const smx_multinomials *shape);

/* As smx_mixture_create, with the features and multinomials of `prototype`. */
smx_model *smx_mixture_create_like(smx_pool *pool, const smx_model *prototype, size_t class_count,
                                   size_t component_count, smx_family family);

/* Creates an unnamed copy of `source`, with the covariance storage of `family`. */
smx_model *smx_mixture_clone(smx_pool *pool, const smx_model *source, smx_family family);

/* Copies all but the names and the family between models of equal dimensions. */
void smx_mixture_copy(smx_model *target, const smx_model *source);

/* Copies one component's class, weight, mean, covariance and level probabilities. */
void smx_component_copy(smx_model *target, size_t target_index, const smx_model *source,
                        size_t component);

/* Merges `component` of `source` into component `target_index` of `target` by moment matching. Both
 * models must have the same covariance storage, and `scratch` holds one row. */
void smx_component_merge(smx_model *target, size_t target_index, const smx_model *source,
                         size_t component, double *scratch);

/* Copies the scales, the noise weight and the noise bounds. */
void smx_mixture_copy_scales_and_noise(smx_model *target, const smx_model *source);

/* Sets a component's mean to the observed cells of `row`, and averages its level probabilities with
 * the row's indicators. */
void smx_component_move(smx_model *model, size_t component, const double *row);

/* As smx_model_alloc, with multinomials. Borrows shape->starts; `feature_count` may be 0. */
smx_status smx_model_alloc_with_levels(size_t feature_count, const smx_multinomials *shape,
                                       size_t class_count, size_t component_count,
                                       smx_family family, smx_model **model, smx_error *error);

/* As smx_model_alloc, with the features and multinomials of `encoding`. The model copies
 * `encoding`, `input_names` and `levels`; the last two may be NULL. */
smx_status smx_model_alloc_encoded(const smx_encoding *encoding, const char *const *input_names,
                                   const smx_levels *levels, size_t class_count,
                                   size_t component_count, smx_family family, smx_model **model,
                                   smx_error *error);

/* As smx_model_alloc, for documents. The model copies `terms` and `input_name`. */
smx_status smx_model_alloc_sparse(const smx_terms *terms, const char *input_name,
                                  size_t class_count, size_t component_count, smx_model **model,
                                  smx_error *error);

/* Copies one range per input into a heap-allocated `model`. NULL removes the ranges. */
smx_status smx_model_set_ranges(smx_model *model, const smx_input_range *ranges, smx_error *error);

#endif
