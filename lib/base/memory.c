#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

constexpr size_t ALIGNMENT = 64;
constexpr size_t OVERHEAD = ALIGNMENT + sizeof(void *); /* padding, and a link to the last block */

void *smx_pool_allocate(smx_pool *pool, size_t count, size_t size)
{
    const size_t bytes = smx_multiply_sizes(count, size);
    /* calloc, unlike aligned_alloc and memset, leaves large blocks untouched until used. */
    void **block = bytes < PTRDIFF_MAX - OVERHEAD ? calloc(1, bytes + OVERHEAD) : nullptr;
    if (!block) {
        if (!pool->failed_bytes)
            pool->failed_bytes = smx_max(bytes, 1);
        return nullptr;
    }
    *block = pool->last_block;
    pool->last_block = block;
    char *start = (char *)(block + 1);
    return start + -(uintptr_t)start % ALIGNMENT;
}

void *smx_pool_copy(smx_pool *pool, const void *items, size_t count, size_t size)
{
    void *copy = smx_pool_allocate(pool, count, size);
    return copy && count > 0 ? memcpy(copy, items, count * size) : copy;
}

char *smx_pool_copy_text(smx_pool *pool, const char *text)
{
    return smx_pool_copy(pool, text, strlen(text) + 1, 1);
}

void smx_pool_free(smx_pool *pool)
{
    void **block = pool->last_block;
    *pool = (smx_pool){};
    while (block) {
        void **previous_block = *block;
        free(block);
        block = previous_block;
    }
}
