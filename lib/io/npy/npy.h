/* Random access to NumPy .npy files. */
#ifndef SMX_IO_NPY_NPY_H
#define SMX_IO_NPY_NPY_H

#include "base/text.h"
#include "io/bytes/stream.h"

/* A one-dimensional array is treated as one column. */
typedef struct smx_npy {
    const char *name; /* NULL unless `descriptor` is open */
    int descriptor;
    size_t row_count;
    size_t column_count;

    size_t data_offset; /* the file offset of the first cell */
    char type;          /* the dtype's kind: f, i, u or b for numbers, U or S for text */
    size_t cell_size;
    bool is_byte_swapped;
    bool is_fortran_order;
} smx_npy;

/* Reads the header. `npy` must be zeroed, and closed even after a failure. It duplicates the
 * descriptor of `stream`, which is first copied to disk if it is not seekable. */
smx_status smx_npy_open(smx_npy *npy, smx_stream *stream, smx_error *error);

bool smx_npy_has_text(const smx_npy *npy);

/* Whether the file is a native, C-order array of exactly `columns`, of the floating type with
 * `cell_size` bytes. */
bool smx_npy_is_matrix_of(const smx_npy *npy, const size_t *columns, size_t width,
                          size_t cell_size);

/* Whether every value of the file's dtype converts to float exactly. */
bool smx_npy_fits_floats(const smx_npy *npy);

/* Fills `x` (count × width) from `columns`. An SMX_NO_COLUMN entry gives NaN. */
smx_status smx_npy_read(const smx_npy *npy, size_t first, size_t count, const size_t *columns,
                        size_t width, double *x, smx_error *error);

/* Replaces `text` by `count` cells of a string array, each as NUL-terminated UTF-8. */
smx_status smx_npy_read_text(const smx_npy *npy, size_t first, size_t count, smx_byte_buffer *text,
                             smx_error *error);

void smx_npy_close(smx_npy *npy);

#endif
