/* The bootstrap likelihood-ratio test of K against K − 1 components (McLachlan 1987). */
#ifndef SMX_INFER_LRT_H
#define SMX_INFER_LRT_H

#include "infer/restarts.h"

/* Fails unless the dataset's sample is of independent rows, with weights that are counts. */
smx_status smx_check_lrt_rows(const smx_dataset *dataset, smx_error *error);

/* Tests the fit that `request` describes against `request->smaller`, with `options.lrt_replicates`
 * simulated tables. `*p_value` is NaN if the rows or all replicates have only degenerate fits. */
smx_status smx_run_lrt(const smx_context *context, const smx_dataset *dataset,
                       const smx_restart_request *request, double *p_value, smx_error *error);

#endif
