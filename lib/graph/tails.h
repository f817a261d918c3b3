/* Heavy tails: components that have the centre and the shape of another, and are wider. */
#ifndef SMX_GRAPH_TAILS_H
#define SMX_GRAPH_TAILS_H

#include "pipeline/dataset.h"

/* Returns each component's parent, which is itself unless it is a tail, or NULL if allocation
 * fails. */
size_t *smx_attach_tails(smx_pool *pool, const smx_model *mixture);

/* The component at the end of a chain of parents. */
static inline size_t smx_find_root(const size_t *parents, size_t component)
{
    while (parents[component] != component)
        component = parents[component];
    return component;
}

#endif
