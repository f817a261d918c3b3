/* Convergence estimation and SQUAREM extrapolation for EM. */
#ifndef SMX_EM_ACCELERATION_H
#define SMX_EM_ACCELERATION_H

#include "em/statistics.h"

constexpr size_t SMX_RECENT_STEPS = 9;

typedef struct smx_acceleration {
    double remaining_gain;                 /* estimated distance to the objective's limit */
    double recent_gains[SMX_RECENT_STEPS]; /* ring buffer */
    size_t step_count;
    double last_gain; /* of the last EM step; NaN after an extrapolation */
    double extrapolated_gain;
    double time_constant; /* about 1 / (1 − rate), from recent extrapolations */
    double max_step_length;
    double last_step_length;
} smx_acceleration;

smx_acceleration smx_acceleration_start(void);

/* Records an EM step that changed the objective from `before` to `after`. */
void smx_acceleration_step(smx_acceleration *acceleration, double before, double after);

/* Given the statistics of three consecutive E-steps, replaces `first` by an estimate of their limit
 * (SQUAREM; Varadhan and Roland 2008). The statistics are extrapolated, not the parameters, so the
 * M-step still enforces the family's constraints. Returns false if the step would be too short to
 * justify a pass. */
bool smx_extrapolate(smx_acceleration *acceleration, smx_statistics *first,
                     const smx_statistics *second, const smx_statistics *third,
                     const smx_model *model);

/* Records an extrapolation's gain in the objective. A `gain` ≤ 0 means that it was rejected. */
void smx_acceleration_record(smx_acceleration *acceleration, double gain);

#endif
