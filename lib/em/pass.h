/* One fused pass over the rows: densities, responsibilities and statistics, a tile at a time.
 *
 * The rows are split into chunks that do not depend on the number of threads, and the chunks' sums
 * are added in order, so any number of threads gives the same bits. */
#ifndef SMX_EM_PASS_H
#define SMX_EM_PASS_H

#include "em/estep.h"
#include "em/single.h"
#include "em/statistics.h"

/* Sums over the rows of all ranks. */
typedef struct smx_pass_sums {
    double log_density;
    double log_confidence;
    double log_mask;
    double row_count;
    double failure_count;
    double stop_count; /* ranks that requested cancellation */
} smx_pass_sums;

typedef struct smx_pass smx_pass;

/* Returns NULL if allocation fails. `rows` and `density` must outlive the pass. With `single`, a
 * run may request single precision. */
smx_pass *smx_pass_create(smx_pool *pool, const smx_rows *rows, const smx_density *density,
                          size_t threads, bool single);

typedef struct smx_pass_request {
    smx_row_filter filter;
    double unlabelled_weight;
    bool needs_only_mean_covariance; /* the M-step only averages the covariances */
    bool single;                     /* use single precision if it is accurate */
    bool stop;                       /* cancellation request, broadcast to all ranks */
} smx_pass_request;

/* `density` must match `model`. If `moments` is NULL, only `sums` is computed. Collective, with one
 * all-reduce. */
smx_status smx_pass_run(smx_pass *pass, const smx_pass_request *request, const smx_model *model,
                        smx_statistics *moments, smx_pass_sums *sums, smx_error *error);

/* Whether the last run was in single precision. */
bool smx_pass_was_single(const smx_pass *pass);

#endif
