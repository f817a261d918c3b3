/* A model's parameters, factorised and laid out for the kernels. */
#ifndef SMX_EM_DENSITY_H
#define SMX_EM_DENSITY_H

#include "model/mixture.h"

typedef struct smx_density {
    const smx_kernels *kernels;
    smx_storage storage;
    smx_gaussians gaussians;
    /* Σ⁻¹, laid out like the factors; only the lower triangle unless `has_missing`. */
    double *precisions;
    double *log_determinants; /* ln|Σ| */

    /* The terms of the mixture: the Gaussians and then, if there is one, the background. */
    size_t term_count;
    size_t class_count;
    size_t *term_class;
    size_t *by_class;     /* term indices, sorted by class */
    size_t *class_starts; /* class_count + 1 offsets into `by_class` */
    double *log_widths;   /* log side lengths of the background's box */

    size_t level_count; /* multinomial indicators, which follow the features in each row */
    bool is_sparse;     /* the levels are terms, and are read as em/sparse.h describes */
    double *log_level_probabilities; /* level_count × padded term_count */

    /* Per component, the first singular feature, or the feature count if there is none. */
    size_t *singular_features;
} smx_density;

/* Allocates a density for models with the dimensions, classes and covariance storage of `model`.
 * With `has_missing`, it can also score rows that have missing cells. */
void smx_density_create(smx_pool *pool, const smx_model *model, bool has_missing,
                        smx_density *density);

/* `rounding`, unless NULL, is the variance that rounding adds to each feature: scores then average
 * over it, which subtracts ½ tr(Σ⁻¹D). Returns false if a covariance is singular. */
bool smx_density_set(smx_density *density, const smx_model *model, const double *rounding,
                     size_t threads);

/* Returns a diagonal entry of Σ_k⁻¹: the inverse of a feature's variance given all other
 * features. */
double smx_density_precision(const smx_density *density, size_t component, size_t feature);

/* Returns tr(Σ_k⁻¹ S), where S is `scatter`, in the model's covariance storage. */
double smx_density_trace(const smx_density *density, size_t component, const double *scatter);

/* Returns Σ_l indicator_l × ln p_l, for the level probabilities p of `term`. */
double smx_density_level_score(const smx_density *density, size_t term, const double *indicators);

/* Returns the squared Mahalanobis distance (x − μ_k)ᵀ Σ_k⁻¹ (x − μ_k), where `offset` is x −
 * μ_k. */
double smx_density_distance(const smx_density *density, size_t component, const double *offset);

#endif
