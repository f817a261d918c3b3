/* One initial model in one family, run for some steps and scored by an information criterion. */
#ifndef SMX_SELECT_CRITERION_TRIAL_H
#define SMX_SELECT_CRITERION_TRIAL_H

#include "pipeline/objectives.h"

/* A zeroed trial is empty. */
typedef struct smx_trial {
    smx_pool pool;
    const smx_model *initial; /* borrowed until the trial has run */
    smx_model *model;         /* NULL if there is no result */
    smx_candidate candidate;
    double score; /* the criterion, plus a large penalty if a component is nearly degenerate */
    bool has_converged;
    smx_status status;
    smx_error error;
} smx_trial;

static inline smx_trial smx_make_trial(const smx_model *initial, smx_family family)
{
    return (smx_trial){.initial = initial, .candidate.family = family, .score = INFINITY};
}

/* Runs `round_count` rounds of successive halving on `rows`. A degenerate trial has no model. */
smx_status smx_run_trials(const smx_context *context, const smx_dataset *dataset,
                          const smx_rows *rows, smx_trial *trials, size_t trial_count,
                          size_t round_count, smx_error *error);

bool smx_trial_is_better(const smx_trial *trial, const smx_trial *other);

/* Leaves the better of the two in `best`, and clears `challenger`. */
void smx_trial_keep_better(smx_trial *best, smx_trial *challenger);

void smx_trial_clear(smx_trial *trial);

/* A candidate that has no figures, for the reason `failure`. */
smx_candidate smx_make_candidate(const smx_dataset *dataset, smx_family family,
                                 size_t component_count, const char *failure);

/* The figures of the engine's model, in the units of the inputs. */
smx_candidate smx_score_candidate(const smx_config *config, const smx_dataset *dataset,
                                  const smx_engine *engine);

#endif
