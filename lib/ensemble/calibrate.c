#include "ensemble/calibrate.h"

/* A few labels that are all right do not justify certainty. So, as in Platt scaling, each is
 * smoothed toward its closest rival by Laplace's rule, unless the model is trusted. */
static smx_calibration score_temperature(const smx_folds *folds, smx_calibration calibration,
                                         double log_total)
{
    double *inverse_temperatures = calibration.inverse_temperatures;
    smx_scale(inverse_temperatures, inverse_temperatures,
              exp(log_total) / smx_sum(inverse_temperatures, calibration.member_count),
              calibration.member_count);
    smx_compute_fold_probabilities(folds, folds->cases.count, calibration.members,
                                   inverse_temperatures, calibration.member_count);
    const double smoothing = calibration.is_trusted ? 0 : 1 / (folds->effective_size + 2);
    const double expected = smx_get_default_inverse_temperature(folds->dataset->rows.feature_count);
    const double z = calibration.is_trusted
                         ? log_total / SMX_TUNABLES.trusted_temperature_deviation
                         : (log_total - log(expected)) / SMX_TUNABLES.temperature_deviation;
    calibration.loss = z * z / 2;
    calibration.error = 0;
    for (size_t i = 0; i < folds->cases.count; i++) {
        const double weight = folds->cases.weights[i], truth = smx_get_true_probability(folds, i);
        const double rival = smx_get_rival_probability(folds, i);
        calibration.loss -= weight * ((1 - smoothing) * log(truth) + smoothing * log(rival));
        calibration.error += rival > truth ? weight / folds->effective_size : 0;
    }
    return calibration;
}

void smx_score_calibration(const smx_folds *folds, smx_calibration *calibration)
{
    const double total = smx_sum(calibration->inverse_temperatures, calibration->member_count);
    *calibration = score_temperature(folds, *calibration, log(total));
}

/* Golden-section search on the log of the total, from 10⁻⁴ to 7, to within about 1%. GSL's
 * minimiser allocates, and so could abort. */
void smx_calibrate(const smx_folds *folds, smx_calibration *calibration)
{
    const double section = (3 - sqrt(5)) / 2;
    double near = -9, far = 2, best = near + section * (far - near);
    *calibration = score_temperature(folds, *calibration, best);
    while (fabs(far - near) > 0.015) {
        const double next = best + section * (far - best);
        const smx_calibration candidate = score_temperature(folds, *calibration, next);
        if (candidate.loss < calibration->loss) {
            *calibration = candidate;
            near = best;
            best = next;
        } else {
            far = near;
            near = next;
        }
    }
}

smx_calibration smx_calibrate_single(const smx_folds *folds, const smx_out_of_fold *member,
                                     bool is_trusted)
{
    smx_calibration calibration = {.member_count = 1,
                                   .members = {member},
                                   .inverse_temperatures = {1},
                                   .is_trusted = is_trusted};
    smx_calibrate(folds, &calibration);
    return calibration;
}
