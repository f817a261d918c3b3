/* Approximate nearest neighbours, by an inverted file of k-means cells. */
#ifndef SMX_GRAPH_NEAREST_H
#define SMX_GRAPH_NEAREST_H

#include "base/memory.h"
#include "kernel/graph.h"

typedef struct smx_point_set {
    size_t count;
    size_t dimensions;
    const float *x; /* [point][dimension], finite */
} smx_point_set;

typedef struct smx_nearest_config {
    size_t neighbour_count;
    size_t probe_count; /* cells searched for each query; more give a higher recall */
    size_t thread_count;
} smx_nearest_config;

/* The index in a list's unused entries, which come last. */
constexpr uint32_t SMX_NO_NEIGHBOUR = UINT32_MAX;

/* Writes `neighbour_count` points for each query, nearest first. The search is exact for up to
 * about 2,000 points, and takes O(queries × dimensions × probe_count × log points) beyond that. */
smx_status smx_find_nearest(const smx_point_set *points, const smx_point_set *queries,
                            const smx_nearest_config *config, smx_neighbour *neighbours,
                            smx_error *error);

/* Counting sort: `order` gets the indices below `count` by rising key, and `starts` the position
 * of each key's first index, with `count` at starts[key_count]. */
void smx_group_by_key(const uint32_t *keys, size_t count, size_t key_count, uint32_t *starts,
                      uint32_t *order);

#endif
