/* What a classifier's out-of-fold probabilities say about its errors on new rows. */
#ifndef SMX_ENSEMBLE_RISK_H
#define SMX_ENSEMBLE_RISK_H

#include "pipeline/solution.h"
#include "select/validation/folds.h"

typedef struct smx_scored_case {
    double confidence; /* the probability of the predicted class */
    double true_probability;
    double weight; /* in independent rows */
    int true_label;
} smx_scored_case;

/* Scores the cases of `folds` with the classifier of `plan`, whose members made `predictions`, and
 * sets its risk curves. It does nothing if the plan has no classifier. */
smx_status smx_measure_risks(smx_pool *pool, const smx_folds *folds,
                             const smx_out_of_fold *const *predictions, smx_ensemble_plan *plan,
                             smx_error *error);

/* Replaces the cross-validated error by an estimate for all rows, if the labelled ones are clearly
 * harder than the rest, as they are after active learning. */
smx_stage smx_correct_error_for_selection;

#endif
