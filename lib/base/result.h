/* Result structs that own a memory pool, so that one call frees a result and all its arrays. */
#ifndef SMX_BASE_RESULT_H
#define SMX_BASE_RESULT_H

#include "base/memory.h"

typedef struct smx_result_header {
    alignas(max_align_t) smx_pool pool;
} smx_result_header;

/* Allocates a zeroed result, preceded by its pool. Returns NULL and sets `error` if allocation
 * fails. */
static inline void *smx_result_alloc(size_t size, smx_error *error)
{
    smx_pool pool = {};
    smx_result_header *header = smx_pool_allocate(&pool, 1, sizeof *header + size);
    if (!header) {
        (void)SMX_OUT_OF_MEMORY(error, size);
        return nullptr;
    }
    header->pool = pool;
    return header + 1;
}

static inline smx_pool *smx_result_pool(void *result)
{
    return &((smx_result_header *)result - 1)->pool;
}

static inline void smx_result_free(void *result)
{
    if (result)
        smx_pool_free(smx_result_pool(result));
}

#endif
