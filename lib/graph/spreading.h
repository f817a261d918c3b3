/* Labels spread over the graph of components (Zhu and Lafferty's harmonic mixtures, 2005). */
#ifndef SMX_GRAPH_SPREADING_H
#define SMX_GRAPH_SPREADING_H

#include "graph/components.h"

/* Makes a model of the graph's components with the classes of `rows`, of which the first `labelled`
 * may have labels. A component that holds labels of several classes gets a copy in each.
 * `best_classes`, unless NULL, gets each node's likeliest class. */
smx_status smx_spread_labels(smx_pool *pool, const smx_component_graph *graph, const smx_rows *rows,
                             size_t labelled, double row_weight, smx_model **model,
                             size_t *best_classes, smx_error *error);

#endif
