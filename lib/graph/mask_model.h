/* The mixture that is fitted to the graph's mask. */
#ifndef SMX_GRAPH_MASK_MODEL_H
#define SMX_GRAPH_MASK_MODEL_H

#include "graph/mask_error.h"
#include "pipeline/solution.h"

/* Sets the solution's model and EM configuration, for rows of `graph` that have labels for every
 * class. Each class gets one Gaussian or, if AIC prefers that, several. */
smx_status smx_fit_mask_model(const smx_context *context, const smx_dataset *dataset,
                              const smx_row_graph *graph, const smx_rows *masked,
                              smx_solution *solution, smx_error *error);

/* Plans a classifier whose mean probability on `rows` is 1 − `error_rate`. The model's own
 * posteriors would treat the mask as certain. */
smx_status smx_calibrate_mask_model(smx_pool *pool, const smx_rows *rows, double error_rate,
                                    smx_solution *solution, smx_error *error);

/* Gives that classifier its risk curves, by one EM step on the mask of each fold of `estimate`. */
smx_status smx_measure_mask_risks(const smx_context *context, const smx_rows *masked,
                                  const smx_mask_error *estimate, smx_solution *solution,
                                  smx_error *error);

#endif
