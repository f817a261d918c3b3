/* An open input file of any format: its columns, and its rows one block at a time. */
#ifndef SMX_IO_FILE_FILE_H
#define SMX_IO_FILE_FILE_H

#include "io/bytes/dictionary.h"
#include "io/npy/npy.h"
#include "io/sniff/schema.h"

#include <semimix/table.h>

typedef struct smx_file {
    smx_pool pool;
    const char *name; /* the name in messages */
    smx_window window;
    smx_npy npy;
    const smx_column *frame;

    smx_schema schema;
    const char **names;
    smx_dictionary exact_names; /* an entry's index is its column */
    /* Case-folded; an entry's count is 1 + its column, or SIZE_MAX if ambiguous. */
    smx_dictionary folded_names;

    const char *missing_markers; /* smx_read_options.missing */
    double *missing_codes;       /* the markers that are numbers */
    size_t missing_code_count;

    /* The end of this rank's range: a byte offset in text, otherwise a row index. */
    size_t end_offset;
    size_t pending_gap_count; /* separator-only lines, which become rows if data follows */
    bool has_content;         /* a header or a row has been read */

    size_t commented_row_count;  /* rows skipped because they start with # */
    size_t first_commented_line; /* the line number of the first such row */

    size_t block_capacity;
    size_t first_row; /* the index of the current block's first row, unless the file is text */
    size_t row_count;
    smx_record *records; /* the current block; `start` is NULL for a separator-only line */
} smx_file;

/* `file` must be zeroed, and closed even after a failure. */
smx_status smx_file_open(smx_file *file, const char *path, const smx_read_options *options,
                         smx_error *error);

/* smx_file_open() for in-memory `columns`, which must outlive `file`. */
smx_status smx_file_open_frame(smx_file *file, const smx_column *columns, size_t count,
                               size_t row_count, const smx_read_options *options, smx_error *error);

/* Extends a LIBSVM file's schema with the columns xN in `names`, which are 0 if the file never
 * mentions them. Other formats are unchanged. */
smx_status smx_file_add_sparse_columns(smx_file *file, const char *const *names, size_t count,
                                       smx_error *error);

/* Gives a LIBSVM file the sparse schema. Other formats are unchanged. */
smx_status smx_file_make_sparse(smx_file *file, smx_error *error);

/* Advances to the next block, of at most `max_rows` rows. At the end, `file->row_count` is 0. */
smx_status smx_file_next_block(smx_file *file, size_t max_rows, smx_error *error);

void smx_file_close(smx_file *file);

static inline bool smx_file_is_npy(const smx_file *file)
{
    return file->schema.format == SMX_NPY;
}

/* Whether the rows are text records, as opposed to random-access arrays. */
static inline bool smx_file_is_text(const smx_file *file)
{
    return file->schema.format < SMX_NPY;
}

/* Returns the line number of `row` of the current block, or its row number from 1 if the file is
 * not text. */
static inline size_t smx_file_get_line(const smx_file *file, size_t row)
{
    return smx_file_is_text(file) ? file->records[row].line : file->first_row + row + 1;
}

/* Fails with a message prefixed by the file, line and column of a cell in the current block. */
smx_status smx_report_cell_error(const smx_file *file, size_t row, size_t column, smx_error *error,
                                 const char *format, ...) __attribute__((format(printf, 5, 6)));

/* Formats the note that the file `name` has `count` commented-out rows, the first at `line`. */
void smx_format_commented_rows_note(const char *name, size_t count, size_t line, smx_error *note);

/* Returns the printable form of `path` for messages. */
const char *smx_make_display_name(smx_pool *pool, const char *path);

#endif
