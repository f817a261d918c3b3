#include "model/covariance.h"

#include <string.h>

static size_t get_diagonal_index(size_t, size_t row, size_t column)
{
    return row == column ? row : SIZE_MAX;
}

static void add_diagonal_outer(size_t d, double *covariance, const double *v, double factor)
{
    for (size_t j = 0; j < d; j++)
        covariance[j] += factor * (v[j] * v[j]);
}

static void rescale_diagonal(size_t d, double *to, const double *from, const double *scales)
{
    for (size_t j = 0; j < d; j++)
        to[j] = from[j] * (scales[j] * scales[j]);
}

static double multiply_diagonal(size_t, const double *diagonal, const double *v, size_t i)
{
    return diagonal[i] * v[i];
}

static void unpack_diagonal(size_t d, double *covariance, const double *squares, double factor)
{
    smx_scale(covariance, squares, factor, d);
}

static size_t count_leading_positives(size_t d, const double *variances)
{
    size_t count = 0;
    while (count < d && variances[count] > 0)
        count++;
    return count;
}

static size_t invert_diagonal(const smx_kernels *, size_t d, const double *covariance,
                              double *precision, double *whitener)
{
    for (size_t j = 0; j < d; j++) {
        precision[j] = 1 / covariance[j];
        whitener[j] = sqrt(precision[j]);
    }
    return count_leading_positives(d, covariance);
}

static size_t factor_diagonal(const smx_kernels *kernels, size_t d, const double *covariance,
                              double *root, double *whitener)
{
    const size_t valid_count = invert_diagonal(kernels, d, covariance, root, whitener);
    for (size_t j = 0; j < d; j++)
        root[j] = sqrt(covariance[j]);
    return valid_count;
}

static double compute_diagonal_volume(const smx_kernels *, size_t d, const double *covariance,
                                      double *)
{
    return count_leading_positives(d, covariance) < d
               ? 0
               : exp(smx_log_product(covariance, d, 1) / (double)d);
}

static double compute_diagonal_trace(size_t d, const double *precision, const double *scatter)
{
    return smx_dot(precision, scatter, d);
}

static void add_diagonal_root_row(size_t, const double *root, size_t i, double z, double *x)
{
    x[i] += z * root[i];
}

static size_t get_full_index(size_t d, size_t row, size_t column)
{
    return row * d + column;
}

static void add_full_outer(size_t d, double *covariance, const double *v, double factor)
{
    for (size_t i = 0; i < d; i++) {
        const double row_factor = v[i];
#pragma omp simd
        for (size_t j = 0; j < d; j++)
            covariance[i * d + j] += factor * (row_factor * v[j]); /* bracketed to stay symmetric */
    }
}

static void rescale_full(size_t d, double *to, const double *from, const double *scales)
{
    for (size_t i = 0; i < d; i++) {
        const double row_factor = scales[i];
#pragma omp simd
        for (size_t j = 0; j < d; j++)
            to[i * d + j] = from[i * d + j] * (row_factor * scales[j]);
    }
}

static double multiply_full(size_t d, const double *covariance, const double *v, size_t i)
{
    return smx_dot(covariance + i * d, v, d);
}

static void unpack_full(size_t d, double *covariance, const double *squares, double factor)
{
    const size_t padded = smx_padded(d);
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j <= i; j++)
            covariance[i * d + j] = covariance[j * d + i] = factor * squares[i * padded + j];
}

static size_t factor_full(const smx_kernels *kernels, size_t d, const double *covariance,
                          double *root, double *whitener)
{
    return smx_cholesky(kernels, covariance, d, root, whitener);
}

static size_t invert_full(const smx_kernels *kernels, size_t d, const double *covariance,
                          double *precision, double *whitener)
{
    const size_t valid_count = smx_cholesky(kernels, covariance, d, precision, whitener);
    kernels->gram(whitener, precision, d);
    return valid_count;
}

static double compute_full_volume(const smx_kernels *kernels, size_t d, const double *covariance,
                                  double *scratch)
{
    double *whitener = scratch + smx_padded_square(d);
    return smx_cholesky(kernels, covariance, d, scratch, whitener) < d
               ? 0
               : exp(-2 * smx_log_product(whitener, d, smx_padded(d) + 1) / (double)d);
}

static double compute_full_trace(size_t d, const double *precision, const double *scatter)
{
    const size_t padded = smx_padded(d);
    double trace = 0;
    for (size_t i = 0; i < d; i++)
        trace += 2 * smx_dot(precision + i * padded, scatter + i * d, i) +
                 precision[i * padded + i] * scatter[i * d + i];
    return trace;
}

static double whiten_full(size_t d, const double *whitener, const double *v, size_t i)
{
    return smx_dot(whitener + i * smx_padded(d), v, i + 1);
}

static void add_full_root_row(size_t d, const double *root, size_t i, double z, double *x)
{
    smx_add_scaled(x + i, root + i * (smx_padded(d) + 1), z, d - i);
}

static const smx_covariance_operations diagonal = {.form = SMX_FORM_DIAGONAL,
                                                   .get_index = get_diagonal_index,
                                                   .add_outer = add_diagonal_outer,
                                                   .rescale = rescale_diagonal,
                                                   .multiply_vector = multiply_diagonal,
                                                   .unpack = unpack_diagonal,
                                                   .factor = factor_diagonal,
                                                   .invert = invert_diagonal,
                                                   .volume = compute_diagonal_volume,
                                                   .trace = compute_diagonal_trace,
                                                   .whiten = multiply_diagonal,
                                                   .add_root_row = add_diagonal_root_row};

static const smx_covariance_operations full = {.form = SMX_FORM_FULL,
                                               .get_index = get_full_index,
                                               .add_outer = add_full_outer,
                                               .rescale = rescale_full,
                                               .multiply_vector = multiply_full,
                                               .unpack = unpack_full,
                                               .factor = factor_full,
                                               .invert = invert_full,
                                               .volume = compute_full_volume,
                                               .trace = compute_full_trace,
                                               .whiten = whiten_full,
                                               .add_root_row = add_full_root_row};

smx_storage smx_get_storage(smx_family family, size_t features)
{
    const size_t d = features, padded = smx_padded(d);
    if (smx_family_is_diagonal(family))
        return (smx_storage){d, d, 1, padded, 1, &diagonal};
    return (smx_storage){d,    smx_multiply_sizes(d, d), d + 1, smx_padded_square(d), padded + 1,
                         &full};
}

void smx_covariance_select(const smx_storage *storage, double *target,
                           const smx_storage *source_storage, const double *source,
                           const size_t *features)
{
    const size_t d = storage->features;
    if (!features && storage->ops == source_storage->ops) {
        memcpy(target, source, storage->size * sizeof *target);
        return;
    }
    const bool is_full = storage->ops == &full && source_storage->ops == &full;
    memset(target, 0, storage->size * sizeof *target);
    for (size_t i = 0; i < d; i++) {
        const size_t row = features ? features[i] : i;
        if (row == SIZE_MAX)
            continue;
        target[i * storage->step] = source[row * source_storage->step];
        for (size_t j = 0; is_full && j < d; j++)
            if (features[j] != SIZE_MAX)
                target[i * d + j] = source[row * source_storage->features + features[j]];
    }
}
