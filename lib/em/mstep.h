/* The M-step, for every family and every kind of label. */
#ifndef SMX_EM_MSTEP_H
#define SMX_EM_MSTEP_H

#include "em/prior.h"

typedef struct smx_mstep {
    const smx_kernels *kernels;
    const smx_prior *prior; /* zeroed for maximum likelihood */
    const double *rounding; /* NULL, or the variance that rounding adds to each feature */
    unsigned fixed;         /* a set of smx_fixed_part, which keep the values of `previous` */
    bool solves_exactly;    /* see smx_scatters */
    size_t max_sweeps;
    double *counts;
    double *previous;
    double *scratch;
} smx_mstep;

/* Allocates the scratch arrays. The caller sets the other fields. */
void smx_mstep_create(smx_pool *pool, const smx_model *model, smx_mstep *mstep);

/* Sets `next` to the maximising parameters in its family. An iterative family starts from
 * `previous`. Returns false if `moments` is degenerate for the family. */
bool smx_mstep_run(const smx_mstep *mstep, const smx_statistics *moments, const smx_model *previous,
                   smx_model *next);

#endif
