/* Detection of unsupported file formats by their magic numbers. */
#ifndef SMX_IO_BYTES_SIGNATURE_H
#define SMX_IO_BYTES_SIGNATURE_H

#include "base/text.h"

constexpr size_t SMX_SIGNATURE_BYTES = 256;

/* Fails with conversion instructions if `bytes`, the start of the file `name`, match an unsupported
 * format. */
smx_status smx_reject_unsupported_format(smx_span bytes, const char *name, smx_error *error);

#endif
