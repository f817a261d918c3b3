/* Generated points, for the tests of the neighbour graph. */
#ifndef TESTS_GRAPH_POINTS_H
#define TESTS_GRAPH_POINTS_H

#include "base/random.h"
#include "graph/adjacency.h"
#include "support/suite.h"

#include <gsl/gsl_randist.h>

/* Standard normal points. Those of blob b, which are consecutive, are moved by `shift` along
 * dimension b. `*blobs` gets each point's blob. */
static inline smx_point_set draw_blobs(smx_pool *pool, const size_t *sizes, size_t blob_count,
                                       size_t dimensions, double shift, uint32_t **blobs)
{
    size_t count = 0;
    for (size_t b = 0; b < blob_count; b++)
        count += sizes[b];
    float *x = SMX_ALLOCATE(pool, float, count *dimensions);
    const gsl_rng *random = smx_random_create(pool, 1);
    *blobs = SMX_ALLOCATE(pool, uint32_t, count);
    for (size_t b = 0, i = 0; b < blob_count; b++)
        for (const size_t end = i + sizes[b]; i < end; i++) {
            (*blobs)[i] = (uint32_t)b;
            for (size_t j = 0; j < dimensions; j++)
                x[i * dimensions + j] = (float)(gsl_ran_ugaussian(random) + (j == b ? shift : 0));
        }
    return (smx_point_set){count, dimensions, x};
}

static inline smx_adjacency link_points(smx_pool *pool, const smx_point_set *points)
{
    smx_adjacency graph;
    smx_error error;
    ASSERT_OK(smx_build_adjacency(pool, points, SMX_COMMUNITY_LINKS, 2, &graph, &error));
    return graph;
}

#endif
