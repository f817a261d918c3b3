/* What every stage shares besides the dataset, and the one function with which it runs EM. */
#ifndef SMX_PIPELINE_CONTEXT_H
#define SMX_PIPELINE_CONTEXT_H

#include "em/engine.h"
#include "pipeline/dataset.h"

#include <stdatomic.h>

/* Counts work and tasks, and carries the caller's request to cancel. */
typedef struct smx_monitor {
    smx_progress_callback *callback;
    void *callback_context;
    atomic_uint_fast64_t work; /* an integer, so that the order of addition does not matter */
    size_t planned_count;
    atomic_size_t completed_count;
    atomic_bool is_cancelled;
} smx_monitor;

typedef struct smx_context {
    const smx_config *config;
    smx_pool *pool; /* for what must outlive a stage */
    smx_monitor *monitor;
} smx_context;

static inline void smx_charge_work(const smx_context *context, double work)
{
    context->monitor->work += (uint_fast64_t)work;
}

static inline double smx_get_spent_work(const smx_context *context)
{
    return (double)context->monitor->work;
}

/* Counts one task as completed. Thread 0 also reports that to the caller, who may cancel. */
void smx_report_progress(const smx_context *context, size_t thread);

static inline smx_status smx_poll_cancellation(const smx_context *context, smx_error *error)
{
    return context->monitor->is_cancelled ? SMX_FAIL(error, SMX_CANCELLED, "the fit was cancelled")
                                          : SMX_OK;
}

/* A degenerate fit is a result of model selection, not a failure of it. */
static inline smx_status smx_ignore_degeneracy(smx_status status)
{
    return status == SMX_DEGENERATE ? SMX_OK : status;
}

typedef struct smx_em_run {
    const smx_rows *rows;
    const smx_model *initial;    /* NULL keeps the engine's model */
    const smx_em_config *config; /* NULL continues the engine's last run */
    size_t warm_up_steps;        /* precede `steps`; the prior's targets are then estimated again */
    size_t steps;
    double tolerance; /* 0 runs every step */
} smx_em_run;

/* Runs EM and charges its work. It creates `*engine` if that is NULL, and otherwise reuses it on
 * the same rows. The caller frees the engine, even after a failure. */
smx_status smx_run_em(const smx_context *context, const smx_dataset *dataset, const smx_em_run *run,
                      smx_engine **engine, smx_error *error);

#endif
