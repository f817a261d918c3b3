/* One pass that validates every row and collects the statistics that need the whole table. */
#ifndef SMX_DATA_PROFILE_H
#define SMX_DATA_PROFILE_H

#include "data/rows.h"

/* Rows are stratified by label: one stratum per class, then soft labels, then unlabelled rows. */
static inline size_t smx_count_strata(size_t classes)
{
    return classes + 2;
}

static inline size_t smx_get_stratum(int label, size_t classes)
{
    return label == SMX_UNLABELLED ? classes + 1 : smx_min((size_t)label, classes);
}

/* The maximum number of outlier cells, and of distinct excluded values, at either end of a column.
 */
constexpr size_t SMX_MAX_OUTLIER_CELLS = 8;

/* The `label` or `row_hash` of an extreme value whose rows differ in that respect. */
constexpr double SMX_MIXED = -2;

/* A distinct value at one end of a column, and a summary of the rows that have it. */
typedef struct smx_extreme {
    double value;
    double cell_count;
    double labelled_count;
    double label;    /* common to the labelled rows */
    double row_hash; /* common to all the rows */
} smx_extreme;

/* Contains only doubles, so that it can be gathered across ranks. */
typedef struct smx_column_profile {
    double observed_count;
    double hash[2]; /* equal for equal columns */
    /* The largest distinct values of −x and of x, in descending order and padded with −∞. */
    smx_extreme extremes[2][SMX_MAX_OUTLIER_CELLS + 1];
} smx_column_profile;

/* Counts over all ranks. Rows of weight 0 are included only in the first two counts. */
typedef struct smx_data_profile {
    size_t row_count;
    size_t unlabelled_row_count;
    size_t *stratum_row_counts;    /* the unlabelled stratum is empty if `labelled_only` */
    size_t *lower_rank_row_counts; /* per stratum, the rows on lower ranks */
    double *stratum_weights;
    size_t missing_cell_count;
    smx_column_profile *columns;
} smx_data_profile;

smx_status smx_compute_data_profile(smx_pool *pool, const smx_rows *rows, bool labelled_only,
                                    size_t threads, smx_data_profile *profile, smx_error *error);

#endif
