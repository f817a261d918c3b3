/* Textbook EM, a row at a time, that shares no arithmetic with the library. It implements the full,
 * tied, diagonal and spherical families. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include <semimix/semimix.h>

/* The weighted log-likelihood, with `lambda` on the unlabelled rows. */
double reference_compute_log_likelihood(const smx_model *model, const smx_data *data,
                                        double lambda);

/* Replaces the model by the result of `steps` E-steps and M-steps. */
void reference_iterate(smx_model *model, const smx_data *data, double lambda, size_t steps);

/* The expected trace entry for the step from `before` to `after`, on rows with no missing cell. */
smx_step reference_compute_step(const smx_model *before, const smx_model *after,
                                const smx_data *data, double lambda);

/* Stores one full matrix per component as the model's family would estimate it. */
void reference_constrain(smx_model *model, const double *covariances);

/* A model's predictions and imputations for each row. */
typedef struct reference_predictions {
    gsl_matrix *posteriors;    /* rows × classes */
    gsl_matrix *log_densities; /* rows × 1 */
    gsl_matrix *means;         /* the rows, with missing cells filled */
    gsl_matrix *sds;
} reference_predictions;

reference_predictions reference_predictions_alloc(const smx_model *model, size_t rows);
void reference_predictions_free(reference_predictions predictions);

reference_predictions reference_predict(const smx_model *model, const smx_data *data);

#endif
