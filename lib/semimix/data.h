/* Input data: in a matrix, read through a callback, or distributed among processes. */
#ifndef SEMIMIX_DATA_H
#define SEMIMIX_DATA_H

#include <gsl/gsl_matrix_double.h>
#include <gsl/gsl_matrix_float.h>
#include <semimix/status.h>
#include <stdint.h>

SMX_BEGIN_DECLS

/* The label of a row whose class is unknown. */
#define SMX_UNLABELLED (-1)

/* The levels of a category. Its cells hold their codes 0, 1, ..., or NaN where missing. A column
 * with no levels is numeric. */
typedef struct smx_levels {
    size_t count;
    const char *const *names;
} smx_levels;

/* Rows that are read in batches through a callback, for tables that do not fit in memory. */
typedef struct smx_source {
    size_t rows;
    size_t features;
    bool has_labels;
    bool has_weights;
    /* Fills `x` (count × features, row by row) with the rows from `first` on, and `labels` and
     * `weights` if the source has them. Several threads call it at once. */
    smx_status (*read)(void *context, size_t first, size_t count, double *x, int *labels,
                       double *weights, smx_error *error);
    void *context;
} smx_source;

/* A communicator: processes (ranks) that fit one table together. Each rank holds zero or more rows,
 * and the table is their concatenation in rank order. All ranks make the same calls with the same
 * options. */
typedef struct smx_group {
    size_t rank;
    size_t size;
    /* All-reduce: replaces each value by its sum over the ranks, identically on every rank. It is
     * called only from the thread that called the library. */
    void (*sum)(void *context, double *values, size_t count);
    void *context;
} smx_group;

#define SMX_MAX_SPARSE_COLUMNS (1 << 24)

/* Documents, or other sparse rows, in compressed sparse row (CSR) form. Row i has the cells from
 * starts[i] to before starts[i + 1], in distinct columns. They are fitted by multinomials. */
typedef struct smx_sparse {
    size_t row_count;
    size_t column_count; /* at most SMX_MAX_SPARSE_COLUMNS */
    const size_t *starts;
    const uint32_t *columns;
    const double *values; /* finite */
    /* NULL, or each column's word. The values are then counts, and columns are matched to a model's
     * terms by word instead of by index. */
    const char *const *words;
} smx_sparse;

/* A table to fit. The library borrows these pointers and never writes through them. Fields that
 * do not apply stay zero. */
typedef struct smx_data {
    const gsl_matrix *x; /* one row per observation; NaN marks a missing cell */

    /* Per row: SMX_UNLABELLED, a class below `classes`, or `classes` + r for row r of
     * `soft_labels`. NULL leaves every row unlabelled. */
    const int *labels;
    size_t classes;
    /* One column per class, from 0 (excluded) to 1. A row of zeros and ones is a set of candidate
     * classes. */
    const gsl_matrix *soft_labels;

    const double *weights; /* per row, not negative; NULL means all 1 */

    const char *const *feature_names; /* NULL means x1, x2, ... */
    const char *const *class_names;   /* NULL means 0, 1, ... */

    const smx_source *source; /* replaces `x`, `labels` and `weights` */
    const smx_group *group;

    const smx_levels *levels; /* per column; NULL means that all are numeric */

    /* Replaces `x`. It is not copied, and gives the same results as the same values in `x`. */
    const gsl_matrix_float *x_float;

    /* Per local row: a key that is equal, on every rank, for replicates of one specimen. It is in
     * memory even with `source`. NULL means that the rows are independent. */
    const uint64_t *row_groups;

    /* Replaces `x`, unless that has one column, whose cells then select rows of this by index. */
    const smx_sparse *sparse;
} smx_data;

/* Collective: if `status` is a failure on any rank, every rank gets the status and message of the
 * lowest failing rank. If `group` is NULL, returns `status`. */
smx_status smx_group_agree(const smx_group *group, smx_status status, smx_error *error);

SMX_END_DECLS

#endif
