/* Overflow-checked sizes, and memory pools whose allocations are freed together. */
#ifndef SMX_BASE_MEMORY_H
#define SMX_BASE_MEMORY_H

#include "base/error.h"

#include <stdckdint.h>

/* Returns a × b, or SIZE_MAX on overflow, so that an allocation of that size fails. */
static inline size_t smx_multiply_sizes(size_t a, size_t b)
{
    size_t product;
    return ckd_mul(&product, a, b) ? SIZE_MAX : product;
}

static inline size_t smx_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t smx_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t smx_round_up(size_t count, size_t multiple)
{
    return (count + multiple - 1) / multiple * multiple;
}

/* A zero-initialised pool is empty. Make all allocations, then check once with SMX_POOL_STATUS. */
typedef struct smx_pool {
    void *last_block;
    size_t failed_bytes; /* size of the first failed allocation, or 0 */
} smx_pool;

/* Returns zeroed memory that is aligned for any SIMD vector, or NULL. */
void *smx_pool_allocate(smx_pool *pool, size_t count, size_t size);

/* Both functions return a copy in `pool`, or NULL. */
void *smx_pool_copy(smx_pool *pool, const void *items, size_t count, size_t size);
char *smx_pool_copy_text(smx_pool *pool, const char *text);

/* Frees all allocations and resets `pool`, which may itself be stored in one of them. */
void smx_pool_free(smx_pool *pool);

#define SMX_ALLOCATE(pool, type, count) ((type *)smx_pool_allocate(pool, count, sizeof(type)))

#define SMX_OUT_OF_MEMORY(error, bytes)                                                            \
    SMX_FAIL(error, SMX_NO_MEMORY, "out of memory: cannot allocate %.3g MB", (double)(bytes) / 1e6)

#define SMX_POOL_STATUS(pool, error)                                                               \
    ((pool)->failed_bytes ? SMX_OUT_OF_MEMORY(error, (pool)->failed_bytes) : SMX_OK)

#endif
