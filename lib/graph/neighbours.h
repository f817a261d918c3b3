/* Which rows are near each other. */
#ifndef SMX_GRAPH_NEIGHBOURS_H
#define SMX_GRAPH_NEIGHBOURS_H

#include "base/memory.h"

/* Enough to reach across the gaps that chance leaves in a thin curve. */
constexpr size_t SMX_NEIGHBOURS = 10;

/* Two points, the second of which is among the first's nearest. */
typedef struct smx_link {
    uint32_t ends[2];
    bool mutual; /* the reverse holds too, and is not listed */
} smx_link;

/* Lists the links among `count` points of `d` coordinates, and returns how many there are. `links`
 * has capacity for count × SMX_NEIGHBOURS. O(count² × d) at worst. */
size_t smx_link_neighbours(smx_pool *pool, const double *points, size_t count, size_t d,
                           size_t threads, smx_link *links);

#endif
