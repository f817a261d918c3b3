/* Vectors of LANES reals, and the register block that all matrix products share. */
#ifndef SMX_KERNEL_SIMD_VECTOR_H
#define SMX_KERNEL_SIMD_VECTOR_H

#include "kernel/kernel.h"

#include <math.h>

#if REAL_BYTES == 4
typedef float real;
typedef uint32_t real_bits;
#else
typedef double real;
typedef uint64_t real_bits;
#endif
typedef real vector __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef real_bits bits __attribute__((vector_size(VECTOR_BYTES)));

constexpr bool SINGLE = REAL_BYTES == 4;
constexpr size_t LANES = VECTOR_BYTES / REAL_BYTES;
constexpr size_t LOG_LANES = 1 + (LANES > 2) + (LANES > 4) + (LANES > 8);
constexpr size_t WIDEST_LANES = SMX_MAX_LANES * sizeof(double) / REAL_BYTES;
constexpr size_t TILE_ROWS = SMX_TILE_ROWS * sizeof(double) / REAL_BYTES;

/* The callers' arrays are declared as doubles, and only the kernels read floats in them. */
#define REALS(array) ((real *)(array))

static inline size_t get_row_stride(size_t features)
{
    return smx_padded(features) * sizeof(double) / REAL_BYTES;
}

/* Sizes passed to these functions as constants become unrolled loops over registers. */
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED(i, count) UNROLL_FULLY for (size_t i = 0; (i) < (count); (i)++)
#if defined(SMX_NO_UNROLLING) /* for builds with sanitisers, which would take minutes */
#define UNROLL_FULLY
#elif defined(__clang__) /* which takes GCC's number as a factor, before sizes are known */
#define UNROLL_FULLY _Pragma("clang loop unroll(full)")
#else
#define UNROLL_FULLY _Pragma("GCC unroll 16")
#endif

/* 4 × 3 accumulators and their operands fill the 16 registers of SSE2 and AVX2. */
constexpr size_t HEIGHT = 4;
constexpr size_t WIDTH = 3;
constexpr size_t PANEL = WIDTH * LANES;

/* AVX-512 has 32 registers, so a block of twice the height fits and needs fewer loads. */
constexpr size_t MAX_HEIGHT = VECTOR_BYTES == 64 ? 2 * HEIGHT : HEIGHT;

/* The `index`th vector from an aligned address. */
#define AT(address, index) (((vector *)(address))[index])

INLINE vector splat(real value)
{
    return value - (vector){};
}

/* Vector extensions lack max and sqrt, and compilers often fail to vectorise them. */
#ifdef NATIVE
#define max_lanes NATIVE(max)
#define sqrt_lanes NATIVE(sqrt)
#else
INLINE vector max_lanes(vector a, vector b)
{
    UNROLLED (lane, LANES)
        a[lane] = a[lane] > b[lane] ? a[lane] : b[lane];
    return a;
}

INLINE vector sqrt_lanes(vector a)
{
    UNROLLED (lane, LANES)
        a[lane] = (real)sqrt(a[lane]);
    return a;
}
#endif

/* LANES lane indices from `i` by `step`, for shuffles. */
#if VECTOR_BYTES / REAL_BYTES == 2
#define LANES_FROM(i, step) (i), (i) + (step)
#elif VECTOR_BYTES / REAL_BYTES == 4
#define LANES_FROM FOUR_LANES
#elif VECTOR_BYTES / REAL_BYTES == 8
#define LANES_FROM EIGHT_LANES
#else
#define LANES_FROM(i, step) EIGHT_LANES(i, step), EIGHT_LANES((i) + 8 * (step), step)
#endif
#define EIGHT_LANES(i, step) FOUR_LANES(i, step), FOUR_LANES((i) + 4 * (step), step)
#define FOUR_LANES(i, step) (i), (i) + (step), (i) + 2 * (step), (i) + 3 * (step)
#define EVEN_LANES(a, b) __builtin_shufflevector(a, b, LANES_FROM(0, 2))
#define ODD_LANES(a, b) __builtin_shufflevector(a, b, LANES_FROM(1, 2))

INLINE void transpose(vector block[LANES])
{
    UNROLLED (level, LOG_LANES) {
        vector next[LANES];
        UNROLLED (i, LANES / 2) {
            next[i] = EVEN_LANES(block[2 * i], block[2 * i + 1]);
            next[LANES / 2 + i] = ODD_LANES(block[2 * i], block[2 * i + 1]);
        }
        UNROLLED (i, LANES)
            block[i] = next[i];
    }
}

/* Replaces `count` vectors by their horizontal sums, one per lane, in fewer shuffles than separate
 * reductions. */
INLINE const real *reduce_vectors(vector *terms, size_t count)
{
    UNROLLED (level, LOG_LANES) {
        const size_t remaining = ((count - 1) >> level) + 1;
        UNROLLED (i, (remaining + 1) / 2) {
            const vector even = terms[2 * i], odd = terms[smx_min(2 * i + 1, remaining - 1)];
            terms[i] = EVEN_LANES(even, odd) + ODD_LANES(even, odd);
        }
    }
    return (const real *)terms;
}

INLINE real reduce_vector(vector terms)
{
    return *reduce_vectors(&terms, 1);
}

/* block[i] += a[i × a_step] × b, for rows i from `first` to `height` and `width` vectors of b. */
INLINE void add_outer(vector block[][WIDTH], size_t first, size_t height, size_t width,
                      const real *a, size_t a_step, const real *b)
{
    UNROLLED (i, height)
        if (i >= first)
            UNROLLED (v, width)
                block[i][v] += a[i * a_step] * AT(b, v);
}

INLINE void add_product_block(real *c, size_t c_stride, real sign, const real *a, const real *b,
                              size_t stride, size_t depth, size_t height, size_t width)
{
    vector block[MAX_HEIGHT][WIDTH];
    UNROLLED (i, height)
        UNROLLED (v, width)
            block[i][v] = splat(0);
    for (size_t p = 0; p < depth; p++)
        add_outer(block, 0, height, width, a + p * stride, 1, b + p * stride);
    UNROLLED (i, height)
        UNROLLED (v, width)
            AT(c + i * c_stride, v) += sign * block[i][v];
}

/* C += sign × AᵀB, over `depth` rows of A and B with row stride `stride`. C has `height` rows, and
 * as many vectors as cover `columns`, up to a panel. */
INLINE void add_product(real *c, size_t c_stride, real sign, const real *a, const real *b,
                        size_t stride, size_t depth, size_t height, size_t columns)
{
    if (columns > (size_t)2 * LANES)
        add_product_block(c, c_stride, sign, a, b, stride, depth, height, 3);
    else if (columns > LANES)
        add_product_block(c, c_stride, sign, a, b, stride, depth, height, 2);
    else
        add_product_block(c, c_stride, sign, a, b, stride, depth, height, 1);
}

#endif
