/* The stages that let a cluster or a class be a group of touching components. Each leaves the
 * solution alone if SMX_SHAPES is disabled. */
#ifndef SMX_GRAPH_STAGES_H
#define SMX_GRAPH_STAGES_H

#include "pipeline/solution.h"

/* Replaces a clustering by one with fewer clusters than components, if that is better. */
smx_stage smx_group_clusters;

/* Replaces a classifier by labels spread over an overcomplete mixture, if that is better. */
smx_stage smx_propagate_labels;

/* Makes `grouped` the solution's model. */
smx_status smx_adopt_grouped_model(const smx_context *context, const smx_dataset *dataset,
                                   const smx_model *grouped, smx_solution *solution,
                                   smx_error *error);

/* Runs a few steps of the solution's EM on the sample, to see the model that it would give. The
 * caller frees `*engine`, even after a failure. */
smx_status smx_fit_solution_to_sample(const smx_context *context, const smx_dataset *dataset,
                                      const smx_solution *solution, smx_engine **engine,
                                      smx_error *error);

#endif
