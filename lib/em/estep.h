/* The E-step. It sorts a batch's rows into tiles that allow the same components, and computes each
 * tile's responsibilities. Fitting, prediction and imputation all consume its tiles. */
#ifndef SMX_EM_ESTEP_H
#define SMX_EM_ESTEP_H

#include "em/missing.h"

/* A row is fixed if it has no missing cell and its label allows one component, so that its
 * responsibility is 1 for any parameters. All other rows are latent. */
typedef enum smx_row_filter {
    SMX_FIXED_ROWS,
    SMX_LATENT_ROWS,
    SMX_INCOMPLETE_ROWS,
    SMX_ALL_ROWS
} smx_row_filter;

typedef struct smx_estep {
    const smx_density *density;
    smx_mask mask;
    bool for_statistics;

    /* The density's double-precision kernels and parameters, unless smx_estep_set_precision
     * replaced them. */
    const smx_tile_kernels *kernels;
    const smx_gaussians *gaussians;

    /* The current tile, whose scores are weight × responsibility. */
    smx_tile tile;
    const uint32_t *row_indices; /* the tile's rows, as indices into `block` */
    bool incomplete;             /* the tile has missing cells, described by `missing` */
    smx_missing missing;
    double *indicators; /* level indicators: one padded row per tile row */
    double *products;   /* scratch for matrix products with `indicators` */
    smx_tile_sums sums;
    double log_mask; /* Σ weight × responsibility × ln m */

    /* NULL, or a term to add to the score of each row of `block` under each component. */
    double *log_prior_ratios;

    smx_batch block;
    smx_row_filter filter;
    double unlabelled_weight;
    uint32_t *order;       /* indices of the selected rows, sorted by bucket */
    uint32_t *sort_buffer; /* (row, bucket) pairs */
    double *row_weights;   /* the tile's row weights, if they are unequal */
    size_t copied_cells;   /* capacity of `tile.rows` */
    size_t *bucket_ends;
    size_t bucket;
    size_t position;
} smx_estep;

/* Allocates for batches of up to `max_rows`. Rows may have missing cells if `density` was created
 * with `has_missing`. */
void smx_estep_create(smx_pool *pool, const smx_density *density, const smx_mask *mask,
                      size_t max_rows, bool for_statistics, smx_estep *estep);

/* Switches precision. Only the kernels can read a single-precision tile. */
void smx_estep_set_precision(smx_estep *estep, const smx_tile_kernels *kernels,
                             const smx_gaussians *gaussians);

void smx_estep_begin(smx_estep *estep, const smx_batch *block, smx_row_filter filter,
                     double unlabelled_weight);

/* Advances to the next tile. Returns false at the end of the batch. */
bool smx_estep_next(smx_estep *estep);

/* Returns weight × posterior probability of a class, for a row of a tile that allows every
 * class. */
static inline double smx_estep_class_score(const smx_estep *estep, size_t row, size_t class_index)
{
    const smx_density *density = estep->density;
    double sum = 0;
    for (size_t a = density->class_starts[class_index]; a < density->class_starts[class_index + 1];
         a++)
        sum += estep->tile.scores[density->by_class[a] * SMX_TILE_ROWS + row];
    return sum;
}

/* Adds Σ weight × responsibility × indicator to each active term's padded row of `counts`. */
void smx_estep_count_levels(const smx_estep *estep, double *counts);

/* Returns the current tile without the background among its active terms. */
smx_tile smx_estep_gaussians(const smx_estep *estep);

#endif
