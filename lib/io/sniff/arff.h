/* Weka's ARFF format: a header that declares each attribute, then dense or sparse rows. */
#ifndef SMX_IO_SNIFF_ARFF_H
#define SMX_IO_SNIFF_ARFF_H

#include "io/sniff/schema.h"

bool smx_is_arff(smx_cursor cursor);

/* Fills in the schema, and leaves the window after the @data line. */
smx_status smx_read_arff_header(smx_window *window, smx_pool *pool, smx_schema *schema,
                                smx_error *error);

/* Skips blanks and any comment. Returns the next character of `rest`, or NUL at its end. */
char smx_arff_peek(smx_record *rest);

/* Consumes the name or value at the start of `rest`, unquoting and unescaping it in place. An
 * unquoted token ends at a comment or any of `delimiters`. Returns false if a quote is not closed.
 */
bool smx_arff_read_token(smx_record *rest, const char *delimiters, smx_span *text);

#endif
