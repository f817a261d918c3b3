/* Discriminative training of multinomials over terms, which turns naive Bayes into logistic
 * regression. As in em/discriminative.h, the gradient is the statistics of a masked pass minus
 * those of an unmasked one. Extended Baum-Welch converges too slowly for rare terms, so this scales
 * the gradient of each log probability by the term's count, and adds momentum. */
#ifndef SMX_TEXT_REFINE_H
#define SMX_TEXT_REFINE_H

#include "em/engine.h"

typedef struct smx_term_refiner {
    smx_model *model;
    smx_density density; /* of `model` */

    const smx_engine *engine;
    smx_rows unmasked_rows;
    smx_pass *pass;
    smx_statistics *unmasked;
    double *velocities;
} smx_term_refiner;

/* Starts from `engine`, which was fitted to the labelled rows alone, and must not change while the
 * refiner is in use. `refiner` must not move. */
smx_status smx_term_refiner_start(smx_pool *pool, const smx_engine *engine,
                                  smx_term_refiner *refiner, smx_error *error);

smx_status smx_term_refiner_run(smx_term_refiner *refiner, size_t step_count, smx_error *error);

#endif
