#ifndef SMX_BASE_EIGEN_H
#define SMX_BASE_EIGEN_H

#include "base/memory.h"

/* Computes the eigenvalues of a symmetric d × d matrix in descending order, and its eigenvectors as
 * the rows of `vectors`. Overwrites `matrix` and 4d doubles of `scratch`. Returns false if an entry
 * is not finite. */
bool smx_compute_eigenvectors(double *matrix, size_t d, double *values, double *vectors,
                              double *scratch);

/* Of the leading `count` eigenvalues of a sample covariance matrix with trace `total`, counts those
 * above the Marchenko-Pastur edge of the remaining variance. */
size_t smx_count_signal_variances(const double *values, size_t count, double total,
                                  size_t column_count, size_t row_count);

#endif
