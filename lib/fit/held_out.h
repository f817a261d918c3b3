/* The distribution of log densities on rows that a model has not seen, for outlier thresholds. */
#ifndef SMX_FIT_HELD_OUT_H
#define SMX_FIT_HELD_OUT_H

#include "fit/final_run.h"

/* Sets the density quantiles of `model`, which was exported from `run`, unless there are too few
 * rows. Collective. */
smx_status smx_estimate_density_quantiles(const smx_final_run *run, smx_model *model,
                                          smx_error *error);

#endif
