/* Parallel parsing of a file's current block. */
#ifndef SMX_IO_PARSE_BLOCK_H
#define SMX_IO_PARSE_BLOCK_H

#include "base/number.h"
#include "io/file/binding.h"
#include "io/parse/spellings.h"

/* The output buffers for one block. A span with a NULL `start` marks a cell that was binary, not
 * text. */
typedef struct smx_parsed_block {
    double *x; /* rows × features */

    /* If not NULL, mapped doubles or floats that replace `x` and are only validated. */
    const void *mapped_cells;

    const smx_dictionary *spellings; /* if not NULL, `label_spellings` receives indices into this */
    smx_vocabulary *vocabulary;
    bool *unseen; /* NULL, or rows × features: the cell's level is not in the model */

    /* smx_allocate_parsed_block() allocates the remaining fields. */
    double *extras; /* rows × extras */
    smx_span *labels;
    double *label_numbers;
    smx_span *cells; /* rows × columns, or NULL without `keep_cells` */
    double *cell_numbers;
    size_t *label_spellings; /* per row: its label's spelling index, or SMX_NOT_FOUND */
    size_t *all_columns;
    smx_column_list text_columns; /* the feature columns that may hold text */
    size_t *text_indices;         /* per column: its index in `text_columns` */
    smx_span *text_cells;         /* rows × text columns; `start` is NULL unless the cell is text */
} smx_parsed_block;

/* Allocates the buffers for one block from `file->pool`. */
smx_status smx_allocate_parsed_block(smx_file *file, const smx_binding *binding, bool keep_cells,
                                     smx_parsed_block *parsed, smx_error *error);

/* Parses the current block. The thread count must be positive. An error always refers to the first
 * invalid row. */
smx_status smx_parse_block(const smx_file *file, const smx_binding *binding,
                           const smx_parsed_block *parsed, size_t threads, smx_error *error);

/* Returns the label of `row`, which may be formatted into `buffer`. It is empty if the file has no
 * label column. */
smx_span smx_get_parsed_label(const smx_file *file, const smx_binding *binding,
                              const smx_parsed_block *parsed, size_t row,
                              char buffer[SMX_NUMBER_BUFFER_SIZE]);

/* Returns a cell's original text, except that a number is reformatted into `buffer` if it has a
 * comma. It requires `keep_cells`. */
smx_span smx_get_parsed_cell(const smx_file *file, const smx_parsed_block *parsed, size_t row,
                             size_t column, char buffer[SMX_NUMBER_BUFFER_SIZE]);

#endif
