/* Encodes rows a tile at a time. A row's coordinates do not depend on the other rows in its
 * tile. */
#ifndef SMX_ENCODE_ENCODER_H
#define SMX_ENCODE_ENCODER_H

#include "encode/encoding.h"

constexpr size_t SMX_ENCODER_ROWS = 48;

/* Per-thread workspace. */
typedef struct smx_encoder {
    const smx_encoding *encoding;
    const smx_kernels *kernels;
    double *values; /* one input's cells */
    double *log_slopes;

    /* Allocated only with a projection. After encoding up to SMX_ENCODER_ROWS rows, `columns` holds
     * them with a padded stride, the projected columns standardised and their missing cells
     * imputed. */
    double *columns;
    bool *is_unobserved; /* per row: every projected cell was missing */
    double *components;
    double *inverse_scales;
    double *log_scales;
    uint32_t *missing_columns;
    double *scratch;
} smx_encoder;

void smx_encoder_create(smx_pool *pool, const smx_encoding *encoding, smx_encoder *encoder);

/* Writes `row_count` encoded rows to `z`. Unless NULL, `log_factors` receives the term to add to
 * each row's mixture log density: the log Jacobian, the log density of the projection's residual,
 * and the log fraction of a pooled level. */
void smx_encoder_run(const smx_encoder *encoder, const double *x, size_t x_stride, size_t row_count,
                     double *z, size_t z_stride, double *log_factors);

/* Reports that row `row_index` has no finite density, naming its cell of largest magnitude. */
smx_status smx_report_extreme_cell(const double *row, size_t column_count, size_t row_index,
                                   smx_error *error);

#endif
