/* Matrix inversion that reports a singular matrix, where GSL would call its error handler. */
#ifndef SMX_BASE_INVERSE_H
#define SMX_BASE_INVERSE_H

#include "base/arrays.h"

/* A pivot below this fraction of its original diagonal entry is rounding error. */
constexpr double SMX_MIN_PIVOT_FRACTION = 1e-9;

/* Inverts `matrix` in place by Gauss-Jordan elimination, and returns its rank. There is no row
 * exchange, so its principal minors must not be negative, as in a covariance. A dependent row and
 * its column become 0, which gives a generalised inverse. `scratch` holds `size` values. */
static inline size_t smx_invert_matrix(double *matrix, size_t size, double *scratch)
{
    size_t rank = 0;
    for (size_t p = 0; p < size; p++)
        scratch[p] = SMX_MIN_PIVOT_FRACTION * matrix[p * size + p];
    for (size_t p = 0; p < size; p++) {
        double *row = matrix + p * size;
        const double inverse = row[p] > scratch[p] && row[p] > 0 ? 1 / row[p] : 0;
        rank += inverse > 0;
        row[p] = 1;
        smx_scale(row, row, inverse, size);
        for (double *other = matrix; other < matrix + size * size; other += size) {
            const double factor = other[p];
            if (other != row) {
                other[p] = 0;
                smx_add_scaled(other, row, -factor, size);
            }
        }
    }
    return rank;
}

#endif
