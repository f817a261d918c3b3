/* Principal components of a sample. */
#ifndef SMX_ENCODE_PROJECTION_H
#define SMX_ENCODE_PROJECTION_H

#include "data/rows.h"
#include "encode/encoding.h"

/* Computes up to `component_count` principal components of the sample's first `column_count`
 * columns, limited by their rank. O(rows × columns × components). */
smx_status smx_projection_find(smx_pool *pool, const smx_batch *sample, size_t column_count,
                               size_t component_count, uint64_t seed, size_t thread_count,
                               smx_projection *projection, smx_error *error);

/* Keeps the components above the Marchenko-Pastur edge for `row_count` rows, and at least
 * `min_count`. The variance of the others is added to the residual. */
void smx_projection_drop_noise(smx_projection *projection, size_t row_count, size_t min_count);

/* New rows lie further from the axes than the `row_count` fitted rows do, so this multiplies the
 * residual by Akaike's final prediction error factor. */
void smx_projection_inflate_residual(smx_projection *projection, size_t row_count);

/* Appends an axis for each class whose mean lies significantly off the current subspace. */
smx_status smx_projection_add_classes(smx_pool *pool, const smx_batch *sample, size_t class_count,
                                      smx_projection *projection, smx_error *error);

/* Rotates the axes within their span so that their variances are nearly equal. Shrinking a
 * covariance toward its diagonal then acts as it would on the original columns. On principal axes
 * it would have no effect, and the lowest-variance axis would weigh as much as the highest. */
smx_status smx_projection_equalise_variances(smx_projection *projection, smx_error *error);

#endif
