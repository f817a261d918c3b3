/* The objectives that EM maximises: which prior, and whether tied cells are dequantised. */
#ifndef SMX_PIPELINE_OBJECTIVES_H
#define SMX_PIPELINE_OBJECTIVES_H

#include "pipeline/context.h"

/* The strengths of the covariance prior, in pseudo-rows; see smx_shrinkage. */
typedef struct smx_prior_strengths {
    double pooling;
    double decorrelation;
} smx_prior_strengths;

/* A prior that is just strong enough to keep small components non-singular, even under `plain`. */
smx_em_config smx_make_weak_prior_config(const smx_config *config, const smx_dataset *dataset,
                                         smx_family family);

/* That prior, or none under `plain`. */
smx_em_config smx_make_default_config(const smx_config *config, const smx_dataset *dataset,
                                      smx_family family);

/* The default, with each log density averaged over the intervals that tied cells stand for. */
smx_em_config smx_make_search_config(const smx_config *config, const smx_dataset *dataset,
                                     smx_family family);

/* The default for the final run from `initial`. It may allocate from the context's pool. */
smx_em_config smx_make_final_config(const smx_context *context, const smx_dataset *dataset,
                                    const smx_model *initial);

/* For labelled rows. `class_priors` is NULL, or replaces the proportions of the labels. */
smx_em_config smx_make_classifier_config(const smx_config *config, const smx_dataset *dataset,
                                         smx_family family, smx_prior_strengths strengths,
                                         double unlabelled_weight, const double *class_priors);

/* The units in which a family's constraint holds. NULL if the pool is out of memory. */
double *smx_create_family_scales(smx_pool *pool, const smx_config *config,
                                 const smx_dataset *dataset, smx_family family);

#endif
