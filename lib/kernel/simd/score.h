/* The density: score = constant − ½|W x + shift|², with rows in lanes. */
#include "kernel/simd/vector.h"

/* z = W x + shift for `height` features from `top`. It is stored in `whitened` or, if that is NULL,
 * its squares are added to `distances`. */
INLINE void whiten_block(const real *panel, const real *factor, size_t stride, const real *shift,
                         size_t top, size_t height, size_t width, vector distances[WIDTH],
                         real *whitened)
{
    const real *rows = factor + top * stride;
    vector z[MAX_HEIGHT][WIDTH];
    UNROLLED (i, height)
        UNROLLED (v, width)
            z[i][v] = splat(whitened ? 0 : shift[top + i]);
    for (size_t j = 0; j < top; j++)
        add_outer(z, 0, height, width, rows + j, stride, panel + j * PANEL);
    UNROLLED (j, height)
        add_outer(z, j, height, width, rows + top + j, stride, panel + (top + j) * PANEL);
    UNROLLED (i, height)
        UNROLLED (v, width) {
            if (whitened)
                AT(whitened + (top + i) * PANEL, v) = z[i][v];
            else
                distances[v] += z[i][v] * z[i][v];
        }
}

/* The `remainder` features come first, where the triangle is smallest, so no product is wasted. */
INLINE void whiten(const real *panel, const real *factor, const real *shift, size_t d,
                   size_t remainder, size_t width, vector distances[WIDTH], real *whitened)
{
    const size_t stride = get_row_stride(d);
    whiten_block(panel, factor, stride, shift, 0, remainder, width, distances, whitened);
    size_t top = remainder;
    if ((d - top) % MAX_HEIGHT != 0) {
        whiten_block(panel, factor, stride, shift, top, HEIGHT, width, distances, whitened);
        top += HEIGHT;
    }
    for (; top < d; top += MAX_HEIGHT)
        whiten_block(panel, factor, stride, shift, top, MAX_HEIGHT, width, distances, whitened);
}

INLINE void store_scores(real *scores, real constant, const vector *distances, size_t width)
{
    UNROLLED (v, width)
        AT(scores, v) = constant - distances[v] / 2;
}

INLINE void score_full(const smx_tile *tile, const smx_gaussians *gaussians, size_t d,
                       size_t remainder, size_t width)
{
    const size_t padded = get_row_stride(d), span = tile->span;
    const real *panels = REALS(tile->panels);
    for (size_t a = 0; a < tile->active_count; a++) {
        const size_t k = tile->active[a];
        const real *factor = REALS(gaussians->factors) + k * smx_padded(d) * padded;
        const real *shift = REALS(gaussians->shifts) + k * padded,
                   constant = REALS(gaussians->constants)[k];
        real *scores = REALS(tile->scores) + k * TILE_ROWS;
        for (size_t first = 0; first < span; first += PANEL) {
            vector distances[WIDTH] = {};
            whiten(panels + first * d, factor, shift, d, remainder, width, distances, nullptr);
            store_scores(scores + first, constant, distances, width);
        }
    }
}

/* Two components at once, for enough independent sums to hide their latency. */
INLINE void score_axes(const smx_tile *tile, const smx_gaussians *gaussians, const real *panel,
                       size_t first, bool is_scaled, size_t width)
{
    const size_t d = tile->features, padded = get_row_stride(d);
    for (size_t a = 0; a < tile->active_count; a += 2) {
        const size_t pair[2] = {tile->active[a],
                                tile->active[smx_min(a + 1, tile->active_count - 1)]};
        vector distances[2][WIDTH] = {};
        for (size_t j = 0; j < d; j++)
            UNROLLED (i, 2) {
                const real scale = is_scaled ? REALS(gaussians->factors)[pair[i] * padded + j] : 1;
                const real shift = REALS(gaussians->shifts)[pair[i] * padded + j];
                UNROLLED (v, width) {
                    const vector z = scale * AT(panel + j * PANEL, v) + shift;
                    distances[i][v] += z * z;
                }
            }
        UNROLLED (i, 2)
            store_scores(REALS(tile->scores) + pair[i] * TILE_ROWS + first,
                         REALS(gaussians->constants)[pair[i]], distances[i], width);
    }
}

INLINE void score_forms(const smx_tile *tile, const smx_gaussians *gaussians, size_t d,
                        size_t remainder, size_t width)
{
    if (gaussians->form == SMX_FORM_FULL) {
        score_full(tile, gaussians, d, remainder, width);
        return;
    }
    real *whitened = REALS(tile->scratch);
    for (size_t first = 0; whitened && first < tile->span; first += PANEL) {
        whiten(REALS(tile->panels) + first * d, REALS(gaussians->factors), nullptr, d, remainder,
               width, nullptr, whitened);
        score_axes(tile, gaussians, whitened, first, false, width);
    }
}

INLINE void score_width(const smx_tile *tile, const smx_gaussians *gaussians, size_t width)
{
    const size_t d = tile->features;
    if (gaussians->form == SMX_FORM_DIAGONAL) {
        for (size_t first = 0; first < tile->span; first += PANEL)
            score_axes(tile, gaussians, REALS(tile->panels) + first * d, first, true, width);
        return;
    }
    UNROLLED (i, HEIGHT) {
        const size_t remainder = i + 1;
        if (d == remainder)
            score_forms(tile, gaussians, remainder, remainder, width);
        else if (d % HEIGHT == remainder % HEIGHT)
            score_forms(tile, gaussians, d, remainder, width);
    }
}

static void score_tile(const smx_tile *tile, const smx_gaussians *gaussians)
{
    if (tile->span == LANES)
        score_width(tile, gaussians, 1);
    else
        score_width(tile, gaussians, WIDTH);
}
