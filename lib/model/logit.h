/* Class priors that are a multinomial logit of covariates. */
#ifndef SMX_MODEL_LOGIT_H
#define SMX_MODEL_LOGIT_H

#include "data/rows.h"

#include <math.h>
#include <semimix/model.h>

/* The value of term `index` in a row of inputs; NaN if its cell is missing. */
static inline double smx_get_term(const smx_logit *logit, size_t index, const double *row)
{
    const smx_logit_term term = logit->terms[index];
    const double cell = row[term.input];
    return term.level == SMX_NO_LEVEL || isnan(cell) ? cell : cell == (double)term.level;
}

bool smx_has_all_covariates(const smx_logit *logit, const double *row);

/* Subtracts ln Σ exp from `logits`, and returns it. */
double smx_normalise_logits(double *logits, size_t count);

/* Writes each class's ln π for a row that has all covariates. */
void smx_compute_log_priors(const smx_logit *logit, size_t class_count, const double *row,
                            double *log_priors);

/* Writes ln(π / weight) for each row and class, or 0 for a row that lacks a covariate. */
void smx_compute_log_prior_ratios(const smx_logit *logit, const double *weights, size_t class_count,
                                  const smx_batch *rows, double *ratios);

/* Copies the arrays of a logit over `class_count` classes. Leaves any failure in the pool. */
smx_logit smx_logit_clone(smx_pool *pool, const smx_logit *logit, size_t class_count);

/* Copies `logit` into a heap-allocated `model`. */
smx_status smx_model_set_logit(smx_model *model, const smx_logit *logit, smx_error *error);

/* The part of smx_model_check that concerns `model->logit`. */
smx_status smx_check_logit(const smx_model *model, smx_error *error);

#endif
