/* The scatter with rows in lanes, which wastes no product however few the features. */
#include "kernel/simd/vector.h"

/* Rows `top` to `bottom` of the triangle, read directly from the panels. */
INLINE void scatter_band(const smx_tile *tile, size_t top, size_t bottom, const real *gamma,
                         const real *mean, real *sum, real *square)
{
    const size_t d = tile->features, height = bottom - top;
    vector sums[3] = {}, products[3][SMX_FEW_FEATURES] = {};
    for (size_t first = 0; first < tile->span; first += PANEL)
        UNROLLED (v, WIDTH) {
            const real *panel = REALS(tile->panels) + first * d;
            UNROLLED (i, height) {
                const vector weighted =
                    AT(gamma + first, v) * (AT(panel + (top + i) * PANEL, v) - mean[top + i]);
                sums[i] += weighted;
                UNROLLED (j, top + i + 1)
                    products[i][j] += weighted * (AT(panel + j * PANEL, v) - mean[j]);
            }
        }
    vector terms[SMX_FEW_FEATURES + 1];
    size_t count = 0;
    UNROLLED (i, height) {
        terms[count++] = sums[i];
        UNROLLED (j, top + i + 1)
            terms[count++] = products[i][j];
    }
    const real *totals = reduce_vectors(terms, count);
    UNROLLED (i, height) {
        sum[top + i] += *totals++;
        UNROLLED (j, top + i + 1)
            square[(top + i) * get_row_stride(d) + j] += *totals++;
    }
}

static void scatter_few_features(const smx_tile *tile, const real *gamma, const real *mean,
                                 real *sum, real *square)
{
    const size_t d = tile->features;
    UNROLLED (i, 3)
        if (smx_min(d, 3) == i + 1)
            scatter_band(tile, 0, i + 1, gamma, mean, sum, square);
    UNROLLED (i, SMX_FEW_FEATURES)
        if (i >= 3 && i < d)
            scatter_band(tile, i, i + 1, gamma, mean, sum, square);
}

/* Above SMX_FEW_FEATURES, features are packed and multiplied in blocks that fill the registers. */
constexpr size_t BLOCK = VECTOR_BYTES == 64 ? 4 : 3;

/* Writes √γ (x − mean) feature by feature, and adds γ (x − mean). */
INLINE void pack_columns(const smx_tile *tile, const real *gamma, const real *mean, real *sum)
{
    const size_t d = tile->features, span = tile->span;
    const real *panels = REALS(tile->panels);
    real *packed = REALS(tile->scratch);
    vector roots[TILE_ROWS / LANES];
    for (size_t v = 0; v < span / LANES; v++)
        roots[v] = sqrt_lanes(AT(gamma, v));
    for (size_t j = 0; j < d; j++) {
        const real centre = mean[j];
        vector totals[WIDTH] = {};
        for (size_t first = 0; first < span; first += PANEL)
            UNROLLED (v, WIDTH) {
                const vector root = roots[first / LANES + v];
                const vector scaled = root * (AT(panels + first * d + j * PANEL, v) - centre);
                AT(packed + j * span + first, v) = scaled;
                totals[v] += root * scaled;
            }
        sum[j] += reduce_vector(totals[0] + totals[1] + totals[2]);
    }
}

/* The products of `height` packed features from `top` with a block of them from `left`, or on the
 * diagonal with each other. */
INLINE void add_cross_block(const smx_tile *tile, size_t top, size_t height, size_t left,
                            bool is_diagonal, real *square)
{
    const size_t span = tile->span, padded = get_row_stride(tile->features);
    const real *a = REALS(tile->scratch) + top * span, *b = REALS(tile->scratch) + left * span;
    vector products[BLOCK][BLOCK] = {};
    for (size_t v = 0; v < span / LANES; v++) {
        vector right_operands[BLOCK];
        UNROLLED (j, BLOCK)
            if (!is_diagonal || j < height)
                right_operands[j] = AT(b + j * span, v);
        UNROLLED (i, height) {
            const vector left_operand = is_diagonal ? right_operands[i] : AT(a + i * span, v);
            UNROLLED (j, BLOCK)
                if (!is_diagonal || j <= i)
                    products[i][j] += left_operand * right_operands[j];
        }
    }
    const real *totals = reduce_vectors((vector *)products, height * BLOCK);
    UNROLLED (i, height)
        UNROLLED (j, is_diagonal ? height : BLOCK) /* with zeros above the diagonal */
            square[(top + i) * padded + left + j] += totals[i * BLOCK + j];
}

static void scatter_by_rows(const smx_tile *tile, const real *gamma, const real *mean, real *sum,
                            real *square)
{
    const size_t d = tile->features;
    pack_columns(tile, gamma, mean, sum);
    for (size_t top = 0; top < d; top += BLOCK)
        UNROLLED (i, BLOCK)
            if (smx_min(d - top, BLOCK) == i + 1) {
                for (size_t left = 0; left < top; left += BLOCK)
                    add_cross_block(tile, top, i + 1, left, false, square);
                add_cross_block(tile, top, i + 1, top, true, square);
            }
}
