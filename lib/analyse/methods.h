/* Running one of an experiment's methods on one split. */
#ifndef SMX_ANALYSE_METHODS_H
#define SMX_ANALYSE_METHODS_H

#include "base/memory.h"

#include <semimix/experiment.h>

/* A method's most recent model, or its error. */
typedef struct smx_method_fit {
    const uint8_t *roles; /* the split that the model was fitted on */
    smx_model *model;
    size_t *classes; /* the data's class for each of the model's */
    smx_error error;
    double seconds;
} smx_method_fit;

/* Scratch arrays, and cached fits that a later label budget may reuse. */
typedef struct smx_method_runner {
    const smx_data *data;
    const smx_options *options;
    double *x, *weights; /* the training rows */
    int *labels;
    int *class_indices; /* each data class's index in the current fit */
    const char **names;
    double *posteriors, *votes,
        *class_posteriors; /* rows × classes, classes × classes, rows × classes */
    smx_method_fit fits[SMX_METHOD_COUNT];
} smx_method_runner;

void smx_method_runner_create(smx_pool *pool, const smx_data *data, const smx_options *options,
                              smx_method_runner *runner);

/* Frees the models. */
void smx_method_runner_clear(smx_method_runner *runner);

/* Sets the scores and the time of `result->method`. Returns NULL, or an error message. */
const char *smx_run_method(smx_method_runner *runner, const uint8_t *roles,
                           smx_trial_result *result);

#endif
