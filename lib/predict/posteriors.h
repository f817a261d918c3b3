/* Copies a tile's class-major probabilities to the caller's row-major output arrays. */
#ifndef SMX_PREDICT_POSTERIORS_H
#define SMX_PREDICT_POSTERIORS_H

#include "em/estep.h"

#include <semimix/predict.h>

/* Writes the predictions for the current tile of `estep`, whose batch starts at `first_row`. */
void smx_write_tile_classes(const smx_predictions *out, const smx_estep *estep, size_t first_row);

/* Writes the predictions for `count` rows from `first_row`. `posteriors` is class-major, with a
 * stride of SMX_TILE_ROWS. */
void smx_write_classes(const smx_predictions *out, const double *posteriors, size_t class_count,
                       size_t first_row, size_t count);

#endif
