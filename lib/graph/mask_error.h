/* How often labels that are diffused over the rows' graph are wrong. */
#ifndef SMX_GRAPH_MASK_ERROR_H
#define SMX_GRAPH_MASK_ERROR_H

#include "graph/diffusion.h"
#include "graph/row_graph.h"
#include "select/validation/folds.h"

typedef struct smx_mask_error {
    double rate;
    double sample_size; /* independent held-out rows; 0 if each class has only one label */
    smx_folds folds;
    const uint32_t *fold_classes; /* [fold][node] */
} smx_mask_error;

/* Cross-validates `problem`. If no label can be held out, new labels are drawn from `classes`, its
 * solution, and the rate follows from the fraction of nodes that then change class. */
smx_status smx_estimate_mask_error(smx_pool *pool, const smx_context *context,
                                   const smx_dataset *dataset, const smx_row_graph *graph,
                                   const smx_labelled_graph *problem, const uint32_t *classes,
                                   smx_mask_error *estimate, smx_error *error);

#endif
