/* Fits the asinh transform that makes a column most nearly Gaussian within groups of rows. */
#ifndef SMX_ENCODE_SKEW_H
#define SMX_ENCODE_SKEW_H

#include "data/rows.h"
#include "encode/encoding.h"

typedef struct smx_skew_search smx_skew_search;

/* Allocates a workspace for up to `row_count` rows and `group_count` groups; NULL on failure. */
smx_skew_search *smx_skew_search_create(smx_pool *pool, size_t row_count, size_t group_count);

/* Sets `*input` to the maximum-likelihood transform of `column`, Jacobian included, with one
 * Gaussian per group. The sample's labels are the groups, and its unlabelled rows form one more.
 * Cells within `spacing` of each other are ties. Returns the log-likelihood gain per row. A
 * constant column stays untransformed. */
double smx_skew_choose(smx_skew_search *search, const smx_batch *sample, size_t column,
                       double spacing, smx_input *input);

#endif
