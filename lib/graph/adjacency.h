/* A weighted, undirected graph in compressed sparse rows. */
#ifndef SMX_GRAPH_ADJACENCY_H
#define SMX_GRAPH_ADJACENCY_H

#include "graph/nearest.h"

typedef struct smx_adjacency {
    size_t node_count;
    uint32_t *offsets; /* of each node's edges, and the end of the last */
    uint32_t *targets; /* every edge is stored once in each direction */
    float *weights;    /* positive */
    float *degrees;    /* the weight of each node's edges, including any that were contracted */
} smx_adjacency;

typedef struct smx_link_config {
    size_t neighbour_count;
    float decay;
} smx_link_config;

/* Labels must not leak across narrow gaps, so they get few edges that decay fast. Communities would
 * then break into small dense groups. */
constexpr smx_link_config SMX_LABEL_LINKS = {10, 4};
constexpr smx_link_config SMX_COMMUNITY_LINKS = {15, 1};

/* In distances, a feature is divided by its range. That removes units, yet keeps columns that share
 * one, such as pixels, in proportion. A projection has already done so for its components. */
static inline double smx_get_feature_unit(size_t feature, size_t projected_count, double range)
{
    return feature < projected_count || !(range > 0) ? 1 : range;
}

/* Links each of two or more points to its nearest neighbours. An edge has the weight
 * exp(−decay × d² / (rᵢ rⱼ)), where r is the distance to a point's last neighbour, and twice that
 * if each point chose the other. */
smx_status smx_build_adjacency(smx_pool *pool, const smx_point_set *points, smx_link_config links,
                               size_t thread_count, smx_adjacency *graph, smx_error *error);

/* The fraction of the edge weight that joins nodes of different `parts`. */
double smx_compute_cut(const smx_adjacency *graph, const uint32_t *parts);

/* The cut as a fraction of that which chance gives parts of the same volumes; 1 if there is only
 * one part. Sets `volumes` as smx_compute_volumes does. */
double smx_compute_relative_cut(const smx_adjacency *graph, const uint32_t *parts,
                                size_t part_count, double *volumes);

/* Sets each part's fraction of the total degree, and returns the sum of their squares. That is the
 * fraction of the edge weight that would stay within the parts by chance. */
double smx_compute_volumes(const smx_adjacency *graph, const uint32_t *parts, size_t part_count,
                           double *volumes);

#endif
