/* Queries on a model in terms of its inputs (the table's columns), whatever its encoding. */
#ifndef SEMIMIX_INPUTS_H
#define SEMIMIX_INPUTS_H

#include <semimix/model.h>

SMX_BEGIN_DECLS

typedef enum smx_input_kind {
    SMX_INPUT_NUMBER,   /* Gaussian, untransformed */
    SMX_INPUT_SKEWED,   /* Gaussian after asinh((x − origin) / scale) */
    SMX_INPUT_CATEGORY, /* its cells are indices into `input_levels` */
    SMX_INPUT_FLAG      /* a binary numeric column, such as 0/1, fitted as a category */
} smx_input_kind;

smx_input_kind smx_input_kind_of(const smx_model *model, size_t input);

/* Whether an input acts only through model->logit. */
bool smx_input_is_covariate(const smx_model *model, size_t input);

/* Whether the model treats `value` as a missing cell of `input`: it is NaN, a missing-value code
 * that the fit found, or further from the fitted range than 10 times that range. */
bool smx_input_is_missing(const smx_model *model, size_t input, double value);

/* The interval to which sampled and imputed cells of `input` are clamped. It may be infinite. */
void smx_input_get_bounds(const smx_model *model, size_t input, double *lower, double *upper);

/* Whether the leading features are principal components, and how many are. The others belong to
 * inputs that bypass the projection. */
bool smx_model_is_projected(const smx_model *model);
size_t smx_model_count_principal_components(const smx_model *model);

/* The mean and standard deviation of an input that is not a category, within one component and in
 * the table's units. */
void smx_input_moments(const smx_model *model, size_t component, size_t input, double *mean,
                       double *deviation);

/* The probability of `level` of a categorical input, within one component. */
double smx_input_share(const smx_model *model, size_t component, size_t input, size_t level);

/* The transform from the table's units to those in which an input is Gaussian, and its inverse.
 * Both are increasing and defined everywhere, and are the identity unless the input is skewed. */
double smx_input_transform(const smx_model *model, size_t input, double value);
double smx_input_restore(const smx_model *model, size_t input, double value);

/* A numeric input, once transformed, is offset + loadings · features, plus independent noise of
 * variance `residual`. `loadings` must hold model->features values. */
void smx_input_loadings(const smx_model *model, size_t input, double *loadings, double *offset,
                        double *residual);

/* Encodes `x`, of model->inputs columns, into `coordinates`, of model->features columns. A
 * coordinate that depends only on missing cells is NaN. */
smx_status smx_encode(const smx_model *model, const gsl_matrix *x, gsl_matrix *coordinates,
                      smx_error *error);

#define SMX_TOP_TERM_COUNT 10

/* Writes the indices of the terms that best distinguish a class from the others, best first, and
 * returns their number. That is 0 unless the model has `terms`. */
size_t smx_find_top_terms(const smx_model *model, size_t class_index,
                          size_t terms[SMX_TOP_TERM_COUNT]);

SMX_END_DECLS

#endif
