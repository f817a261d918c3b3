/* Excludes constant columns, duplicate columns and outlier cells from a fit. */
#ifndef SMX_DATA_SCREEN_H
#define SMX_DATA_SCREEN_H

#include "data/outlier_cells.h"

#include <semimix/fit.h>

typedef struct smx_screen {
    smx_column_use *uses;    /* for each column */
    size_t *feature_indices; /* for each used or duplicate column */
    smx_input_range *ranges; /* for each column */
    double *minima;          /* for each feature, excluding outlier cells */
    double *maxima;
    size_t outlier_cell_count;
} smx_screen;

/* Restricts `rows` to the columns and cells to fit; if `plain`, nothing is excluded. The last
 * `indicators` columns are always kept, and so is every cell unless `screens_cells`. */
smx_status smx_screen_rows(smx_pool *pool, const smx_data_profile *profile, bool plain,
                           bool screens_cells, size_t indicators, smx_rows *rows,
                           smx_screen *screen, smx_error *error);

#endif
