/* From working results to what the caller gets. */
#ifndef SMX_FIT_EXPORT_H
#define SMX_FIT_EXPORT_H

#include "pipeline/solution.h"

/* A model of the inputs, with every column, with names, and with its classes in order. `classifier`
 * is of the same features as `fitted`. With `quantises`, large covariances are rounded. The caller
 * fills the fit record. */
smx_status smx_export_model(const smx_dataset *dataset, const smx_solution *solution,
                            const smx_model *fitted, smx_classifier classifier, bool quantises,
                            smx_model **model, smx_error *error);

/* All of the record but `iterations` and `converged`. */
smx_fit_record smx_export_record(const smx_dataset *dataset, const smx_solution *solution,
                                 const smx_model *model, double log_likelihood);

smx_status smx_export_report(const smx_dataset *dataset, const smx_solution *solution,
                             smx_report **report, smx_error *error);

#endif
