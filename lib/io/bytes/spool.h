/* An append-only byte store, in memory or spilled to a temporary file. */
#ifndef SMX_IO_BYTES_SPOOL_H
#define SMX_IO_BYTES_SPOOL_H

#include "io/bytes/buffer.h"

/* A zeroed spool is empty. To append without a copy, reserve and fill bytes in `buffer`, then call
 * smx_spool_commit(). */
typedef struct smx_spool {
    smx_byte_buffer buffer;
    size_t size;
    bool is_spilled;
    int descriptor;
} smx_spool;

smx_status smx_spool_commit(smx_spool *spool, size_t size, smx_error *error);

smx_status smx_spool_append(smx_spool *spool, const void *bytes, size_t size, smx_error *error);

/* Moves the contents to an unlinked temporary file. It does nothing if the spool is already
 * spilled. */
smx_status smx_spool_spill(smx_spool *spool, smx_error *error);

/* Copies `size` bytes from `offset` to `bytes`. It is thread-safe. */
smx_status smx_spool_read(const smx_spool *spool, size_t offset, size_t size, void *bytes,
                          smx_error *error);

void smx_spool_free(smx_spool *spool);

/* Reads exactly `size` bytes at `offset`. `name` is the file's name in messages. */
smx_status smx_read_at(int descriptor, const char *name, size_t offset, size_t size, void *bytes,
                       smx_error *error);

#endif
