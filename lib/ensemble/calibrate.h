/* Temperature scaling of out-of-fold predictions. */
#ifndef SMX_ENSEMBLE_CALIBRATE_H
#define SMX_ENSEMBLE_CALIBRATE_H

#include "select/validation/folds.h"

/* Candidates whose log-likelihoods are added as smx_classifier describes. */
typedef struct smx_calibration {
    size_t member_count;
    const smx_out_of_fold *members[SMX_MOST_MEMBERS];
    double inverse_temperatures[SMX_MOST_MEMBERS];
    bool is_trusted; /* unlabelled rows have confirmed the model */
    double loss;     /* the total log loss of the cases, plus the prior's */
    double error;    /* a fraction */
} smx_calibration;

/* Before any evidence. It falls with the features, as the errors in their scores add up. */
static inline double smx_get_default_inverse_temperature(size_t feature_count)
{
    return 1 / (1 + (double)feature_count / 8);
}

/* Sets the loss and the error at the current inverse temperatures. */
void smx_score_calibration(const smx_folds *folds, smx_calibration *calibration);

/* Multiplies all inverse temperatures by the factor that minimises the loss, and scores that. */
void smx_calibrate(const smx_folds *folds, smx_calibration *calibration);

smx_calibration smx_calibrate_single(const smx_folds *folds, const smx_out_of_fold *member,
                                     bool is_trusted);

#endif
