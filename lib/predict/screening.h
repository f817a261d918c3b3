/* Applies a model's input ranges to rows, so that prediction treats cells as the fit did. */
#ifndef SMX_PREDICT_SCREENING_H
#define SMX_PREDICT_SCREENING_H

#include "data/outlier_cells.h"

typedef struct smx_cell_screen {
    size_t input_count;
    const smx_input_range *ranges; /* NULL if the model has none */
    double *minima;                /* contiguous copies, for a vectorised test */
    double *maxima;
} smx_cell_screen;

/* Copies `ranges`, which may be NULL. */
void smx_cell_screen_create(smx_pool *pool, const smx_input_range *ranges, size_t input_count,
                            smx_cell_screen *screen);

/* Whether any cell of `rows` is a missing-value code or an outlier. */
bool smx_has_screened_cells(const smx_cell_screen *screen, const smx_batch *rows);

/* Copies `rows` to the contiguous array `screened`, with NaN for codes and outliers. Each entry of
 * `log_penalties` receives the log density of its row's outliers, so that the row stays anomalous.
 */
void smx_screen_cells(const smx_cell_screen *screen, const smx_batch *rows, double *screened,
                      double *log_penalties);

#endif
