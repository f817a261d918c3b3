/* What one stage hands to the next. */
#ifndef SMX_PIPELINE_SOLUTION_H
#define SMX_PIPELINE_SOLUTION_H

#include "pipeline/objectives.h"

/* What is added to the result of the final EM run. */
typedef struct smx_ensemble_plan {
    const smx_model *average; /* NULL, or the parameter average of the other candidates */
    double average_weight;
    smx_classifier classifier; /* its first member is the final model, after any refinement */
    size_t refinement_steps;
    double refinement_power;
    const double *past_counts; /* NULL, or each component's weight of earlier rows in an update */
    const struct smx_scored_case *cases; /* out of fold, by ascending confidence */
    size_t case_count;
} smx_ensemble_plan;

/* What the report says of model selection. No stage reads it, except to add to it. */
typedef struct smx_selection_log {
    smx_candidate *candidates;
    size_t candidate_count;
    size_t *other_cluster_counts;
    size_t other_cluster_count;
    size_t averaged_count;
    double error_without_unlabelled;
    double error_with_unlabelled;
} smx_selection_log;

/* A value: all that it points to is in the context's pool, and is never changed. */
typedef struct smx_solution {
    /* The final EM run. */
    const smx_model *model;
    smx_em_config em;
    double tolerance;            /* 0, or a looser one than the default */
    const smx_rows *masked_rows; /* NULL, or all rows in memory, with the graph's labels */

    const char *const *class_names; /* NULL, or those of a warm start, with NULL for a new class */
    const double *class_priors;     /* NULL, unless they were estimated from unlabelled rows */
    bool has_novel_rows;            /* many unlabelled rows are far from every labelled class */
    bool is_grouped;                /* classes are groups of touching components */
    bool reached_limit;             /* more clusters still helped when the budget ran out */

    const struct smx_validation *validation; /* NULL unless labels were cross-validated */
    double error;                            /* cross-validated, */
    double error_sample_size;                /* on this many independent rows; 0 if none */
    double
        labelled_error; /* the same without `class_priors`, which may be wrong, to compare models */

    smx_ensemble_plan ensemble;
    smx_selection_log log;
} smx_solution;

/* A stage improves `solution` or leaves it alone. If cancelled, it leaves the best so far. */
typedef smx_status smx_stage(const smx_context *context, const smx_dataset *dataset,
                             smx_solution *solution, smx_error *error);

#endif
