#ifndef SMX_IO_BYTES_OUTPUT_H
#define SMX_IO_BYTES_OUTPUT_H

#include "base/text.h"
#include "io/bytes/buffer.h"

#include <limits.h>

struct smx_output {
    char *stream_buffer;     /* the setvbuf() buffer of a temporary file */
    FILE *stream;            /* NULL in a per-thread output, which only accumulates `pending` */
    smx_byte_buffer pending; /* text not yet written to `stream` */
    bool is_in_row;
    bool is_terminal;
    bool is_unescaped; /* formulas are written with no leading apostrophe */
    int error_number;  /* errno of the first failure, or 0 */

    char *name;                    /* the path as messages show it */
    char *target_path;             /* the file to replace, or NULL for direct output */
    char temporary_path[PATH_MAX]; /* the file that is renamed to `target_path` */
    bool is_temporary_linked;      /* `temporary_path` exists in its directory */
    bool copies_in_place; /* the target is overwritten, not replaced, to preserve its owner */
};

/* Writes `text` to the stream, and clears it. */
void smx_output_write(smx_output *output, smx_byte_buffer *text);

/* Returns SMX_IO_ERROR if any write has failed. */
smx_status smx_output_get_status(const smx_output *output, smx_error *error);

/* smx_put_text() for a span. */
void smx_put_span(smx_output *output, smx_span text);

/* Removes the leading apostrophe that smx_put_text() adds to a spreadsheet formula. */
smx_span smx_unescape_formula(smx_span text);

#endif
