/* Cholesky factors and inverses, HEIGHT rows at a time. */
#include "kernel/simd/vector.h"

#include <string.h>

/* Finishes row i of U and of W from the earlier rows of its block, which starts at `top`:
 * U_i = (Σ_i − Σ_p U_pi U_p) / U_ii and W_i = (e_i − Σ_p U_pi W_p) / U_ii, over p < i. */
INLINE bool finish_row(double *matrix, double *inverse, size_t d, size_t top, size_t i)
{
    const size_t stride = smx_padded(d), vector_count = (d + LANES - 1) / LANES,
                 diagonal_vector = i / LANES;
    double *u = matrix + i * stride, *w = inverse + i * stride;
    for (size_t p = top; p < i; p++) {
        const double multiplier = matrix[p * stride + i];
        for (size_t v = diagonal_vector; v < vector_count; v++)
            AT(u, v) -= multiplier * AT(matrix + p * stride, v);
        for (size_t v = 0; v <= diagonal_vector; v++)
            AT(w, v) -= multiplier * AT(inverse + p * stride, v);
    }
    if (!(u[i] > 0 && u[i] < INFINITY))
        return false;
    const double scale = 1 / sqrt(u[i]);
    for (size_t v = diagonal_vector; v < vector_count; v++)
        AT(u, v) *= scale;
    for (size_t v = 0; v <= diagonal_vector; v++)
        AT(w, v) *= scale;
    w[i] = scale;
    return true;
}

static size_t factorise_cholesky(double *matrix, double *inverse, size_t d)
{
    const size_t stride = smx_padded(d);
    memset(inverse, 0, smx_round_up(d, HEIGHT) * stride * sizeof *inverse);
    for (size_t top = 0; top < d; top += HEIGHT) {
        for (size_t left = top / LANES * LANES; top > 0 && left < d; left += PANEL)
            add_product(matrix + top * stride + left, stride, -1, matrix + top, matrix + left,
                        stride, top, HEIGHT, d - left);
        for (size_t left = 0; left < top; left += PANEL)
            add_product(inverse + top * stride + left, stride, -1, matrix + left * stride + top,
                        inverse + left * stride + left, stride, top - left, HEIGHT, top - left);
        for (size_t i = top; i < smx_min(top + HEIGHT, d); i++)
            if (!finish_row(matrix, inverse, d, top, i))
                return i;
    }
    return d;
}

static void compute_gram(const double *inverse, double *product, size_t d)
{
    const size_t stride = smx_padded(d);
    memset(product, 0, smx_round_up(d, HEIGHT) * stride * sizeof *product);
    for (size_t top = 0; top < d; top += HEIGHT) {
        const double *lower_rows = inverse + top * stride;
        for (size_t left = 0; left < top + HEIGHT; left += PANEL)
            add_product(product + top * stride + left, stride, 1, lower_rows + top,
                        lower_rows + left, stride, d - top, HEIGHT, top + HEIGHT - left);
    }
}
