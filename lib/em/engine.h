/* The EM loop. It is the same for supervised, semi-supervised and unsupervised fits, which differ
 * only in the rows' labels. */
#ifndef SMX_EM_ENGINE_H
#define SMX_EM_ENGINE_H

#include "em/acceleration.h"
#include "em/logit.h"
#include "em/mstep.h"
#include "em/pass.h"

#include <semimix/fit.h>

/* The objective and the settings of its maximisation. */
typedef struct smx_em_config {
    smx_family family;
    double unlabelled_weight;
    smx_shrinkage shrinkage;     /* no prior if `shrinkage.units` is NULL */
    const double *rounding;      /* NULL, or the variance that rounding adds to each feature */
    const double *robust_scales; /* per feature, for reinitialising an empty component */
    bool solves_mstep_exactly;   /* iterates each M-step to convergence */
    unsigned fixed;              /* a set of smx_fixed_part */
    bool accelerate;
    bool single; /* uses single precision while it is accurate */
    size_t thread_count;
    /* NULL, or the statistics of earlier rows, which count as fixed rows. They must include the
     * effect of their prior, and outlive the engine. */
    const smx_statistics *past_moments;
    size_t step_count; /* unless 0, the run counts as converged after exactly this many steps */
} smx_em_config;

typedef struct smx_engine {
    smx_model *model;
    smx_statistics *moments; /* from the E-step at `model` */
    smx_step step;
    smx_acceleration acceleration;
    size_t estep_count;
    double log_confidence;
    bool closed_form;    /* every row is fixed, so one step converges */
    bool stop_requested; /* set by the caller; the next pass broadcasts it */
    bool stop_agreed;

    smx_pool pool;
    const smx_rows *rows;
    smx_em_config config;
    smx_density density;
    smx_pass *pass;
    smx_prior prior;
    smx_mstep mstep;
    smx_logit_step logit;
    smx_statistics *fixed_moments; /* statistics of the fixed rows, or NULL if there are none */
    double log_mask;
    bool single; /* `moments` came from a single-precision pass */
    size_t reinitialisation_count;
    smx_model *trial;
    smx_statistics *history[2]; /* the previous two E-steps, for extrapolation */
    size_t history_length;
    double *scratch;
} smx_engine;

/* Runs the first E-step from `initial_model`, of any family, and sets the prior's targets from its
 * statistics. `rows` must outlive the engine. */
smx_status smx_engine_start(const smx_rows *rows, const smx_model *initial_model,
                            const smx_em_config *config, smx_engine **engine, smx_error *error);

/* Restarts under `config` from `initial_model` or, if that is NULL, from the current model. Fixed
 * rows are not read again. The family may change only between tied and full, and `config` may not
 * add a prior, acceleration or single precision. */
smx_status smx_engine_restart(smx_engine *engine, const smx_model *initial_model,
                              const smx_em_config *config, smx_error *error);

/* Changes the configuration, within the limits of smx_engine_restart, and updates the prior. */
void smx_engine_reconfigure(smx_engine *engine, const smx_em_config *config);

/* Recomputes the prior's targets from `moments`. The objective is monotonic only between such
 * calls. */
void smx_engine_update_prior(smx_engine *engine);

/* Runs an M-step and an E-step. With `accelerate`, an extrapolation precedes every second call. */
smx_status smx_engine_step(smx_engine *engine, smx_error *error);

/* Runs only an M-step. `moments` is unchanged, so the call may be repeated under another
 * configuration, but smx_engine_step then requires a restart. */
smx_status smx_engine_maximise(smx_engine *engine, smx_error *error);

/* Whether the estimated remaining gain per unit of row weight is below `tolerance`. */
bool smx_engine_converged(const smx_engine *engine, double tolerance);

/* Returns 1 − Σ −w γ ln γ / (Σ w × ln K) at the current model. It is NaN for one component, and for
 * rows with missing Gaussian cells, whose statistics do not determine it. */
double smx_engine_compute_relative_entropy(const smx_engine *engine);

void smx_engine_free(smx_engine *engine);

/* Computes the log-likelihood of `model` on `rows`, without accumulating statistics. */
smx_status smx_compute_log_likelihood(const smx_rows *rows, const smx_model *model,
                                      double unlabelled_weight, size_t threads, double *likelihood,
                                      smx_error *error);

#endif
