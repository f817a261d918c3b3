/* A growable byte array. */
#ifndef SMX_IO_BYTES_BUFFER_H
#define SMX_IO_BYTES_BUFFER_H

#include "base/memory.h"

/* A zeroed buffer is empty. The owner frees `bytes`. */
typedef struct smx_byte_buffer {
    void *bytes;
    size_t size;
    size_t capacity;
} smx_byte_buffer;

/* Ensures capacity for `extra_size` bytes after the first `size`. It may reallocate `bytes`. */
smx_status smx_buffer_reserve(smx_byte_buffer *buffer, size_t extra_size, smx_error *error);

smx_status smx_buffer_append(smx_byte_buffer *buffer, const void *bytes, size_t size,
                             smx_error *error);

static inline void *smx_buffer_end(const smx_byte_buffer *buffer)
{
    return (char *)buffer->bytes + buffer->size;
}

#endif
