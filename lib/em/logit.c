#include "em/logit.h"

#include "base/inverse.h"
#include "model/logit.h"

#include <string.h>

/* Each M-step starts near its maximum, where Newton's method converges quadratically. */
constexpr size_t MAX_NEWTON_STEPS = 4;
constexpr size_t MAX_HALVINGS = 20;
constexpr double MIN_GAIN = 1e-10;
/* Keeps exp(β) finite if a standardised covariate separates the classes. */
constexpr double MAX_COEFFICIENT = 100;

void smx_logit_step_create(smx_pool *pool, const smx_batch *patterns, size_t class_count,
                           smx_logit_step *step)
{
    if (!patterns)
        return;
    const size_t size = smx_multiply_sizes(class_count, patterns->stride);
    *step = (smx_logit_step){.patterns = patterns,
                             .class_count = class_count,
                             .width = patterns->stride,
                             .coefficients = SMX_ALLOCATE(pool, double, size),
                             .trial = SMX_ALLOCATE(pool, double, size),
                             .sums = SMX_ALLOCATE(pool, double, size),
                             .gradient = SMX_ALLOCATE(pool, double, size),
                             .hessian = SMX_ALLOCATE(pool, double, smx_multiply_sizes(size, size)),
                             .scratch = SMX_ALLOCATE(pool, double, size)};
}

static void read_coefficients(const smx_logit_step *step, const smx_model *model)
{
    const size_t width = step->width;
    for (size_t k = 0; k < step->class_count; k++) {
        step->coefficients[k * width] = log(model->weights[k]);
        for (size_t t = 1; t < width; t++)
            step->coefficients[k * width + t] =
                log(smx_get_odds_ratios(model, k, width - 1)[t - 1]);
    }
}

/* Subtracts a pattern's terms from the gradient, and adds them to the negated Hessian. The first
 * class is the reference, so its rows stay 0. */
static void add_derivatives(const smx_logit_step *step, const double *z, double weight)
{
    const size_t width = step->width, size = step->class_count * width;
    double *priors = step->scratch;
    for (size_t k = 1; k < step->class_count; k++)
        priors[k] = exp(priors[k]);
    for (size_t k = 1; k < step->class_count; k++) {
        smx_add_scaled(step->gradient + k * width, z, -weight * priors[k], width);
        for (size_t l = 1; l < step->class_count; l++)
            for (size_t t = 0; t < width; t++)
                smx_add_scaled(step->hessian + (k * width + t) * size + l * width, z,
                               weight * priors[k] * ((k == l) - priors[l]) * z[t], width);
    }
}

static double sum_normalisers(const smx_logit_step *step, const double *coefficients,
                              bool needs_derivatives)
{
    const smx_batch *patterns = step->patterns;
    double sum = 0;
    for (size_t i = 0; i < patterns->count; i++) {
        const double *z = patterns->x + i * step->width;
        for (size_t k = 0; k < step->class_count; k++)
            step->scratch[k] = smx_dot(coefficients + k * step->width, z, step->width);
        sum += smx_get_weight(patterns, i) * smx_normalise_logits(step->scratch, step->class_count);
        if (needs_derivatives)
            add_derivatives(step, z, smx_get_weight(patterns, i));
    }
    return sum;
}

double smx_compute_log_normaliser(const smx_logit_step *step, const smx_model *model)
{
    read_coefficients(step, model);
    return sum_normalisers(step, step->coefficients, false);
}

/* Takes Newton's step, halved until it raises Q. Returns whether another one may be worthwhile. */
static bool take_newton_step(const smx_logit_step *step)
{
    const size_t size = step->class_count * step->width;
    memcpy(step->gradient, step->sums, size * sizeof(double));
    memset(step->hessian, 0, size * size * sizeof(double));
    const double before = smx_dot(step->coefficients, step->sums, size) -
                          sum_normalisers(step, step->coefficients, true);
    smx_invert_matrix(step->hessian, size, step->scratch);
    for (size_t halving = 0; halving < MAX_HALVINGS; halving++) {
        double expected_gain = 0;
        for (size_t a = 0; a < size; a++) {
            const double change =
                ldexp(smx_dot(step->hessian + a * size, step->gradient, size), -(int)halving);
            step->trial[a] =
                fmin(fmax(step->coefficients[a] + change, -MAX_COEFFICIENT), MAX_COEFFICIENT);
            expected_gain += change * step->gradient[a] / 2;
        }
        if (!(expected_gain > MIN_GAIN))
            break;
        if (smx_dot(step->trial, step->sums, size) - sum_normalisers(step, step->trial, false) >
            before) {
            memcpy(step->coefficients, step->trial, size * sizeof(double));
            return expected_gain > sqrt(MIN_GAIN);
        }
    }
    return false;
}

void smx_update_logit(const smx_logit_step *step, const smx_statistics *moments,
                      const smx_model *previous, smx_model *next)
{
    const size_t width = step->width, count = step->class_count, term_count = width - 1;
    read_coefficients(step, previous);
    for (size_t k = 0; k < count; k++) {
        const double *means =
            moments->multinomials.shares + (k + 1) * moments->multinomials.levels - term_count;
        step->sums[k * width] = moments->counts[k];
        smx_scale(step->sums + k * width + 1, means, moments->counts[k], term_count);
    }
    for (size_t i = 0; i < MAX_NEWTON_STEPS && take_newton_step(step);)
        i++;
    for (size_t k = 0; k < count; k++) {
        next->weights[k] = step->coefficients[k * width];
        for (size_t t = 0; t < term_count; t++)
            smx_get_odds_ratios(next, k, term_count)[t] =
                exp(step->coefficients[k * width + t + 1]);
    }
    smx_normalise_logits(next->weights, count);
    for (size_t k = 0; k < count; k++)
        next->weights[k] = exp(next->weights[k]);
}
