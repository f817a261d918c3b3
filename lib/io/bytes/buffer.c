#include "io/bytes/buffer.h"

#include <stdlib.h>
#include <string.h>

smx_status smx_buffer_reserve(smx_byte_buffer *buffer, size_t extra_size, smx_error *error)
{
    if (buffer->bytes && extra_size <= buffer->capacity - buffer->size)
        return SMX_OK;
    size_t capacity;
    if (ckd_add(&capacity, buffer->size, smx_max(extra_size, buffer->size / 4 + 256)) ||
        capacity > PTRDIFF_MAX)
        return SMX_OUT_OF_MEMORY(error, extra_size);
    void *bytes = realloc(buffer->bytes, capacity);
    if (!bytes)
        return SMX_OUT_OF_MEMORY(error, capacity - buffer->capacity);
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return SMX_OK;
}

smx_status smx_buffer_append(smx_byte_buffer *buffer, const void *bytes, size_t size,
                             smx_error *error)
{
    SMX_TRY(smx_buffer_reserve(buffer, size, error));
    if (size > 0)
        memcpy(smx_buffer_end(buffer), bytes, size);
    buffer->size += size;
    return SMX_OK;
}
