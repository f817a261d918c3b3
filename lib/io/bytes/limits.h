/* Limits on input size. doc/formats.md lists them. */
#ifndef SMX_IO_BYTES_LIMITS_H
#define SMX_IO_BYTES_LIMITS_H

#include <stddef.h>

constexpr size_t SMX_MAX_LINE_BYTES = 64 << 20;
constexpr size_t SMX_MAX_COLUMNS = 1000000;
constexpr size_t SMX_MAX_CLASSES = 100000;
constexpr size_t SMX_MAX_LEVELS = 10000;     /* distinct spellings in one category column */
constexpr double SMX_MAX_SPARSE_CELLS = 4e9; /* rows × features of a LIBSVM table */

#endif
