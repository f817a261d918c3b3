/* A mixture with enough components to follow any shape, fitted without the labels. */
#ifndef SMX_GRAPH_OVERCOMPLETE_H
#define SMX_GRAPH_OVERCOMPLETE_H

#include "pipeline/context.h"

/* The fraction of BIC's penalty under which it is chosen. Under the whole penalty, components reach
 * across gaps; under much less, they fit clumps that are only chance. */
constexpr double SMX_OVERCOMPLETE_PENALTY = 0.4;

/* The gain per row at which its fits stop. */
constexpr double SMX_OVERCOMPLETE_TOLERANCE = 1e-4;

/* A sample of the dataset's rows, stripped of their labels. */
smx_status smx_draw_graph_rows(smx_pool *pool, const smx_config *config, const smx_dataset *dataset,
                               smx_rows *rows, smx_error *error);

/* The log-likelihood, in independent rows, that a mixture's parameters cost under that penalty, or
 * at `min_per_parameter` if that is more. */
double smx_compute_overcomplete_penalty(const smx_dataset *dataset, const smx_rows *rows,
                                        const smx_model *mixture, double min_per_parameter);

/* `*overcomplete` is NULL if the rows are too few, or too wide, for it. */
smx_status smx_fit_overcomplete_mixture(smx_pool *pool, const smx_context *context,
                                        const smx_dataset *dataset, const smx_rows *rows,
                                        const smx_model **overcomplete, smx_error *error);

#endif
