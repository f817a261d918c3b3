/* The performance-critical arithmetic. Kernels take raw pointers, allocate nothing and start no
 * threads. Each is written once, in simd/, and compiled for every instruction set.
 *
 * Vectors and matrix rows here are padded with zeros to smx_padded(features), and are aligned.
 *
 * The tile kernels are also compiled for single precision. Those keep floats in the same arrays: a
 * padded row starts at the same byte, and a panel or a tile holds twice the rows. */
#ifndef SMX_KERNEL_KERNEL_H
#define SMX_KERNEL_KERNEL_H

#include "base/memory.h"

constexpr size_t SMX_MAX_LANES = 8;
constexpr size_t SMX_MAX_PANEL_ROWS = 3 * SMX_MAX_LANES;
constexpr size_t SMX_TILE_ROWS = 8 * SMX_MAX_PANEL_ROWS;
/* Up to this many features, `scatter` keeps rows in lanes and does not read smx_tile.rows. */
constexpr size_t SMX_FEW_FEATURES = 10;
constexpr double SMX_LOG_2PI = 1.8378770664093455;

static inline size_t smx_padded(size_t count)
{
    return smx_round_up(count, SMX_MAX_LANES);
}

/* An interleaved array has the layout [block][entry][item in the block]. Returns the index of the
 * first entry of `item`; its entries have a stride of SMX_MAX_LANES. */
static inline size_t smx_get_interleaved_index(size_t entries, size_t item)
{
    return (item - item % SMX_MAX_LANES) * entries + item % SMX_MAX_LANES;
}

typedef enum smx_form {
    SMX_FORM_DIAGONAL,
    SMX_FORM_SHARED, /* one matrix for all components */
    SMX_FORM_FULL
} smx_form;

/* Components in the kernels' layout. With Σ⁻¹ = WᵀW and W lower triangular, a row x (less the
 * centre) scores constant − ½|W x + shift|². */
typedef struct smx_gaussians {
    size_t features;
    size_t components;
    smx_form form;
    double *centre;
    double *scales; /* in single precision, these multiply a row less the centre */
    double *constants;
    double *means;   /* less the centre */
    double *shifts;  /* −W mean */
    double *factors; /* W: a vector each if diagonal, else one matrix or a matrix each */

    /* For rows with missing cells; interleaved by component. */
    double *interleaved_means;
    double *interleaved_precisions; /* features² entries of Σ⁻¹, or its diagonal */
} smx_gaussians;

/* The index at which the covariance of `component` is stored. */
static inline size_t smx_covariance_owner(const smx_gaussians *gaussians, size_t component)
{
    return gaussians->form == SMX_FORM_SHARED ? 0 : component;
}

/* Up to `tile_rows` rows, less the centre, and their scores and log-densities. */
typedef struct smx_tile {
    size_t features;
    size_t count;
    size_t span; /* `count` rounded up to whole panels, or one vector if no statistics follow */

    const size_t *active; /* the components that may have produced these rows */
    size_t active_count;

    double *panels;  /* [panel][feature][row in the panel] */
    double *rows;    /* [row][feature], or NULL if not needed */
    double *scratch; /* SMX_TILE_ROWS × (features + 2 SMX_MAX_PANEL_ROWS) */
    double *weights; /* zero from `count` to `span` */
    double *scores;  /* [component][SMX_TILE_ROWS] */
    double *log_densities;
    bool sums_only; /* all `span` weights are equal, and `log_densities` is not needed */

    const char *upcoming; /* the next tile's rows, for prefetching */
    size_t upcoming_bytes;
} smx_tile;

typedef struct smx_tile_sums {
    double log_density;
    double log_confidence; /* the log of each row's largest responsibility */
} smx_tile_sums;

/* One row's missing cells, given its other cells. Each array is interleaved by component. */
typedef struct smx_conditional {
    double *means;
    size_t mean_entries; /* the capacity of `means`, which rows share */
    double *covariances; /* a packed triangle, or its diagonal */
    double *corrections; /* turn the completed row's score into that of its observed cells */
} smx_conditional;

/* The index of entry (i, j) or (j, i) in a lower triangle that is packed row by row. */
static inline size_t smx_triangle_index(size_t i, size_t j)
{
    return smx_max(i, j) * (smx_max(i, j) + 1) / 2 + smx_min(i, j);
}

static inline size_t smx_conditional_entries(const smx_gaussians *gaussians, size_t cells)
{
    return gaussians->form == SMX_FORM_DIAGONAL ? cells : smx_multiply_sizes(cells, cells + 1) / 2;
}

/* C = AB. B and C have padded rows. A may be row-major or column-major. The row counts of A and C
 * must be allocated padded too. */
typedef struct smx_product {
    size_t rows;
    size_t depth;
    size_t columns;
    const double *a;
    size_t a_row_step;
    size_t a_depth_step;
    const double *b;
    size_t b_stride;
    double *c;
    size_t c_stride;
} smx_product;

