/* The variance of a weighted sum of the rows' scores, and what else Wald inference needs. */
#ifndef SMX_INFER_SANDWICH_H
#define SMX_INFER_SANDWICH_H

#include "data/rows.h"

#include <semimix/inference.h>

typedef struct smx_sandwich {
    size_t width;
    bool has_count_weights; /* a weight stands for that many independent rows */
    size_t group_count;     /* 0 if the rows are independent */
    size_t *group_indices;  /* per row */
    double *group_sums;     /* width × group_count */
    double *variance;       /* width × width, once smx_sandwich_finish has run */
    double *scratch;
} smx_sandwich;

/* Prepares for `width` scores per row, in batches of up to `max_rows`. Weights are counts if they
 * are integers that sum to the model's effective sample size. */
smx_status smx_sandwich_create(smx_pool *pool, const smx_model *model, const smx_rows *rows,
                               size_t width, size_t max_rows, smx_sandwich *sandwich,
                               smx_error *error);

/* Adds the rows from index `first`. `scores` is width × batch->count. */
void smx_sandwich_add(const smx_sandwich *sandwich, const smx_batch *batch, size_t first,
                      const double *scores);

void smx_sandwich_finish(const smx_sandwich *sandwich);

/* Adds S diag(weights) Sᵀ to `sums`, for `scores` S of width × count. NULL weights are all 1.
 * `scratch` holds `count` values. */
void smx_add_outer_products(const double *scores, const double *weights, size_t width, size_t count,
                            double *scratch, double *sums);

/* Sets the standard error and the normal interval of `parameter`, clipped to [lower, upper]. */
void smx_set_variance(smx_parameter *parameter, double variance, double lower, double upper);

#endif
