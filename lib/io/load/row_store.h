/* Storage for a table's rows: in memory within a budget, and otherwise on disk. */
#ifndef SMX_IO_LOAD_ROW_STORE_H
#define SMX_IO_LOAD_ROW_STORE_H

#include "io/bytes/spool.h"
#include "io/file/binding.h"
#include "io/parse/spellings.h"

/* The consecutive rows that came from one file. */
typedef struct smx_file_segment {
    const char *name;
    size_t first_row; /* the segment's first row in the store */
    size_t offset;    /* that row's index in the spool `x`, or in `npy` */
    smx_npy npy;      /* open only if the rows are read from the input file on demand */
    size_t *columns;  /* the columns of `npy` that are features */
} smx_file_segment;

/* A zeroed store with `budget` and `width` set is empty. */
typedef struct smx_row_store {
    smx_pool pool;
    size_t budget; /* the memory limit in bytes */
    size_t width;  /* the number of stored columns */
    size_t row_count;
    smx_column_list kept;             /* the columns to return, if reading drops or decodes any */
    const smx_vocabulary *vocabulary; /* NULL unless a column needs decoding */

    smx_byte_buffer segments;
    smx_spool x, labels, weights;
    smx_spool group_keys; /* per row, a uint64_t for each candidate group column */
    smx_spool lines;      /* (row, line) pairs, wherever line numbers are not consecutive */
    size_t next_line;
    bool is_on_disk;
    bool is_float;                /* `x` holds floats, in memory; the creator may set this */
    smx_byte_buffer parse_buffer; /* holds a parsed block of doubles if `is_float` */
    smx_byte_buffer mapping;      /* the mmap() region of a .npy file that is the only input */
    void *mapped_cells;           /* the first row within `mapping`, or NULL */

    size_t label_offset; /* the number of unused elements at the start of `labels` */
    const int *classes;  /* maps spelling indices to labels; NULL if `labels` is already mapped */
} smx_row_store;

/* Starts a segment for `file`. Unless `is_transformed` (parsing changes cells), a .npy file may be
 * read on demand or, if `is_only_file`, be mapped. */
smx_status smx_store_begin_file(smx_row_store *store, const smx_file *file,
                                const smx_column_list *features, bool is_only_file,
                                bool is_transformed, smx_error *error);

/* Sets `*x` to a buffer for the features of the next `row_count` rows, or to NULL if the file is
 * mapped. */
smx_status smx_store_reserve(smx_row_store *store, size_t row_count, double **x, smx_error *error);

/* Appends the current block of `file`, once its features are in the reserved buffer. */
smx_status smx_store_commit(smx_row_store *store, const smx_file *file, smx_error *error);

/* Spills the store to disk if `extra_size` more bytes would exceed the budget. */
smx_status smx_store_spill_if_full(smx_row_store *store, size_t extra_size, smx_error *error);

/* Returns the in-memory features from `row` on: floats if `store->is_float`, else doubles. */
void *smx_store_get_cells(const smx_row_store *store, size_t row);

/* Drops the columns that are not in `kept`, decodes spellings through `vocabulary`, and maps labels
 * through `classes`. Either of the last two may be NULL. */
void smx_store_finish(smx_row_store *store, smx_column_list kept, const smx_vocabulary *vocabulary,
                      const int *classes);

/* Implements smx_source.read. `x`, `labels` and `weights` may each be NULL. */
smx_status smx_store_read(void *context, size_t first, size_t count, double *x, int *labels,
                          double *weights, smx_error *error);

size_t smx_store_get_line(const smx_row_store *store, size_t row, const char **name);

static inline const smx_file_segment *smx_store_get_segments(const smx_row_store *store,
                                                             size_t *count)
{
    *count = store->segments.size / sizeof(smx_file_segment);
    return store->segments.bytes;
}

void smx_store_free(smx_row_store *store);

#endif
