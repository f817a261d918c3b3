/* Two-dimensional layouts of a graph, for plots. */
#ifndef SMX_GRAPH_LAYOUT_H
#define SMX_GRAPH_LAYOUT_H

#include "graph/adjacency.h"

/* Moves the (x, y) pairs in `positions` so that linked nodes are close and others are not. They
 * should start within a few units of the origin. O(edges). */
void smx_lay_out_graph(const smx_adjacency *graph, double *positions);

#endif
