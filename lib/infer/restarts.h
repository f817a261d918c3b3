/* EM from many random starts, for one family and one number of components. */
#ifndef SMX_INFER_RESTARTS_H
#define SMX_INFER_RESTARTS_H

#include "select/criterion/trial.h"

typedef struct smx_restart_request {
    const smx_rows *rows; /* in memory, and unlabelled */
    size_t component_count;
    const smx_model *pooled;  /* the fit with one component, which also gives the family */
    const smx_model *smaller; /* NULL, or a fit with one component fewer, to split */
    const smx_model *extra;   /* NULL, or one more start */
    size_t start_count;       /* including the splits, which are at most half */
    uint64_t seed;
    bool
        is_quick; /* drops most starts early and converges less far, as for a bootstrap replicate */
} smx_restart_request;

/* Sets `best` to the trial with the highest likelihood, whose `score` is −ln L in the units of
 * `rows`. It has no model if every start was degenerate. The caller clears it. */
smx_status smx_run_restarts(const smx_context *context, const smx_dataset *dataset,
                            const smx_restart_request *request, smx_trial *best, smx_error *error);

/* Returns `config`, with a weaker prior if the dataset has only categories. */
smx_em_config smx_weaken_level_prior(const smx_dataset *dataset, smx_em_config config);

/* Returns the estimated work of one start that is not quick. */
double smx_estimate_start_cost(const smx_dataset *dataset, const smx_rows *rows, smx_family family,
                               size_t component_count);

/* Copies `subset`'s rows with each set of duplicates as one weighted row. Items with few levels
 * have few distinct rows. */
smx_status smx_merge_patterns(smx_pool *pool, smx_subset subset, smx_rows *patterns,
                              smx_error *error);

#endif
