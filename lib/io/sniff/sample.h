/* A sample of a text file's first records, from which its layout is inferred. */
#ifndef SMX_IO_SNIFF_SAMPLE_H
#define SMX_IO_SNIFF_SAMPLE_H

#include "io/csv/cell.h"
#include "io/sniff/schema.h"

typedef struct smx_sampled_row {
    smx_record record;
    size_t field_count;
    size_t used_width;  /* the field count without trailing empty fields */
    bool follows_blank; /* a blank or separator-only line precedes the row */
    smx_record comment; /* the comment on the previous line, unless `start` is NULL */
} smx_sampled_row;

constexpr size_t SMX_MAX_SAMPLE_ROWS = 1000;

typedef struct smx_record_sample {
    char separator;
    const char *missing_markers; /* smx_read_options.missing */
    size_t row_count;
    size_t width; /* the most frequent field count */
    smx_sampled_row rows[SMX_MAX_SAMPLE_ROWS];
} smx_record_sample;

/* Skips `options->skip` lines, and buffers enough text for the sample. */
smx_status smx_buffer_sample(smx_window *window, const smx_read_options *options,
                             smx_record_sample *sample, smx_error *error);

/* After smx_buffer_sample(), detects the separator and collects the rows. Fails if there are none.
 */
smx_status smx_read_sample(smx_window *window, const smx_read_options *options,
                           smx_record_sample *sample, smx_error *error);

/* The positions of the header and of the first data row. */
typedef struct smx_header_position {
    size_t first_row;  /* the index in the sample of the first data row */
    smx_record header; /* `start` is NULL if there is no header */
    bool is_numbered;  /* the header is 0, 1, 2, ... as pandas writes it */
} smx_header_position;

/* Fails if the header is ambiguous, or has more rows than `options->header_rows` allows. */
smx_status smx_find_header(const smx_record_sample *sample, const char *name,
                           const smx_read_options *options, smx_header_position *position,
                           smx_error *error);

#endif
