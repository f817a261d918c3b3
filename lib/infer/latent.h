/* Model selection for latent class and profile analysis: every number of classes is fitted to
 * convergence from many starts, so that its figures can be reported. */
#ifndef SMX_INFER_LATENT_H
#define SMX_INFER_LATENT_H

#include "pipeline/solution.h"

/* Whether the fit is a clustering that smx_select_latent_classes should select. */
bool smx_is_latent_analysis(const smx_config *config, const smx_dataset *dataset);

/* A stage, except that a plain or tested fit first replaces the dataset's sample by a larger one,
 * so that the figures are those of the whole table. Collective. */
smx_status smx_select_latent_classes(const smx_context *context, smx_dataset *dataset,
                                     smx_solution *solution, smx_error *error);

#endif
