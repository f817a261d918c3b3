#include "base/eigen.h"

#include <gsl/gsl_eigen.h>
#include <math.h>

bool smx_compute_eigenvectors(double *matrix, size_t d, double *values, double *vectors,
                              double *scratch)
{
    for (size_t i = 0; i < d * d; i++)
        if (!(fabs(matrix[i]) < 1e150)) /* gsl_eigen_symmv would not terminate */
            return false;
    gsl_eigen_symmv_workspace workspace = {
        .size = d, .d = scratch, .sd = scratch + d, .gc = scratch + 2 * d, .gs = scratch + 3 * d};
    gsl_matrix_view matrix_view = gsl_matrix_view_array(matrix, d, d);
    gsl_matrix_view vectors_view = gsl_matrix_view_array(vectors, d, d);
    gsl_vector_view values_view = gsl_vector_view_array(values, d);
    gsl_eigen_symmv(&matrix_view.matrix, &values_view.vector, &vectors_view.matrix, &workspace);
    gsl_eigen_symmv_sort(&values_view.vector, &vectors_view.matrix, GSL_EIGEN_SORT_VAL_DESC);
    gsl_matrix_transpose(&vectors_view.matrix);
    return true;
}

size_t smx_count_signal_variances(const double *values, size_t count, double total,
                                  size_t column_count, size_t row_count)
{
    const double edge = 1 + sqrt((double)column_count / (double)row_count);
    size_t signal_count = 0;
    while (signal_count < count &&
           values[signal_count] > total / (double)(column_count - signal_count) * edge * edge)
        total -= values[signal_count++];
    return signal_count;
}
