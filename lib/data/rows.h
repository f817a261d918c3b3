/* A uniform view of rows in a double matrix, a float matrix or a callback source. */
#ifndef SMX_DATA_ROWS_H
#define SMX_DATA_ROWS_H

#include "base/memory.h"
#include "data/group.h"

/* Consecutive rows in memory. `labels` and `weights` may be NULL. */
typedef struct smx_batch {
    size_t count;
    const double *x;
    size_t stride;
    const int *labels;
    const double *weights;
    const smx_sparse *documents; /* unless NULL, each row is one cell: its index in this */
} smx_batch;

static inline int smx_get_label(const smx_batch *block, size_t row)
{
    return block->labels ? block->labels[row] : SMX_UNLABELLED;
}

static inline double smx_get_weight(const smx_batch *block, size_t row)
{
    return block->weights ? block->weights[row] : 1;
}

/* The label mask m. A label indexes a pattern over the classes: all classes, one class, or a row of
 * `log_soft`. */
typedef struct smx_mask {
    size_t class_count;
    size_t soft_pattern_count;
    const double *log_soft; /* ln m: soft_pattern_count × class_count */
} smx_mask;

typedef struct smx_rows {
    smx_batch local;                /* this rank's rows; only `count` with a source */
    const gsl_matrix_float *floats; /* unless NULL, replaces `local.x` */
    const smx_source *source;
    const smx_group *group;
    smx_mask mask;

    size_t feature_count;
    const size_t *columns; /* each feature's column, ascending; NULL means all */
    const double *lower;   /* unless NULL, cells outside these limits read as missing */
    const double *upper;
    const uint64_t *row_groups; /* NULL, or a key per local row that replicates share */
    /* NULL, or the distinct values of 1 followed by the last columns, which are covariates. */
    const smx_batch *covariates;
    bool has_missing; /* some rank has a missing cell */

    /* Names for error messages. Either may be NULL. */
    const char *const *feature_names;
    const char *const *class_names;
} smx_rows;

/* Storage for rows that must be copied when they are fetched. */
typedef struct smx_batch_buffer {
    double *x;
    int *labels;
    double *weights;
} smx_batch_buffer;

/* Fails unless exactly one of `x`, `x_float` and `source` is set, or only `sparse`, as the next
 * three functions require. The cell of a sparse row is its index. */
smx_status smx_check_row_form(const smx_data *data, smx_error *error);

static inline size_t smx_get_row_count(const smx_data *data)
{
    if (data->source)
        return data->source->rows;
    if (data->x_float)
        return data->x_float->size1;
    return data->x ? data->x->size1 : data->sparse->row_count;
}

static inline size_t smx_get_column_count(const smx_data *data)
{
    if (data->source)
        return data->source->features;
    if (data->x_float)
        return data->x_float->size2;
    return data->x ? data->x->size2 : 1;
}

/* Copies `count` rows from `first` as doubles. `data->source` must be NULL. */
void smx_copy_rows(const smx_data *data, size_t first, size_t count, double *to);

/* Validates the dimensions and soft labels of `data`, and creates a view of all its columns. */
smx_status smx_rows_view(smx_pool *pool, const smx_data *data, smx_rows *rows, smx_error *error);

/* Returns a row count per fetch that keeps a buffer to a few megabytes. */
size_t smx_choose_batch_size(const smx_rows *rows);

smx_batch_buffer smx_batch_buffer_create(smx_pool *pool, const smx_rows *rows, size_t count);

/* Sets `block` to up to `count` rows from index `first`, copying into `buffer` if necessary. */
smx_status smx_rows_fetch(const smx_rows *rows, size_t first, size_t count,
                          const smx_batch_buffer *buffer, smx_batch *block, smx_error *error);

/* smx_rows_visit calls `visit` on consecutive batches of this rank's rows in [first, end). */
typedef smx_status smx_visitor(void *context, const smx_batch *block, size_t first,
                               smx_error *error);
smx_status smx_rows_visit(const smx_rows *rows, size_t first, size_t end, smx_visitor *visit,
                          void *context, smx_error *error);

/* smx_rows_visit with batches of up to `max_rows`. */
smx_status smx_rows_visit_by(const smx_rows *rows, size_t first, size_t end, size_t max_rows,
                             smx_visitor *visit, void *context, smx_error *error);

#endif
