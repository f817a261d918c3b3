#ifndef SMX_MODEL_QUANTISE_H
#define SMX_MODEL_QUANTISE_H

#include "model/mixture.h"

/* Whether a model has unconstrained full covariances, and enough of them for file size to
 * matter. */
static inline bool smx_needs_quantisation(const smx_model *model)
{
    return model->family == SMX_FULL && model->components * smx_covariance_size(model) > 1000000;
}

/* Rounds each covariance so that correlations are kept to 10⁻⁴, far below their sampling error,
 * which more than halves the file. A covariance whose volume this would change is left
 * unrounded. */
smx_status smx_quantise_covariances(smx_model *model, smx_error *error);

#endif
