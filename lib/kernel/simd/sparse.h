/* Products of one sparse row with a dense matrix that has a padded row for each sparse column. Each
 * works on WIDTH padded blocks of the matrix's columns at a time, which it holds in registers. */
#include "kernel/simd/vector.h"

constexpr size_t SPARSE_SPAN = WIDTH * SMX_MAX_LANES;

INLINE void gather_span(const smx_sparse_row *row, const double *matrix, size_t stride, size_t span,
                        double *sums)
{
    vector totals[SPARSE_SPAN / LANES] = {};
    for (size_t i = 0; i < row->count; i++)
        UNROLLED (v, span / LANES)
            totals[v] += row->values[i] * AT(matrix + row->columns[i] * stride, v);
    UNROLLED (v, span / LANES)
        AT(sums, v) = totals[v];
}

/* `row` is a copy, as stores to `matrix` may alias the original. */
INLINE void scatter_span(smx_sparse_row row, const double *factors, size_t stride, size_t span,
                         double *matrix)
{
    vector held[SPARSE_SPAN / LANES];
    UNROLLED (v, span / LANES)
        held[v] = AT(factors, v);
    for (size_t i = 0; i < row.count; i++) {
        double *const target = matrix + row.columns[i] * stride;
        const double value = row.values[i];
        UNROLLED (v, span / LANES)
            AT(target, v) += value * held[v];
    }
}

static void gather_sparse(const smx_sparse_row *row, const double *matrix, size_t stride,
                          double *sums)
{
    size_t j = 0;
    for (; j + SPARSE_SPAN <= stride; j += SPARSE_SPAN)
        gather_span(row, matrix + j, stride, SPARSE_SPAN, sums + j);
    for (; j < stride; j += SMX_MAX_LANES)
        gather_span(row, matrix + j, stride, SMX_MAX_LANES, sums + j);
}

static void scatter_sparse(const smx_sparse_row *row, const double *factors, size_t stride,
                           double *matrix)
{
    size_t j = 0;
    for (; j + SPARSE_SPAN <= stride; j += SPARSE_SPAN)
        scatter_span(*row, factors + j, stride, SPARSE_SPAN, matrix + j);
    for (; j < stride; j += SMX_MAX_LANES)
        scatter_span(*row, factors + j, stride, SMX_MAX_LANES, matrix + j);
}
