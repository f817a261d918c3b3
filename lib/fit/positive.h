/* Learning from positive and unlabelled rows. The labelled class is fitted against the unlabelled
 * rows, which ranks rows as a fit against true negatives would (Elkan and Noto 2008). */
#ifndef SMX_FIT_POSITIVE_H
#define SMX_FIT_POSITIVE_H

#include "pipeline/solution.h"

/* Whether the dataset has one class and unlabelled rows, and no option gives those a model. */
bool smx_is_positive_unlabelled(const smx_config *config, const smx_dataset *dataset);

/* Sets `*relabelled` to a view of `data` whose unlabelled rows form a second class. */
smx_status smx_label_remainder(smx_pool *pool, const smx_data *data, const smx_data **relabelled,
                               smx_error *error);

/* Estimates the classifier's `contamination` from such a view. */
smx_stage smx_estimate_contamination;

/* Gives a model that was fitted to such a view the priors and label count of the original rows.
 * It drops the error and the risk curves, which count an unlabelled positive as a negative. */
void smx_restore_positive_prior(const smx_dataset *dataset, smx_model *model);

#endif
