/* Spectral clustering of the graph of components. */
#ifndef SMX_GRAPH_SPECTRAL_H
#define SMX_GRAPH_SPECTRAL_H

#include "graph/components.h"

/* The graph's mixture in `count` groups with a low normalised cut, which also parts groups that
 * meet at a neck with no valley in it. NULL if it has too few components that are not point masses,
 * or if the pool is out of memory. */
smx_model *smx_group_spectrally(smx_pool *pool, const smx_component_graph *graph, size_t count);

#endif
