/* Learning-curve experiments: several methods are fitted with the same labels on the same
 * train/test splits. */
#ifndef SEMIMIX_EXPERIMENT_H
#define SEMIMIX_EXPERIMENT_H

#include <semimix/fit.h>

SMX_BEGIN_DECLS

typedef enum smx_method {
    SMX_METHOD_SUPERVISED, /* fitted to the labelled rows alone */
    SMX_METHOD_TEXTBOOK,   /* plain EM on all rows */
    SMX_METHOD_SEMI,       /* the default fit on all rows */
    SMX_METHOD_CLUSTER,    /* one cluster per class, mapped to classes by the labels */
    SMX_METHOD_CEILING,    /* upper baseline: supervised with all labels */
    SMX_METHOD_COUNT
} smx_method;

/* "supervised", "textbook", "semi", "cluster" or "ceiling". */
const char *smx_method_name(smx_method method);

/* A method's bit in `smx_design.methods`. */
#define SMX_METHOD(method) (1U << (method))

/* A row's role in one split. Test rows are scored or, if there are none, unlabelled rows. */
typedef enum smx_split_role {
    SMX_SPLIT_UNUSED,
    SMX_SPLIT_LABELLED,
    SMX_SPLIT_UNLABELLED,
    SMX_SPLIT_TEST
} smx_split_role;

/* Runs before each trial, on the caller's thread. Returning false cancels the experiment. */
typedef bool smx_trial_callback(size_t repeat, smx_method method, void *context);

/* Initialise with smx_default_design(), then override fields. */
typedef struct smx_design {
    const double *budgets; /* labelled rows per class */
    size_t budget_count;
    bool percentages; /* `budgets` are percentages of each class's rows */
    size_t repeats;
    double test_share; /* test fraction of each class; 0 scores the unlabelled rows */

    smx_trial_callback *progress;
    void *progress_context;

    unsigned methods; /* 0 means all */
    bool at_random;   /* unstratified: a budget is for the whole table */
    size_t test_rows; /* the data ends with a test table of this many rows; replaces `test_share` */

    /* If not NULL, the splits to use: an smx_split_role for each budget, repeat and row, with the
     * row varying fastest. The budgets are then only names. */
    const uint8_t *splits;
} smx_design;

/* 2, 5 and 20 labels for each class, on 10 splits that hold out 30%. */
smx_design smx_default_design(void);

/* One method on one split. */
typedef struct smx_trial_result {
    size_t budget; /* index into `smx_design.budgets` */
    size_t repeat;
    smx_method method;
    double error, log_loss, brier; /* NaN if the trial failed */
    const char *failure;           /* its error message, or NULL */
    double seconds;                /* duration of the fit */
} smx_trial_result;

/* A sample mean, with the half-width of its 95% Student's t interval. Either is NaN if there are
 * too few values. */
typedef struct smx_estimate {
    size_t count;
    double mean;
    double margin;
} smx_estimate;

/* Summarises `count` values at intervals of `stride`, skipping NaN. */
smx_estimate smx_estimate_mean(const double *values, size_t stride, size_t count);

/* One method on one budget, over the repeats in which it did not fail. */
typedef struct smx_method_result {
    size_t budget;
    smx_method method;
    smx_estimate error;
    smx_estimate change; /* paired difference from the supervised method's error */
    size_t lost;         /* splits on which that difference is positive */
} smx_method_result;

typedef struct smx_experiment {
    smx_trial_result *trials; /* by budget, then repeat, then method */
    size_t trial_count;
    smx_method_result *methods; /* by budget, then method */
    size_t method_count;
    const uint8_t *splits; /* laid out like `smx_design.splits` */
} smx_experiment;

/* Runs an experiment on rows that are in memory and have two or more classes. `options` apply to
 * every fit, and their seed to the splits too. `design` and `options` may be NULL. A method's
 * failure is a result, not an error. */
smx_status smx_run_experiment(const smx_data *data, const smx_design *design,
                              const smx_options *options, smx_experiment **experiment,
                              smx_error *error);

/* Frees an experiment, or does nothing given NULL. */
void smx_experiment_free(smx_experiment *experiment);

SMX_END_DECLS

#endif
