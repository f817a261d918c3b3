/* Prediction and imputation on rows that have one cell for each model input. A missing cell (see
 * smx_input_is_missing) is marginalised, as is a categorical cell that is not the index of a level
 * seen in the fit. */
#ifndef SEMIMIX_PREDICT_H
#define SEMIMIX_PREDICT_H

#include <semimix/model.h>

SMX_BEGIN_DECLS

/* A model prepared for prediction, with its workspace. Not safe for concurrent calls. */
typedef struct smx_predictor smx_predictor;

/* Output arrays, with one entry or row per data row. Any may be NULL, and is then not written. */
typedef struct smx_predictions {
    int *classes;           /* the most probable class */
    double *probabilities;  /* that class's probability */
    double *log_densities;  /* of the observed cells, and penalised for any outlier cell */
    gsl_matrix *posteriors; /* the probability of each class */
} smx_predictions;

/* Prepares `model`, which the caller may then free. `class_shares`, if not NULL, replaces the class
 * priors and is normalised to sum to 1. `threads` 0 means all processors. O(components ×
 * features³). */
smx_status smx_predictor_alloc(const smx_model *model, const double *class_shares, size_t threads,
                               smx_predictor **predictor, smx_error *error);

/* Frees a predictor, or does nothing given NULL. */
void smx_predictor_free(smx_predictor *predictor);

/* Predicts the rows of `x`, allocating nothing. Fails with SMX_BAD_DATA on an infinite cell.
 * O(rows × components × features²). */
smx_status smx_predict(smx_predictor *predictor, const gsl_matrix *x, const smx_predictions *out,
                       smx_error *error);

/* smx_predict for a float matrix, with the same results. Allocates a small buffer per thread. */
smx_status smx_predict_float(smx_predictor *predictor, const gsl_matrix_float *x,
                             const smx_predictions *out, smx_error *error);

/* smx_predict for a model that has `terms`. It predicts every row of `sparse` or, unless `x` is
 * NULL, those whose indices are in the one column of `x`; NaN there is an empty row. If `sparse` is
 * NULL, it is smx_predict. O(non-zero cells × components). */
smx_status smx_predict_sparse(smx_predictor *predictor, const smx_sparse *sparse,
                              const gsl_matrix *x, const smx_predictions *out, smx_error *error);

/* Replaces each missing cell of `x` by its conditional mean given the row's other cells and, where
 * `labels` (NULL, or a class or SMX_UNLABELLED per row) gives one, its class, clamped to
 * smx_input_get_bounds. `sd`, if not NULL, has the shape of `x` and receives each imputed cell's
 * standard deviation, and 0 for the others. A category gets its most probable level, and in `sd`
 * the probability that this is wrong. */
smx_status smx_impute(smx_predictor *predictor, gsl_matrix *x, const int *labels, gsl_matrix *sd,
                      smx_error *error);

SMX_END_DECLS

#endif
