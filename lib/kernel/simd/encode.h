/* The arithmetic that turns a table's cells into coordinates. */
#include "kernel/simd/elementary.h"

/* This many rows of a panel of B stay in the L1 cache during one sweep over A. */
constexpr size_t PRODUCT_DEPTH = 128;

INLINE void add_general_block(const smx_product *p, size_t top, size_t left, size_t first,
                              size_t width)
{
    const size_t end = smx_min(first + PRODUCT_DEPTH, p->depth), row_step = p->a_row_step;
    const double *a = p->a + top * row_step, *b = p->b + left;
    double *c = p->c + top * p->c_stride + left;
    vector block[HEIGHT][WIDTH];
    UNROLLED (i, HEIGHT)
        UNROLLED (v, width)
            block[i][v] = first > 0 ? AT(c + i * p->c_stride, v) : splat(0);
    for (size_t k = first; k < end; k++)
        add_outer(block, 0, HEIGHT, width, a + k * p->a_depth_step, row_step, b + k * p->b_stride);
    UNROLLED (i, HEIGHT)
        UNROLLED (v, width)
            AT(c + i * p->c_stride, v) = block[i][v];
}

static void compute_product(const smx_product *p)
{
    for (size_t first = 0; first < p->depth; first += PRODUCT_DEPTH)
        for (size_t left = 0; left < p->columns; left += PANEL)
            for (size_t top = 0; top < p->rows; top += HEIGHT)
                if (p->columns - left > (size_t)2 * LANES)
                    add_general_block(p, top, left, first, 3);
                else if (p->columns - left > LANES)
                    add_general_block(p, top, left, first, 2);
                else
                    add_general_block(p, top, left, first, 1);
}

INLINE vector select_lanes(bits mask, vector if_set, vector if_clear)
{
    return (vector)(((bits)if_set & mask) | ((bits)if_clear & ~mask));
}

/* asinh u = ±ln(|u| + h) and its derivative is 1/h, where h = √(1 + u²). */
static void compute_asinh(double *values, double *log_slopes, size_t count)
{
    for (size_t v = 0; v * LANES < count; v++) {
        const vector u = AT(values, v);
        const bits sign = (bits)u & (bits)(-splat(0)), is_finite = (bits)(u * 0.0 == 0.0);
        const vector magnitude = (vector)((bits)u ^ sign);
        const vector h = select_lanes((bits)(magnitude < 1e150),
                                      sqrt_lanes(magnitude * magnitude + 1.0), magnitude);
        const vector result = log_of_positive(0.5 * magnitude + 0.5 * h) + M_LN2;
        AT(values, v) = select_lanes(is_finite, (vector)((bits)result ^ sign), u);
        if (log_slopes)
            AT(log_slopes, v) = -log_of_positive(h);
    }
}

static void compute_logarithms(double *values, size_t count)
{
    for (size_t v = 0; v < count / LANES; v++)
        AT(values, v) = log_of_positive(AT(values, v));
}
