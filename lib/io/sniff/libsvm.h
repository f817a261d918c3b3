/* LIBSVM's sparse format: a label, then INDEX:VALUE for each non-zero feature. */
#ifndef SMX_IO_SNIFF_LIBSVM_H
#define SMX_IO_SNIFF_LIBSVM_H

#include "io/sniff/schema.h"

bool smx_is_libsvm(smx_cursor cursor);

/* Scans the whole file for its largest index, fills in `schema` and rewinds the window. */
smx_status smx_scan_libsvm_schema(smx_window *window, const smx_read_options *options,
                                  smx_pool *pool, smx_schema *schema, smx_error *error);

/* Sets the schema's columns to label, x`first`, ..., x`last`, unless it `is_sparse`. */
smx_status smx_set_libsvm_columns(smx_schema *schema, size_t first, size_t last, smx_pool *pool,
                                  smx_error *error);

/* Consumes the label, which may be empty, from the start of `rest`. */
smx_span smx_libsvm_read_label(smx_record *rest);

/* Consumes the next INDEX:VALUE pair. Returns false at a comment or the end of the line. For a
 * malformed token, `*index` is SIZE_MAX and `*value` is the whole token. */
bool smx_libsvm_read_pair(smx_record *rest, size_t *index, smx_span *value);

#endif
