/* Whether groups of components are shapes, or only Gaussians that an overcomplete mixture has cut
 * up. */
#ifndef SMX_GRAPH_SHAPES_H
#define SMX_GRAPH_SHAPES_H

#include "graph/components.h"

/* Whether the graph's mixture fits its rows better than `simpler` by more than chance. */
smx_status smx_fits_better(const smx_dataset *dataset, const smx_component_graph *graph,
                           const smx_model *simpler, bool *better, smx_error *error);

/* Whether the groups, one of which is given for each node, are covered by their components: those
 * are many and about equally dense, and one Gaussian for each group would not fit as well. */
smx_status smx_are_shapes(const smx_dataset *dataset, const smx_component_graph *graph,
                          const size_t *groups, bool *shapes, smx_error *error);

#endif
