/* Diagonal and full covariance storage, and the operations that depend on which is used. Other
 * files dispatch through smx_storage.
 *
 * A root U has Σ = UᵀU, and a whitener W has Σ⁻¹ = WᵀW. Roots, whiteners, precisions and sums of
 * squares are padded for the kernels; only one triangle of each is meaningful. */
#ifndef SMX_MODEL_COVARIANCE_H
#define SMX_MODEL_COVARIANCE_H

#include "model/cholesky.h"

#include <semimix/model.h>

typedef struct smx_covariance_operations {
    smx_form form; /* selects the scoring kernel for per-component covariances */

    /* The storage index of an entry, or SIZE_MAX if it is structurally 0. */
    size_t (*get_index)(size_t d, size_t row, size_t column);

    /* Σ += factor × v vᵀ */
    void (*add_outer)(size_t d, double *covariance, const double *v, double factor);

    /* to = S from S, for a diagonal S. They may be the same array. */
    void (*rescale)(size_t d, double *to, const double *from, const double *scales);

    /* Entry i of Σ v. */
    double (*multiply_vector)(size_t d, const double *covariance, const double *v, size_t i);

    /* Σ = factor × the padded sums of squares. */
    void (*unpack)(size_t d, double *covariance, const double *squares, double factor);

    /* Writes U and W. Returns the index of the first feature that is numerically constant or
     * linearly dependent on earlier ones, or d. */
    size_t (*factor)(const smx_kernels *kernels, size_t d, const double *covariance, double *root,
                     double *whitener);

    /* As `factor`, but writes Σ⁻¹ instead of U. */
    size_t (*invert)(const smx_kernels *kernels, size_t d, const double *covariance,
                     double *precision, double *whitener);

    /* |Σ|^(1/d), or 0 if it is singular. `scratch` holds two padded covariances. */
    double (*volume)(const smx_kernels *kernels, size_t d, const double *covariance,
                     double *scratch);

    /* tr(Σ⁻¹ S), where S is stored as a covariance is. */
    double (*trace)(size_t d, const double *precision, const double *scatter);

    /* Entry i of W v. */
    double (*whiten)(size_t d, const double *whitener, const double *v, size_t i);

    /* x += z × row i of U. Summed over i with standard normal z, this samples N(0, Σ). */
    void (*add_root_row)(size_t d, const double *root, size_t i, double z, double *x);
} smx_covariance_operations;

typedef struct smx_storage {
    size_t features;
    size_t size;        /* the number of doubles in one covariance */
    size_t step;        /* the stride between diagonal entries */
    size_t padded_size; /* `size` and `step` for roots, whiteners and precisions */
    size_t padded_step;
    const smx_covariance_operations *ops;
} smx_storage;

smx_storage smx_get_storage(smx_family family, size_t features);

static inline double smx_covariance_entry(const smx_storage *storage, const double *covariance,
                                          size_t row, size_t column)
{
    const size_t index = storage->ops->get_index(storage->features, row, column);
    return index == SIZE_MAX ? 0 : covariance[index];
}

/* Sets `target` to the submatrix of `source` for the indices in `features`, dropping entries that
 * `storage` cannot hold. NULL selects all features, and index SIZE_MAX gives a row of zeros. */
void smx_covariance_select(const smx_storage *storage, double *target,
                           const smx_storage *source_storage, const double *source,
                           const size_t *features);

#endif
