/* Statistics that need no cross products, with rows in lanes. */
#include "kernel/simd/vector.h"

static void accumulate_counts(const smx_tile *tile, double *counts)
{
    for (size_t a = 0; a < tile->active_count; a++) {
        const real *gamma = REALS(tile->scores) + tile->active[a] * TILE_ROWS;
        vector total = splat(0);
        for (size_t first = 0; first < tile->span; first += PANEL)
            total += AT(gamma + first, 0) + AT(gamma + first, 1) + AT(gamma + first, 2);
        counts[tile->active[a]] += reduce_vector(total);
    }
}

/* `height` features stay in the L1 cache during the loop over the components. */
INLINE void accumulate_diagonal_block(const smx_tile *tile, size_t top, size_t height,
                                      bool has_squares, const real *means, real *sums,
                                      real *squares)
{
    const size_t d = tile->features;
    for (size_t a = 0; a < tile->active_count; a++) {
        const size_t k = tile->active[a], offset_index = k * get_row_stride(d) + top;
        const real *gamma = REALS(tile->scores) + k * TILE_ROWS;
        vector sum[2 * HEIGHT] = {}, *square = sum + HEIGHT;
        for (size_t first = 0; first < tile->span; first += PANEL)
            UNROLLED (v, WIDTH)
                UNROLLED (i, height) {
                    const real *cells = REALS(tile->panels) + first * d + (top + i) * PANEL;
                    const vector offset = AT(cells, v) - means[offset_index + i];
                    const vector weighted = AT(gamma + first, v) * offset;
                    sum[i] += weighted;
                    if (has_squares)
                        square[i] += weighted * offset;
                }
        const real *totals = reduce_vectors(sum, has_squares ? 2 * HEIGHT : HEIGHT);
        UNROLLED (i, height)
            sums[offset_index + i] += totals[i];
        UNROLLED (i, has_squares ? height : 0)
            squares[offset_index + i] += totals[HEIGHT + i];
    }
}

INLINE void accumulate_diagonal_blocks(const smx_tile *tile, bool has_squares, const real *means,
                                       real *sums, real *squares)
{
    const size_t remainder = tile->features % HEIGHT;
    UNROLLED (height, HEIGHT)
        if (height > 0 && height == remainder)
            accumulate_diagonal_block(tile, 0, height, has_squares, means, sums, squares);
    for (size_t top = remainder; top < tile->features; top += HEIGHT)
        accumulate_diagonal_block(tile, top, HEIGHT, has_squares, means, sums, squares);
}

static void accumulate_diagonal(const smx_tile *tile, const double *means, double *sums,
                                double *squares)
{
    if (squares)
        accumulate_diagonal_blocks(tile, true, REALS(means), REALS(sums), REALS(squares));
    else
        accumulate_diagonal_blocks(tile, false, REALS(means), REALS(sums), nullptr);
}
