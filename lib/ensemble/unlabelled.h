/* What a classifier's predictions for the unlabelled rows say about it. */
#ifndef SMX_ENSEMBLE_UNLABELLED_H
#define SMX_ENSEMBLE_UNLABELLED_H

#include "select/validation/grid.h"

/* With no label to hold out, the only second opinion is that of the fit to the labelled rows alone.
 * This calibrates `point` as if those predictions for the unlabelled rows were their labels. */
smx_status smx_calibrate_by_agreement(const smx_validation *validation, smx_grid_point point,
                                      double *inverse_temperature, smx_error *error);

/* EM on the class priors alone (Saerens, Latinne and Decaestecker 2002), from the probabilities of
 * the cases under `folds->priors`. The cases count as `size` rows, beside one in each class. */
void smx_maximise_priors(const smx_folds *folds, double size, double *priors);

#endif
