#include "em/acceleration.h"

#include <float.h>
#include <math.h>

constexpr double MIN_STEP_LENGTH = 1.5;
constexpr double STEP_GROWTH = 4.0;

smx_acceleration smx_acceleration_start(void)
{
    return (smx_acceleration){
        .remaining_gain = INFINITY, .last_gain = NAN, .max_step_length = STEP_GROWTH};
}

/* Sums the latest gains. The first half of a short run is excluded, because fast-converging
 * directions dominate it. */
static double sum_recent_gains(const smx_acceleration *acceleration)
{
    double sum = 0;
    for (size_t lag = 1; lag <= smx_min(acceleration->step_count / 2, SMX_RECENT_STEPS); lag++)
        sum += acceleration->recent_gains[(acceleration->step_count - lag) % SMX_RECENT_STEPS];
    return sum;
}

/* Near a maximum, gains decay geometrically and sum to gain / (1 − rate) (Aitken). After an
 * extrapolation, fast directions mask slow ones, so the estimate is at least the extrapolation's
 * gain and, if convergence is slow, the sum of the recent gains. */
void smx_acceleration_step(smx_acceleration *acceleration, double before, double after)
{
    const double gain = after - before, rate = gain / acceleration->last_gain;
    if (gain <= 16 * DBL_EPSILON * fabs(after))
        acceleration->remaining_gain = 0;
    else if (rate >= 0 && rate < 1)
        acceleration->remaining_gain =
            fmax(gain * fmax(1 / (1 - rate), acceleration->time_constant),
                 acceleration->extrapolated_gain);
    else
        acceleration->remaining_gain = INFINITY;
    acceleration->recent_gains[acceleration->step_count++ % SMX_RECENT_STEPS] = gain;
    if (acceleration->remaining_gain > 0 && acceleration->time_constant > MIN_STEP_LENGTH)
        acceleration->remaining_gain =
            fmax(acceleration->remaining_gain, sum_recent_gains(acceleration));
    acceleration->last_gain = gain;
}

typedef struct squared_norms {
    double step;
    double curvature;
} squared_norms;

static void add_squared_norms(squared_norms *sums, double first, double second, double third,
                              double metric)
{
    const double step = second - first, curvature = third - second - step;
    sums->step += metric * step * step;
    sums->curvature += metric * curvature * curvature;
}

/* Returns |step| / |curvature| in the Fisher metric of the counts, means and variances, which is
 * dimensionless. */
static double compute_step_length(const smx_statistics *a, const smx_statistics *b,
                                  const smx_statistics *c, const smx_model *model)
{
    const size_t d = a->features, size = a->storage.size, step = a->storage.step;
    const size_t levels = a->multinomials.levels;
    squared_norms sums = {};
    for (size_t k = 0; k < a->components; k++) {
        const double count = c->counts[k];
        add_squared_norms(&sums, a->counts[k], b->counts[k], count, 1 / count);
        for (size_t j = 0; j < d; j++) {
            const size_t m = k * d + j, v = k * size + j * step;
            const double precision = 1 / model->covariances[v];
            add_squared_norms(&sums, a->means[m], b->means[m], c->means[m], count * precision);
            add_squared_norms(&sums, a->covariances[v] * precision, b->covariances[v] * precision,
                              c->covariances[v] * precision, count / 2);
        }
        for (size_t l = k * levels; l < (k + 1) * levels; l++)
            add_squared_norms(&sums, a->multinomials.shares[l], b->multinomials.shares[l],
                              c->multinomials.shares[l], count / model->multinomials.shares[l]);
    }
    return sqrt(sums.step / sums.curvature);
}

static double extrapolate_value(double first, double second, double third, double length)
{
    const double step = second - first;
    return first + length * (2 * step + length * (third - second - step));
}

static void extrapolate_array(double *first, const double *second, const double *third,
                              size_t count, double length)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        first[i] = extrapolate_value(first[i], second[i], third[i], length);
}

static bool preserves_counts(const smx_statistics *a, const smx_statistics *b,
                             const smx_statistics *c, double length)
{
    for (size_t k = 0; k < a->components; k++)
        if (extrapolate_value(a->counts[k], b->counts[k], c->counts[k], length) < c->counts[k] / 4)
            return false;
    return extrapolate_value(a->noise_count, b->noise_count, c->noise_count, length) >= 0;
}

bool smx_extrapolate(smx_acceleration *acceleration, smx_statistics *first,
                     const smx_statistics *second, const smx_statistics *third,
                     const smx_model *model)
{
    const double optimal_length = compute_step_length(first, second, third, model);
    acceleration->extrapolated_gain = 0;
    if (!isfinite(optimal_length))
        return false;
    acceleration->time_constant = fmax(optimal_length, 0.8 * acceleration->time_constant);
    double length = fmin(optimal_length, acceleration->max_step_length);
    while (length >= MIN_STEP_LENGTH && !preserves_counts(first, second, third, length))
        length /= 2;
    if (length < MIN_STEP_LENGTH)
        return false;
    acceleration->max_step_length = fmax(acceleration->max_step_length, length * STEP_GROWTH);
    acceleration->last_step_length = length;

    const size_t count = first->components;
    extrapolate_array(first->counts, second->counts, third->counts, count, length);
    extrapolate_array(&first->noise_count, &second->noise_count, &third->noise_count, 1, length);
    extrapolate_array(first->means, second->means, third->means, count * first->features, length);
    extrapolate_array(first->covariances, second->covariances, third->covariances,
                      count * first->storage.size, length);
    extrapolate_array(first->multinomials.shares, second->multinomials.shares,
                      third->multinomials.shares, count * first->multinomials.levels, length);
    return true;
}

void smx_acceleration_record(smx_acceleration *acceleration, double gain)
{
    if (gain > 0) {
        acceleration->extrapolated_gain = gain;
        acceleration->recent_gains[acceleration->step_count++ % SMX_RECENT_STEPS] = gain;
        acceleration->last_gain = NAN;
    } else {
        acceleration->max_step_length = fmax(acceleration->last_step_length / 2, 2);
    }
}
