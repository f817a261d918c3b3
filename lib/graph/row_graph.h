/* The neighbour graph of a dataset's rows. */
#ifndef SMX_GRAPH_ROW_GRAPH_H
#define SMX_GRAPH_ROW_GRAPH_H

#include "graph/adjacency.h"
#include "pipeline/context.h"

/* Further principal components add more noise than signal to the distances. */
constexpr size_t SMX_GRAPH_DIMENSIONS = 50;

typedef struct smx_row_graph {
    smx_subset nodes; /* distinct rows; the same on every rank */
    bool has_all_rows;
    const double *scales; /* the unit of each feature, for k-means */
    size_t dimensions;
    smx_adjacency adjacency;
} smx_row_graph;

/* Draws as many rows as the memory limit allows. Collective. */
smx_status smx_draw_graph_nodes(smx_pool *pool, const smx_config *config,
                                const smx_dataset *dataset, smx_row_graph *graph, smx_error *error);

/* Links two or more such rows by their distances in the leading principal components. */
smx_status smx_link_graph_nodes(smx_pool *pool, const smx_dataset *dataset, smx_row_graph *graph,
                                smx_error *error);

#endif
