/* Collective operations built on smx_group.sum. A NULL group is a single rank. */
#ifndef SMX_DATA_GROUP_H
#define SMX_DATA_GROUP_H

#include "base/memory.h"

#include <semimix/data.h>

static inline size_t smx_group_size(const smx_group *group)
{
    return group ? group->size : 1;
}

static inline size_t smx_group_rank(const smx_group *group)
{
    return group ? group->rank : 0;
}

/* All-reduces `values` by summation. It is an all-gather if each rank fills a disjoint part of a
 * zeroed array. */
static inline void smx_group_sum(const smx_group *group, double *values, size_t count)
{
    if (group)
        group->sum(group->context, values, count);
}

/* smx_group_agree, inlined so that static analysers see that a local failure is never cleared. */
static inline smx_status smx_allreduce_status(const smx_group *group, smx_status local_status,
                                              smx_error *error)
{
    const smx_status global_status = smx_group_agree(group, local_status, error);
    return global_status != SMX_OK ? global_status : local_status;
}

#define SMX_GROUP_POOL_STATUS(group, pool, error)                                                  \
    smx_allreduce_status(group, SMX_POOL_STATUS(pool, error), error)

#endif
