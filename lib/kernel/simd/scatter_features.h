/* The scatter with features in lanes, which skips rows of negligible responsibility. */
#include "kernel/simd/vector.h"

/* Features are packed in strips of whole blocks, at most a panel wide. */
constexpr size_t STRIP = PANEL / MAX_HEIGHT * MAX_HEIGHT;

/* A smaller responsibility would vanish in rounding. */
constexpr real MIN_RESPONSIBILITY = (real)(SINGLE ? 0x1p-30 : 0x1p-60);

INLINE size_t count_significant_rows(const smx_tile *tile, const real *gamma)
{
    vector count = splat(0);
    for (size_t v = 0; v * LANES < tile->count; v++)
        count += (vector)((bits)(AT(gamma, v) > MIN_RESPONSIBILITY * AT(REALS(tile->weights), v)) &
                          (bits)splat(1));
    return (size_t)reduce_vector(count);
}

/* The rows with γ above MIN_RESPONSIBILITY for one component, and √γ of each. */
typedef struct row_selection {
    size_t count;
    uint32_t rows[TILE_ROWS];
    alignas(vector) real roots[TILE_ROWS + LANES];
} row_selection;

INLINE void select_significant_rows(const smx_tile *tile, const real *gamma, size_t expected_count,
                                    row_selection *selection)
{
    const real *weights = REALS(tile->weights);
    size_t count = 0;
    for (uint32_t i = 0; count < expected_count; i++) {
        selection->rows[count] = i;
        selection->roots[count] = gamma[i];
        count += gamma[i] > MIN_RESPONSIBILITY * weights[i];
    }
    UNROLLED (lane, LANES)
        selection->roots[count + lane] = 0;
    for (size_t v = 0; v * LANES < count; v++)
        AT(selection->roots, v) = sqrt_lanes(AT(selection->roots, v));
    selection->count = count;
}

/* Writes √γ (x − mean) for `width` vectors of features from `left`, and adds γ (x − mean). */
INLINE void pack_strip(const smx_tile *tile, const row_selection *selection, size_t left,
                       size_t width, const real *mean, real *sum)
{
    const size_t padded = smx_round_up(tile->features, WIDEST_LANES), count = selection->count;
    const real *rows = REALS(tile->rows) + left;
    real *packed = REALS(tile->scratch) + left * count;
    vector centre[WIDTH], total[WIDTH];
    UNROLLED (v, width) {
        centre[v] = AT(mean + left, v);
        total[v] = splat(0);
    }
    for (size_t i = 0; i < count; i++) {
        const real *row = rows + selection->rows[i] * padded, root = selection->roots[i];
        UNROLLED (v, width) {
            const vector scaled = root * (AT(row, v) - centre[v]);
            AT(packed + i * STRIP, v) = scaled;
            total[v] += root * scaled;
        }
    }
    UNROLLED (v, width)
        AT(sum + left, v) += total[v];
}

INLINE void add_packed_product(const smx_tile *tile, size_t count, size_t top, size_t height,
                               size_t left, real *square)
{
    const size_t stride = get_row_stride(tile->features);
    const real *packed = REALS(tile->scratch);
    add_product(square + top * stride + left, stride, 1,
                packed + top / STRIP * STRIP * count + top % STRIP, packed + left * count, STRIP,
                count, height, smx_min(top + height - left, STRIP));
}

static void scatter_by_features(const smx_tile *tile, const real *gamma, size_t significant_count,
                                const real *mean, real *sum, real *square)
{
    const size_t d = smx_round_up(tile->features, HEIGHT);
    row_selection selection;
    select_significant_rows(tile, gamma, significant_count, &selection);
    for (size_t left = 0; left < d; left += STRIP)
        UNROLLED (i, WIDTH)
            if ((smx_min(d - left, STRIP) - 1) / LANES == i)
                pack_strip(tile, &selection, left, i + 1, mean, sum);
    for (size_t left = 0; left < d; left += STRIP) {
        size_t top = left;
        for (; top + MAX_HEIGHT <= d; top += MAX_HEIGHT)
            add_packed_product(tile, selection.count, top, MAX_HEIGHT, left, square);
        if (MAX_HEIGHT > HEIGHT && top < d)
            add_packed_product(tile, selection.count, top, HEIGHT, left, square);
    }
}
