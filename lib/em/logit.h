/* The part of EM for class priors π_k(z) ∝ w_k exp(β_k · z).
 *
 * The covariates z are the rows' last category, whose "level probabilities" are exp(β_k). The
 * E-step then adds β_k · z to each score, and accumulates Σ γ z, which is the sufficient statistic
 * of β_k. Only the normaliser of π and the M-step are left to do here, on the distinct values of z.
 */
#ifndef SMX_EM_LOGIT_H
#define SMX_EM_LOGIT_H

#include "em/statistics.h"

typedef struct smx_logit_step {
    const smx_batch *patterns; /* NULL if the rows have no covariates */
    size_t class_count;
    size_t width; /* the intercept and the terms */
    double *coefficients;
    double *trial;
    double *sums;
    double *gradient;
    double *hessian;
    double *scratch;
} smx_logit_step;

/* Returns exp(β_k) for `term_count` covariates. */
static inline double *smx_get_odds_ratios(const smx_model *model, size_t k, size_t term_count)
{
    return smx_get_level_probabilities(model, k + 1) - term_count;
}

/* `patterns` is smx_rows.covariates. */
void smx_logit_step_create(smx_pool *pool, const smx_batch *patterns, size_t class_count,
                           smx_logit_step *step);

/* Returns Σ weight × ln Σ_k w_k exp(β_k · z), which the E-step's log-likelihood must lose. */
double smx_compute_log_normaliser(const smx_logit_step *step, const smx_model *model);

/* Sets the weights and the β of `next`, by Newton's method from those of `previous`. */
void smx_update_logit(const smx_logit_step *step, const smx_statistics *moments,
                      const smx_model *previous, smx_model *next);

#endif
