/* Latent class analysis: covariates, standard errors, and comparisons of clusters on outcomes. */
#ifndef SEMIMIX_INFERENCE_H
#define SEMIMIX_INFERENCE_H

#include <semimix/clusters.h>

SMX_BEGIN_DECLS

typedef enum smx_parameter_kind {
    SMX_PROPORTION, /* of a class */
    SMX_MEAN,
    SMX_DEVIATION,
    SMX_PROBABILITY, /* of a level */
    SMX_INTERCEPT,   /* of the logit against the first class */
    SMX_COEFFICIENT  /* likewise, of a covariate or one of its levels */
} smx_parameter_kind;

/* An estimate, in the table's units. */
typedef struct smx_parameter {
    smx_parameter_kind kind;
    size_t class_index;
    size_t input; /* 0 where the kind has none, and likewise `level` */
    size_t level;
    double value;
    double standard_error; /* NaN if the value is fixed, on a boundary, or not identified */
    smx_interval interval; /* 95% */
} smx_parameter;

/* A Wald test that a column has the same distribution in every class. */
typedef struct smx_wald_test {
    double statistic;
    size_t degrees_of_freedom;
    double p_value;
} smx_wald_test;

typedef struct smx_inference {
    size_t count;
    smx_parameter *parameters; /* the class varies fastest */
    double *covariance;        /* count × count; NULL from smx_compare_outcomes */
    smx_wald_test *tests;      /* per outcome; NULL from smx_infer_parameters */
    bool is_identified;        /* false if the information matrix is singular */
} smx_inference;

/* smx_fit for a `plain` clustering whose class priors are a multinomial logit of the columns for
 * which `is_covariate` is set. Rows that lack a covariate are left out, so `fit.rows` may be below
 * the report's `rows`; the likelihood is conditional on the covariates. It takes one family, holds
 * the rows in memory, and returns no model if cancelled. An open number of clusters is sought from
 * 1 to 9. */
smx_status smx_fit_with_covariates(const smx_data *data, const bool *is_covariate,
                                   const smx_options *options, smx_model **model,
                                   smx_report **report, smx_error *error);

/* Estimates the standard errors of a clustering that has one component per cluster and no
 * projection, from the outer product of the rows' scores. Groups of replicates, and weights that
 * are not counts, get the sandwich estimator. `data` and `options` (which may be NULL) should be
 * those of the fit. If `data` is NULL, rows simulated from the model stand for `fit.evidence`
 * complete rows. O(rows × parameters²), and refused above 2,000 parameters or in a group. */
smx_status smx_infer_parameters(const smx_model *model, const smx_data *data,
                                const smx_options *options, smx_inference **inference,
                                smx_error *error);

/* Estimates each class's mean, or level probabilities, for each column of `outcomes`, corrected for
 * misclassification (Bolck, Croon and Hagenaars 2004). `outcomes` has the rows of `data`, whose
 * weights and groups apply; its missing cells are left out. A parameter's `input` is its column of
 * `outcomes`. Memory is O(rows × classes × levels). Refused in a group. */
smx_status smx_compare_outcomes(const smx_model *model, const smx_data *data,
                                const smx_data *outcomes, smx_inference **inference,
                                smx_error *error);

/* Frees a result, or does nothing given NULL. */
void smx_inference_free(smx_inference *inference);

SMX_END_DECLS

#endif
