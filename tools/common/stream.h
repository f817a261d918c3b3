/* What predict and impute share: a MODEL, a DATA file that is streamed, and CSV output. */
#ifndef TOOLS_STREAM_H
#define TOOLS_STREAM_H

#include "common/command.h"

typedef struct stream_job {
    const char *paths[2]; /* MODEL, DATA */
    const char *output_path;
    smx_read_options read_options;

    smx_model *model;
    smx_reader *reader;
    smx_layout layout;
    size_t
        block_count; /* the header is written with the first block, so a bad file gives no output */
    smx_output *output;
} stream_job;

/* An argp child for the arguments and the shared options. Its input is a zeroed job. */
extern const struct argp stream_argp;

/* Opens all three files. `flags` are those of smx_reader_open. */
smx_status open_stream_job(stream_job *job, unsigned flags, smx_error *error);

/* Closes whatever is open, keeping the output only if `status` is SMX_OK. */
smx_status close_stream_job(stream_job *job, smx_status status, smx_error *error);

/* Puts a value of one of a model's inputs: a number, or the name of a category's level. */
void put_cell(smx_output *output, const smx_model *model, size_t input, double value);

/* Writes a header: a table's --keep columns, then the comma-separated `output_columns`. A kept
 * name that collides with one of those gets the prefix "input_". */
smx_status put_csv_header(smx_output *output, const smx_table *table, const char *output_columns,
                          smx_error *error);

/* Puts a row's kept cells, or empty ones if the table has no such row. */
void put_kept_cells(smx_output *output, const smx_table *table, size_t row);

/* Puts one cell: `prefix` followed by `suffix`. */
smx_status put_concatenated(smx_output *output, const char *prefix, const char *suffix,
                            smx_error *error);

#endif
