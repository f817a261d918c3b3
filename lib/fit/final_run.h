/* The final EM run, on all rows and one step at a time. Every function is collective. */
#ifndef SMX_FIT_FINAL_RUN_H
#define SMX_FIT_FINAL_RUN_H

#include "pipeline/solution.h"

typedef struct smx_final_run {
    const smx_context *context;
    const smx_dataset *dataset;
    smx_engine *engine; /* the caller frees it */
    double tolerance;
    double last_gain;
    bool is_provisional; /* the model came from single precision, and must end in double */
} smx_final_run;

/* `is_resumed` says that the solution is a warm start, and so is already close to its optimum. */
smx_status smx_final_run_start(const smx_context *context, const smx_dataset *dataset,
                               const smx_solution *solution, bool is_resumed, smx_final_run *run,
                               smx_error *error);

smx_status smx_final_run_step(smx_final_run *run, smx_error *error);

/* `tolerance` may be SMX_CHOOSE_TOLERANCE. */
bool smx_final_run_has_converged(const smx_final_run *run, double tolerance);

/* The figures of the last step, in the units of the inputs. */
smx_step smx_final_run_get_step(const smx_final_run *run);

#endif
