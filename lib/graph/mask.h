/* The stage in which the neighbour graph of the rows gives the engine a mask. */
#ifndef SMX_GRAPH_MASK_H
#define SMX_GRAPH_MASK_H

#include "graph/mask_error.h"
#include "pipeline/solution.h"

/* Starts zeroed, and the caller frees its pool after the final run. */
typedef struct smx_graph_candidate {
    smx_pool pool;
    smx_row_graph graph;
    uint32_t *classes;     /* of each node */
    double *volumes;       /* of the classes whose cut was measured last */
    smx_rows masked;       /* the nodes, labelled with their classes */
    smx_solution solution; /* has no model until one is needed */
    smx_mask_error error;
    bool is_structured; /* the classes are separated, and not Gaussian */
    smx_graph_report report;
} smx_graph_candidate;

/* Whether the options leave room for a graph. */
bool smx_allows_graph(const smx_config *config, size_t class_count);

/* Diffuses the labels or finds communities. If the result needs no comparison with another model,
 * it becomes the solution. Collective. */
smx_status smx_propose_graph_mask(const smx_context *context, const smx_dataset *dataset,
                                  smx_graph_candidate *candidate, smx_solution *solution,
                                  smx_error *error);

/* Replaces a classifier by the candidate, if the labels and the cuts favour that. */
smx_status smx_compare_graph_mask(const smx_context *context, const smx_dataset *dataset,
                                  smx_graph_candidate *candidate, smx_solution *solution,
                                  smx_error *error);

#endif
