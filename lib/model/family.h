/* The covariance families: Σ_k = λ_k D_k A_k D_kᵀ, with volume λ, shape A and orientation D.
 *
 * A family is a pair of functions. smx_axes chooses the basis in which the scatter matrices are
 * expressed, and smx_sharing constrains which parameters the components share in that basis. */
#ifndef SMX_MODEL_FAMILY_H
#define SMX_MODEL_FAMILY_H

#include "kernel/kernel.h"
#include "model/mixture.h"

/* Scatter matrices W_k, or their diagonals, which are overwritten by the covariances that minimise
 * Σ_k n_k ln|Σ_k| + tr(Σ_k⁻¹ W_k). */
typedef struct smx_scatters {
    size_t features;
    size_t components;
    smx_storage storage;
    const double *counts;
    double *values;

    const double *previous; /* an iterative family's objective is no worse than at these */
    bool solves_exactly;    /* iterate to convergence; otherwise a partial M-step suffices */
    size_t max_sweeps;      /* Jacobi sweeps for the families with common axes */
    const smx_kernels *kernels;
    double *scratch; /* zero-initialised, and preserved between calls */
} smx_scatters;

/* A value of `max_sweeps` that is enough for convergence. */
constexpr size_t SMX_ALL_SWEEPS = 500;

/* Computes the covariances in place. Returns false if the scatter matrices are degenerate. */
bool smx_family_fit(smx_family family, const smx_scatters *scatters);

/* The number of doubles of scratch that smx_family_fit needs. */
size_t smx_family_scratch(smx_family family, size_t feature_count, size_t component_count);

/* Whether the family's fit is not equivariant under rescaling a column. */
bool smx_family_needs_units(smx_family family);

/* The number of free parameters of a mixture. */
size_t smx_family_parameters(smx_family family, size_t feature_count, size_t component_count,
                             bool has_noise);

/* Constraints on which of volume and shape the components share. */
typedef bool smx_sharing(const smx_scatters *scatters);
smx_sharing smx_share_nothing, smx_share_volume, smx_share_shape, smx_share_all;
size_t smx_sharing_scratch(const smx_storage *storage, size_t component_count);

/* Estimators of the orientation, per component or common to all. */
typedef bool smx_axes(const smx_scatters *scatters, smx_sharing *share);
smx_axes smx_fit_component_axes, smx_fit_common_axes;
size_t smx_axes_scratch(size_t feature_count, size_t component_count);

#endif
