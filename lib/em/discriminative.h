/* Discriminative training by extended Baum-Welch (Povey 2004). The gradient of the labels'
 * conditional log-likelihood is the statistics of a masked pass minus those of an unmasked pass. */
#ifndef SMX_EM_DISCRIMINATIVE_H
#define SMX_EM_DISCRIMINATIVE_H

#include "em/pass.h"

typedef struct smx_refiner smx_refiner;

/* Creates a refiner that updates `model` in place from the labelled rows. Log densities are
 * multiplied by `inverse_temperature`, so that rows near a decision boundary contribute too.
 * Returns NULL if allocation fails. */
smx_refiner *smx_refiner_create(smx_pool *pool, const smx_rows *rows, smx_model *model,
                                double inverse_temperature, size_t threads, bool single);

/* Damps each component by the weight of earlier rows too. `counts` must outlive the refiner. */
void smx_refiner_set_past(smx_refiner *refiner, const double *counts);

/* Runs one damped update. Collective. */
smx_status smx_refiner_step(smx_refiner *refiner, smx_error *error);

/* Returns the density of the current model, or NULL if a covariance is singular. */
const smx_density *smx_refiner_density(smx_refiner *refiner);

#endif
