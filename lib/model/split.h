#ifndef SMX_MODEL_SPLIT_H
#define SMX_MODEL_SPLIT_H

#include "model/covariance.h"

/* A view of the parameter arrays of a mixture, or of its sufficient statistics. */
typedef struct smx_components {
    smx_storage storage;
    double *weights;
    double *means;
    double *covariances;
    smx_multinomials multinomials;
} smx_components;

/* Splits `component` in two along its principal axis, computed with each feature divided by its
 * entry of `scales`. The second half overwrites component `target`. `scratch` holds two rows. */
void smx_split_component(const smx_components *mixture, size_t component, size_t target,
                         const double *scales, double *scratch);

#endif
