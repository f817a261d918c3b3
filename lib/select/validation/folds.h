/* Cross-validation. A held-out row stays in its fold's fit, as an unlabelled row. A case is a row
 * as one fold holds it out. */
#ifndef SMX_SELECT_VALIDATION_FOLDS_H
#define SMX_SELECT_VALIDATION_FOLDS_H

#include "pipeline/context.h"
#include "select/compare.h"

constexpr size_t SMX_MAX_FOLDS = 2 * SMX_TUNABLES.fold_count;

typedef struct smx_fold {
    smx_rows training; /* the sample, without the labels of this fold's cases */
    smx_batch held_out;
    size_t first_case;
} smx_fold;

typedef struct smx_folds {
    const smx_dataset *dataset;
    size_t class_count;
    size_t count;
    size_t repeat_count; /* cases for each row */
    smx_fold *folds;
    size_t *row_indices; /* of each case, in the sample */
    int *true_labels;

    /* The cases are weighted to represent classes with these priors. Their weights sum to the
     * number of independent rows that they are worth. */
    const double *priors;
    smx_cases cases;
    double effective_size;

    double *probabilities; /* [class][case]: the result of smx_compute_fold_probabilities */
} smx_folds;

/* One candidate's predictions for the cases. */
typedef struct smx_out_of_fold {
    double *log_ratios; /* [class][case]: the best class's log-likelihood minus this one's */
    bool is_predicted[SMX_MAX_FOLDS];

    double *log_densities; /* as smx_support_get_log_density gives them */
    smx_score brier;
    double error; /* a fraction */
} smx_out_of_fold;

/* The rows that can be held out: those of classes that have another labelled row. */
size_t smx_count_testable_rows(const smx_subset *sample);

/* The proportions of the labels. NULL if the pool is out of memory. */
double *smx_compute_label_priors(smx_pool *pool, const smx_dataset *dataset);

/* Assigns the labelled rows to folds, stratified by class, with replicates in one fold. `priors`
 * may be NULL. */
smx_status smx_create_folds(smx_pool *pool, const smx_config *config, const smx_dataset *dataset,
                            size_t count, const double *priors, smx_folds *folds, smx_error *error);

/* One fold whose cases are evenly spaced unlabelled rows. The caller fills their `true_labels`, if
 * it has any, and calls smx_reweight_folds. */
smx_status smx_create_unlabelled_fold(smx_pool *pool, const smx_dataset *dataset, smx_folds *folds,
                                      smx_error *error);

/* Both leave any failure in the pool. */
smx_folds smx_reweight_folds(smx_pool *pool, const smx_folds *folds, const double *priors,
                             size_t class_count);
smx_out_of_fold smx_create_out_of_fold(smx_pool *pool, const smx_folds *folds);

/* Fits candidates to one fold's training rows, and calls smx_predict_fold for each. It may run on
 * any thread. */
typedef smx_status smx_learner(void *state, size_t fold, size_t thread, smx_error *error);

/* Runs the learner on the folds from `first` to before `end`. A degenerate fit is no failure; its
 * fold is only left unpredicted. */
smx_status smx_cross_validate(const smx_dataset *dataset, size_t first, size_t end,
                              smx_learner *learn, void *state, smx_error *error);

/* `density` is that of `model`. */
smx_status smx_predict_fold(const smx_folds *folds, size_t fold, const smx_model *model,
                            const smx_density *density, smx_out_of_fold *predictions,
                            smx_error *error);

/* Applies the formula of smx_classifier to `member_count` candidates, for the first `case_count`
 * cases. */
void smx_compute_fold_probabilities(const smx_folds *folds, size_t case_count,
                                    const smx_out_of_fold *const *members,
                                    const double *inverse_temperatures, size_t member_count);

/* The probability that the last such call gave to the likeliest wrong class of a case. */
double smx_get_rival_probability(const smx_folds *folds, size_t index);

static inline double smx_get_true_probability(const smx_folds *folds, size_t index)
{
    return folds->probabilities[(size_t)folds->true_labels[index] * folds->cases.count + index];
}

/* Scores the first `fold_count` folds, or gives an infinite total if one is unpredicted. A
 * candidate gets its best Brier score over a few temperatures, so that overconfidence, which
 * calibration will remove, does not count against it. */
void smx_score_folds(const smx_folds *folds, size_t fold_count, smx_out_of_fold *predictions);

#endif
