/* Atomic file output, and CSV output that escapes spreadsheet formulas and control characters. */
#ifndef SEMIMIX_OUTPUT_H
#define SEMIMIX_OUTPUT_H

#include <semimix/status.h>
#include <stdio.h>

SMX_BEGIN_DECLS

/* An open output file. The first write error is recorded, and smx_output_close() reports it. */
typedef struct smx_output smx_output;

/* Opens a temporary file that replaces `path` on a successful close. NULL or "-" is standard
 * output; that, a pipe or a device is written directly. */
smx_status smx_output_open(const char *path, smx_output **output, smx_error *error);

/* Closes and frees `output`, which may be NULL. If `status` is SMX_OK, it commits the file and
 * returns any write error. Otherwise it discards the file and returns `status`. */
smx_status smx_output_close(smx_output *output, smx_status status, smx_error *error);

/* Returns the underlying stream, for text that is not CSV. Use it only between rows, and do not
 * close it. */
FILE *smx_output_stream(smx_output *output);

/* Appends a CSV field, quoted if necessary. Text that a spreadsheet would evaluate as a formula is
 * escaped with a leading apostrophe, which the table reader removes. */
void smx_put_text(smx_output *output, const char *text);

/* Disables formula escaping, for output that only programs read. */
void smx_output_write_bare_text(smx_output *output);

/* Appends a CSV field that parses back to exactly `value`, in any locale. NaN is an empty field. */
void smx_put_number(smx_output *output, double value);

/* Ends a CSV row. */
void smx_end_row(smx_output *output);

/* A callback that appends the fields of `row`, without ending it. It must be thread-safe. */
typedef void smx_row_writer(smx_output *output, size_t row, const void *context);

/* Appends `rows` rows in order, formatting them on `threads` threads (0 means all processors).
 * Then flushes them, and fails if any write has failed so far. */
smx_status smx_put_rows(smx_output *output, size_t rows, smx_row_writer *writer,
                        const void *context, size_t threads, smx_error *error);

/* Copies `text` into `buffer` with control characters and invalid UTF-8 escaped as \xNN, so that it
 * is safe on a terminal. Text over `size` bytes is truncated with "...". Returns `buffer`. */
const char *smx_printable(const char *text, char *buffer, size_t size);

/* Returns the display width of printable `text`, in terminal columns. */
size_t smx_text_width(const char *text);

/* smx_printable() with a buffer that lasts to the end of the enclosing block. C only. */
#define SMX_PRINTABLE(text) smx_printable(text, (char[256]){0}, 256)

SMX_END_DECLS

#endif