typedef struct smx_sparse_row {
    size_t count;
    const uint32_t *columns;
    const double *values;
} smx_sparse_row;

typedef struct smx_tile_kernels {
    size_t lanes;
    size_t panel_rows;
    size_t tile_rows;

    /* Fills `panels` and `rows` with the rows of `x` that `order` lists. */
    void (*load)(const smx_tile *tile, const double *x, size_t stride, const uint32_t *order,
                 const smx_gaussians *gaussians);

    /* Sets `weights` to `row_weights` or, if that is NULL, to `uniform_weight`. */
    void (*set_weights)(const smx_tile *tile, const double *row_weights, double uniform_weight);

    /* Sets each active component's scores to ln π + ln N(x; μ, Σ). */
    void (*score)(const smx_tile *tile, const smx_gaussians *gaussians);

    /* Turns scores into weight × responsibility, sets `log_densities` and returns weighted sums. */
    smx_tile_sums (*normalise)(const smx_tile *tile);

    /* Adds each active component's scores to its count, which is always a double. */
    void (*count)(const smx_tile *tile, double *counts);

    /* Adds each active component's Σ γ (x − mean) and, unless NULL, Σ γ (x − mean)² by feature. */
    void (*accumulate_diagonal)(const smx_tile *tile, const double *means, double *sums,
                                double *squares);

    /* Adds Σ γ (x − mean) and the lower triangle of Σ γ (x − mean)(x − mean)ᵀ. */
    void (*scatter)(const smx_tile *tile, const double *gamma, const double *mean, double *sum,
                    double *square);

    /* Adds sums in this precision to the doubles in `to`, and zeroes `from`. It holds one row, or a
     * lower triangle. */
    void (*transfer)(double *to, double *from, size_t rows, size_t features);

    /* Converts one row or a lower triangle to this precision, times any column `factors`. */
    void (*convert)(double *to, const double *from, size_t rows, size_t features,
                    const double *factors);
} smx_tile_kernels;

typedef struct smx_kernels {
    const char *name;
    smx_tile_kernels doubles;
    const smx_tile_kernels *singles;

    /* Replaces normal, positive numbers, in whole vectors, by their logs. */
    void (*logarithms)(double *values, size_t count);

    /* Conditions the tile's active components on the observed cells of `x`. `features` lists the
     * missing ones, in order, and then the rest. If `same_pattern`, the covariances and corrections
     * in `out` are reused. */
    void (*condition)(const smx_tile *tile, const smx_gaussians *gaussians, const double *x,
                      const uint32_t *features, size_t missing_count, bool same_pattern,
                      const smx_conditional *out);

    /* Replaces the upper triangle of Σ by U, where Σ = UᵀU, and writes W = U⁻ᵀ. Returns the first
     * feature whose pivot is not positive, or `features` if there is none. */
    size_t (*factor)(double *matrix, double *inverse, size_t features);

    /* Writes the lower triangle of WᵀW. */
    void (*gram)(const double *inverse, double *product, size_t features);

    /* Writes AᵀB for square matrices, with a row stride of `product_stride`. */
    void (*multiply)(double *product, size_t product_stride, const double *a, const double *b,
                     size_t features);

    /* The dot product of each of `count` rows with `other`. */
    void (*dots)(const double *rows, size_t count, const double *other, size_t features,
                 double *results);

    /* The squared distance from `point` of each of the `count` points interleaved in `blocks`. */
    void (*distances)(const double *blocks, size_t count, const double *point, size_t features,
                      double *results);

    /* Applies a Givens rotation to each pair (first[i], second[i]). */
    void (*rotate)(double *first, double *second, size_t length, double cosine, double sine);

    /* Each row of the product has the same bits, whatever its row index in A. */
    void (*product)(const smx_product *product);

    /* `matrix` has a row of padded length `stride` for each column of `row`. The first sets `sums`
     * to row × matrix, and the second adds rowᵀ × factors to `matrix`. */
    void (*gather_sparse)(const smx_sparse_row *row, const double *matrix, size_t stride,
                          double *sums);
    void (*scatter_sparse)(const smx_sparse_row *row, const double *factors, size_t stride,
                           double *matrix);

    /* Replaces each finite value by its asinh and, unless NULL, writes the log of the derivative.
     */
    void (*inverse_sinh)(double *values, double *log_slopes, size_t count);
} smx_kernels;

extern const smx_kernels smx_baseline_kernels;
extern const smx_kernels smx_avx2_kernels;
extern const smx_kernels smx_avx512_kernels;
extern const smx_tile_kernels smx_baseline_singles;
extern const smx_tile_kernels smx_avx2_singles;
extern const smx_tile_kernels smx_avx512_singles;

const smx_kernels *smx_choose_kernels(void);

#endif
