/* Products and rotations for the covariance families with estimated axes. */
#include "kernel/simd/vector.h"

#include <string.h>

static void multiply_transposed(double *product, size_t product_stride, const double *a,
                                const double *b, size_t d)
{
    const size_t stride = smx_padded(d);
    for (size_t i = 0; i < smx_round_up(d, HEIGHT); i++)
        memset(product + i * product_stride, 0, stride * sizeof *product);
    for (size_t top = 0; top < d; top += HEIGHT)
        for (size_t left = 0; left < d; left += PANEL)
            add_product(product + top * product_stride + left, product_stride, 1, a + top, b + left,
                        stride, d, HEIGHT, d - left);
}

static void compute_dot_products(const double *rows, size_t count, const double *other, size_t d,
                                 double *results)
{
    for (size_t i = 0; i < count; i++) {
        vector sum = splat(0);
        for (size_t v = 0; v * LANES < d; v++)
            sum += AT(rows + i * smx_padded(d), v) * AT(other, v);
        results[i] = reduce_vector(sum);
    }
}

static void rotate_pairs(double *first, double *second, size_t length, double cosine, double sine)
{
    for (size_t v = 0; v < length / LANES; v++) {
        const vector x = AT(first, v), y = AT(second, v);
        AT(first, v) = cosine * x + sine * y;
        AT(second, v) = cosine * y - sine * x;
    }
}
