/* Communities that maximise modularity: the edge weight within them, less `resolution` times what
 * chance would put there. */
#ifndef SMX_GRAPH_COMMUNITIES_H
#define SMX_GRAPH_COMMUNITIES_H

#include "graph/adjacency.h"

/* Numbers each node's community from 0. `*count` is the number of communities to find, or 0 to
 * choose it; it gets the number found, which is lower if the graph has too few parts. O(edges). */
smx_status smx_find_communities(const smx_adjacency *graph, uint64_t seed, size_t *count,
                                uint32_t *communities, smx_error *error);

#endif
