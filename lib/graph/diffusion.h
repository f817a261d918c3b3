/* Spreads a few labels over a graph. */
#ifndef SMX_GRAPH_DIFFUSION_H
#define SMX_GRAPH_DIFFUSION_H

#include "graph/adjacency.h"

typedef struct smx_labelled_graph {
    const smx_adjacency *graph;
    const uint32_t *labels; /* of each node, or `class_count` if it has none */
    size_t class_count;
    size_t thread_count;
    bool is_balanced; /* class sizes are drawn toward the proportions of the labels */
} smx_labelled_graph;

/* Both functions run Poisson learning (Calder and others 2020), in which labels are the sources and
 * sinks of a random walk, and then move the boundaries to where they cut less edge weight. They
 * write each node's class, or `class_count` if no path leads from it to a label. O(edges × classes
 * × the longest such path). */

/* The quick version, for estimates of error. `classes` may be `problem->labels`. */
smx_status smx_diffuse_labels(const smx_labelled_graph *problem, uint32_t *classes,
                              smx_error *error);

/* Runs more rounds, and also chooses `is_balanced`. */
smx_status smx_partition_by_labels(smx_labelled_graph *problem, uint32_t *classes,
                                   smx_error *error);

#endif
