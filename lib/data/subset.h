/* Stratified samples, on which model selection runs instead of the whole table. */
#ifndef SMX_DATA_SUBSET_H
#define SMX_DATA_SUBSET_H

#include "data/screen.h"

/* For tables of up to this many rows, the sample does not depend on the row order. */
constexpr size_t SMX_MAX_RANKED_ROWS = 20000;

/* A sample in memory, ordered by stratum: each class, then soft labels, then unlabelled rows. The
 * order of classes and rows depends only on cell values, and duplicate rows are adjacent. Every
 * rank holds the same sample. */
typedef struct smx_subset {
    smx_rows rows;
    size_t *stratum_row_counts;
    size_t *stratum_starts;
    size_t labelled_row_count; /* labelled rows precede unlabelled ones */
    double labelled_weight;
    double unlabelled_weight;
} smx_subset;

typedef struct smx_sampling {
    const size_t *stratum_row_counts;
    const size_t *lower_rank_row_counts; /* see smx_data_profile; NULL without a group */
    const smx_screen *screen;
    size_t labelled_count; /* approximate, as small classes are oversampled */
    size_t unlabelled_count;
    uint64_t seed;
    bool ignores_row_order; /* skips the sort that makes the sample order-independent */
} smx_sampling;

/* Draws a sample that does not depend on how the rows are stored or distributed among ranks. */
smx_status smx_subset_draw(smx_pool *pool, const smx_rows *rows, const smx_sampling *sampling,
                           smx_subset *subset, smx_error *error);

/* Replaces each set of duplicate rows by one row with their total weight. */
smx_status smx_subset_merge_copies(smx_pool *pool, smx_subset *subset, smx_error *error);

/* A row's hash is the sum of its cells' hashes. */
uint64_t smx_hash_cell(size_t feature, double cell);
uint64_t smx_hash_row(const double *row, size_t features);

#endif
