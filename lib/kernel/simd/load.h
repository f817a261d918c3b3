/* Moves numbers between the callers' doubles and the kernels' reals. */
#include "kernel/simd/vector.h"

#include <string.h>

/* An unaligned register of doubles. Two of them narrow to one vector of floats. */
typedef double double_vector __attribute__((vector_size(VECTOR_BYTES), aligned(8), may_alias));
constexpr size_t PARTS = sizeof(double) / REAL_BYTES;
constexpr size_t PART_LANES = LANES / PARTS;

/* Rows are centred and scaled before they are rounded, so offsets and units cost no digits. */
#define CENTRED(cells, centre, scale) (SINGLE ? ((cells) - (centre)) * (scale) : (cells) - (centre))

INLINE vector narrow_parts(const double_vector parts[PARTS])
{
#if REAL_BYTES == 4
    typedef float half_vector __attribute__((vector_size(VECTOR_BYTES / 2)));
    return __builtin_shufflevector(__builtin_convertvector(parts[0], half_vector),
                                   __builtin_convertvector(parts[1], half_vector),
                                   LANES_FROM(0, 1));
#else
    return parts[0];
#endif
}

/* Loads LANES rows × LANES features, starting at feature `left`. */
INLINE void load_block(const double *const rows[LANES], const smx_gaussians *gaussians, size_t left,
                       real *panel, real *row_major, size_t row_major_stride)
{
    const double *centre = gaussians->centre;
    [[maybe_unused]] const double *scales = gaussians->scales; /* only floats are scaled */
    vector block[LANES];
    UNROLLED (lane, LANES) {
        double_vector parts[PARTS];
        UNROLLED (p, PARTS) {
            const size_t j = left + p * PART_LANES;
            parts[p] =
                CENTRED(*(const double_vector *)(rows[lane] + j),
                        *(const double_vector *)(centre + j), *(const double_vector *)(scales + j));
        }
        block[lane] = narrow_parts(parts);
    }
    if (row_major)
        UNROLLED (lane, LANES)
            memcpy(row_major + lane * row_major_stride + left, &block[lane], sizeof(vector));
    transpose(block);
    UNROLLED (j, LANES)
        AT(panel + (left + j) * PANEL, 0) = block[j];
}

INLINE void load_feature(const double *const rows[LANES], const smx_gaussians *gaussians, size_t j,
                         real *panel, real *row_major, size_t row_major_stride)
{
    double_vector parts[PARTS];
    UNROLLED (p, PARTS) {
        double_vector cells;
        UNROLLED (lane, PART_LANES)
            cells[lane] = rows[p * PART_LANES + lane][j];
        parts[p] = CENTRED(cells, gaussians->centre[j], gaussians->scales[j]);
    }
    AT(panel + j * PANEL, 0) = narrow_parts(parts);
    for (size_t lane = 0; row_major && lane < LANES; lane++)
        row_major[lane * row_major_stride + j] = panel[j * PANEL + lane];
}

static void load_tile(const smx_tile *tile, const double *x, size_t stride, const uint32_t *order,
                      const smx_gaussians *gaussians)
{
    const size_t d = tile->features, row_major_stride = smx_round_up(d, WIDEST_LANES),
                 last = tile->count - 1;
    for (size_t first = 0; first < tile->span; first += LANES) {
        /* Padding lanes repeat the last row, so they cannot overflow unless a real row does. */
        const double *rows[LANES];
        UNROLLED (lane, LANES)
            rows[lane] = x + order[smx_min(first + lane, last)] * stride;
        real *panel = REALS(tile->panels) + first / PANEL * PANEL * d + first % PANEL;
        real *row_major = tile->rows ? REALS(tile->rows) + first * row_major_stride : nullptr;
        size_t j = 0;
        for (; d >= LANES && j + LANES / 4 < d; j += LANES) /* the last may overlap */
            load_block(rows, gaussians, smx_min(j, d - LANES), panel, row_major, row_major_stride);
        for (; j < d; j++)
            load_feature(rows, gaussians, j, panel, row_major, row_major_stride);
    }
}

static void set_weights(const smx_tile *tile, const double *row_weights, double uniform_weight)
{
    real *weights = REALS(tile->weights);
    for (size_t v = 0; v * LANES < tile->span; v++)
        AT(weights, v) = splat((real)uniform_weight);
    for (size_t i = 0; row_weights && i < tile->count; i++)
        weights[i] = (real)row_weights[i];
    for (size_t i = tile->count; i < tile->span; i++)
        weights[i] = 0;
}

/* The stored entries of row i: all `d` of a single row, or those up to the diagonal. */
INLINE size_t get_row_length(size_t i, size_t row_count, size_t d)
{
    return row_count == 1 ? d : i + 1;
}

static void flush_sums(double *to, double *from, size_t row_count, size_t d)
{
    const size_t padded = smx_padded(d);
    for (size_t i = 0; i < row_count; i++)
        for (size_t j = 0; j < get_row_length(i, row_count, d); j += SMX_MAX_LANES) {
            real *sums = REALS(from + i * padded) + j;
#pragma omp simd
            for (size_t lane = 0; lane < SMX_MAX_LANES; lane++) {
                to[i * padded + j + lane] += sums[lane];
                sums[lane] = 0;
            }
        }
}

static void convert_rows(double *to, const double *from, size_t row_count, size_t d,
                         const double *factors)
{
    const size_t padded = smx_padded(d);
    for (size_t i = 0; i < row_count; i++)
        for (size_t j = 0; j < get_row_length(i, row_count, d); j += SMX_MAX_LANES) {
            real *row = REALS(to + i * padded) + j;
#pragma omp simd
            for (size_t lane = 0; lane < SMX_MAX_LANES; lane++)
                row[lane] = (real)(from[i * padded + j + lane] * (factors ? factors[j + lane] : 1));
        }
}
