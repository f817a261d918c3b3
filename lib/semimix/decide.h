/* Choosing the first rows to label, and acting on class probabilities: costs, prediction sets,
 * abstention, priors and explanations. */
#ifndef SEMIMIX_DECIDE_H
#define SEMIMIX_DECIDE_H

#include <semimix/analyse.h>

SMX_BEGIN_DECLS

/* Writes to `rows` the indices of `count` rows to label, each typical of a different part of a
 * table that has no classes and no group. They are chosen from a sample of at most 3,000 rows,
 * which limits `count`. */
smx_status smx_select_rows(const smx_data *data, size_t count, const smx_analysis_options *options,
                           size_t *rows, smx_error *error);

/* Zero is every field's default, and selects the most probable class. `coverage` and `max_error`
 * need the risk curves of the model's classifier, and posteriors under its fitted priors. */
typedef struct smx_decision_rule {
    /* NULL, or classes × classes: the cost of each predicted class (column) for each true class
     * (row). It cannot be combined with `max_error`. */
    const double *costs;
    double coverage;  /* the minimum rate at which a prediction set holds the true class */
    double max_error; /* the maximum expected error among the rows that get a class */
} smx_decision_rule;

/* Applies `rule` to each row of `posteriors`, which may have none. `classes` gets the class of
 * least expected cost, or SMX_UNLABELLED where `max_error` requires abstention. `sets`, if not
 * NULL, gets rows × classes membership flags; a set always holds the most probable class. */
smx_status smx_decide(const smx_model *model, const smx_decision_rule *rule,
                      const gsl_matrix *posteriors, int *classes, bool *sets, smx_error *error);

/* Writes the maximum-likelihood class priors of this rank's rows to `priors`, from at most 100,000
 * evenly spaced rows. It assumes that each class is distributed as it was in the fit. */
smx_status smx_estimate_class_priors(const smx_model *model, const smx_data *data,
                                     const smx_analysis_options *options, double *priors,
                                     smx_error *error);

/* One input's contribution to a prediction. */
typedef struct smx_attribution {
    size_t input;
    double log_odds; /* the fall in the log odds when the input is missing; 0 in an unused entry */
} smx_attribution;

/* Writes `count` attributions for each row of `x`: the inputs that most favour its entry in
 * `classes` over the most probable other class, in descending order. A row that is SMX_UNLABELLED
 * is explained as its most probable class. `predictor` must be that of `model`. It costs one
 * prediction for each observed cell. */
smx_status smx_explain(const smx_model *model, smx_predictor *predictor, const gsl_matrix *x,
                       const int *classes, size_t count, smx_attribution *attributions,
                       smx_error *error);

/* smx_explain for `sparse` and `x` as smx_predict_sparse takes them. Each `input` is then a column
 * of `sparse`, such as a word, which is removed from the row. */
smx_status smx_explain_sparse(const smx_model *model, smx_predictor *predictor,
                              const smx_sparse *sparse, const gsl_matrix *x, const int *classes,
                              size_t count, smx_attribution *attributions, smx_error *error);

SMX_END_DECLS

#endif
