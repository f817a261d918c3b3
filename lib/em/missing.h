/* The E-step for a tile with missing cells. Each component imputes them with its conditional means,
 * after which the kernels for complete rows apply. */
#ifndef SMX_EM_MISSING_H
#define SMX_EM_MISSING_H

#include "data/rows.h"
#include "em/density.h"

typedef struct smx_missing_row {
    size_t first_cell; /* index into the tile's list of missing cells */
    size_t missing;
    smx_conditional conditional; /* consecutive rows of one pattern share covariances */
} smx_missing_row;

typedef struct smx_missing {
    const smx_density *density;
    smx_missing_row *rows;
    size_t cells;          /* number of missing cells in the tile */
    uint32_t *features;    /* per missing cell: its feature index */
    uint32_t *row_indices; /* per missing cell: its row in the tile */
    size_t *panel_offsets; /* per missing cell: its offset in `tile.panels` */
    smx_conditional storage;

    size_t max_entries;
    double *workspace; /* for a row with many missing cells: two padded matrices and three rows */
} smx_missing;

void smx_missing_create(smx_pool *pool, const smx_density *density, smx_missing *missing);

/* Conditions the tile's active Gaussians on the rows that `order` lists, until the storage is full.
 * Returns the number of rows conditioned, which is at least 1. */
size_t smx_missing_condition(smx_missing *missing, const smx_batch *block, const uint32_t *order,
                             const smx_tile *tile);

/* Scores the observed cells under each active Gaussian. */
void smx_missing_score(const smx_missing *missing, const smx_tile *tile);

/* Writes a component's conditional means into the tile. */
void smx_missing_complete(const smx_missing *missing, const smx_tile *tile, size_t component);

/* Adds Σ γ × conditional covariance to a component's padded squares. */
void smx_missing_add_covariances(const smx_missing *missing, const smx_tile *tile, size_t component,
                                 double *squares);

/* Returns the centred mean and the variance of a row's missing cell number `cell`, under one term
 * of the mixture. */
void smx_missing_cell(const smx_missing *missing, size_t row, size_t cell, size_t term,
                      double *mean, double *variance);

#endif
