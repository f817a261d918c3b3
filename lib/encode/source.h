/* A table's encoded rows, cached or encoded on demand. */
#ifndef SMX_ENCODE_SOURCE_H
#define SMX_ENCODE_SOURCE_H

#include "data/rows.h"
#include "encode/encoding.h"

typedef struct smx_encoded_rows {
    const smx_rows *raw;
    const smx_encoding *encoding;

    smx_source source; /* encodes each batch when it is read */
    gsl_matrix matrix; /* the cached rows; `data` is NULL if there is no cache */

    /* The weighted sums, over all ranks, of the log factors of smx_encoder_run. */
    double labelled_log_factor;
    double unlabelled_log_factor;
} smx_encoded_rows;

/* Points `data` at the encoded rows, which are cached only if they are small, or much smaller than
 * `raw`. `encoded` must not move. Collective. */
smx_status smx_encode_rows(smx_pool *pool, const smx_rows *raw, const smx_encoding *encoding,
                           size_t thread_count, smx_encoded_rows *encoded, smx_data *data,
                           smx_error *error);

#endif
