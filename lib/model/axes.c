/* Families whose orientation is estimated. Given the axes D_k, the objective depends only on the
 * diagonal of D_kᵀ W_k D_k, so a diagonal sharing constraint gives the variances. */
#include "base/eigen.h"
#include "model/cholesky.h"
#include "model/family.h"

#include <math.h>
#include <string.h>

typedef struct workspace {
    const smx_scatters *scatters;
    smx_scatters spectra; /* the diagonals, passed to the sharing constraint */
    double *padded[3];    /* matrices for the kernels */

    /* For each common axis a, the padded rows aᵀW_k and then a itself, so that one plane rotation
     * updates them all. With per-component axes, the components' eigenvectors. */
    double *products;
    size_t stride;
    double *quadratic_forms; /* aᵀW_k a, by axis and then component */
    double *cross_terms;     /* aᵀW_k b for one pair of axes */
    double *axes;            /* one per row; preserved as the next call's initial axes */
    double *pooled_axes;
    double *matrix;
    double *eigen_scratch;
} workspace;

size_t smx_axes_scratch(size_t feature_count, size_t component_count)
{
    const smx_storage spectra = smx_get_storage(SMX_DIAG, feature_count);
    return smx_sharing_scratch(&spectra, component_count) +
           smx_multiply_sizes(component_count + 8,
                              smx_padded_square(feature_count) + 3 * feature_count);
}

static workspace partition_scratch(const smx_scatters *s)
{
    const size_t d = s->features, count = s->components, square = smx_padded_square(d);
    workspace work = {.scatters = s, .spectra = *s, .stride = (count + 1) * smx_padded(d)};
    work.spectra.storage = smx_get_storage(SMX_DIAG, d);
    for (size_t i = 0; i < 3; i++)
        work.padded[i] =
            s->scratch + smx_sharing_scratch(&work.spectra.storage, count) + i * square;
    work.products = work.padded[2] + square;
    work.spectra.values = work.products + (count + 1) * square;
    work.quadratic_forms = work.spectra.values + count * d;
    work.cross_terms = work.quadratic_forms + count * d;
    work.axes = work.cross_terms + count;
    work.pooled_axes = work.axes + d * d;
    work.matrix = work.pooled_axes + d * d;
    work.eigen_scratch = work.matrix + d * d;
    return work;
}

static void copy_rows(double *to, size_t to_stride, const double *from, size_t from_stride,
                      size_t d)
{
    for (size_t i = 0; i < d; i++)
        memcpy(to + i * to_stride, from + i * from_stride, d * sizeof *to);
}

/* Σ_k = Σ_a variance_a axis_a axis_aᵀ */
static void compose_covariance(const workspace *work, const double *axes, size_t k)
{
    const smx_scatters *s = work->scatters;
    const size_t d = s->features, padded = smx_padded(d);
    for (size_t a = 0; a < d; a++)
        smx_scale(work->padded[0] + a * padded, axes + a * d, sqrt(work->spectra.values[k * d + a]),
                  d);
    s->kernels->multiply(work->padded[2], padded, work->padded[0], work->padded[0], d);
    copy_rows(s->values + k * d * d, d, work->padded[2], padded, d);
}

/* Each component keeps its scatter's eigenvectors, matched by the order of their eigenvalues. */
bool smx_fit_component_axes(const smx_scatters *s, smx_sharing *share)
{
    const size_t d = s->features, size = d * d;
    const workspace work = partition_scratch(s);
    for (size_t k = 0; k < s->components; k++)
        if (!smx_compute_eigenvectors(s->values + k * size, d, work.spectra.values + k * d,
                                      work.products + k * size, work.eigen_scratch))
            return false;
    if (!share(&work.spectra))
        return false;
    for (size_t k = 0; k < s->components; k++)
        compose_covariance(&work, work.products + k * size, k);
    return true;
}

/* Sets work->matrix to a weighted sum of `matrices`, which has any eigenvectors that they share. A
 * non-zero `weight_slope` avoids repeated eigenvalues for distinct axes. */
static void sum_matrices(const workspace *work, const double *matrices, double weight_slope)
{
    const size_t size = work->spectra.features * work->spectra.features;
    memset(work->matrix, 0, size * sizeof(double));
    for (size_t k = 0; k < work->spectra.components; k++)
        smx_add_scaled(work->matrix, matrices + k * size, 1 + weight_slope * sqrt((double)k), size);
}

static bool find_axes(const workspace *work, double *axes)
{
    return smx_compute_eigenvectors(work->matrix, work->spectra.features, work->spectra.values,
                                    axes, work->eigen_scratch);
}

/* Writes aᵀM to row a of `products`, for each of `count` matrices M. */
static void multiply_axes(const workspace *work, const double *axes, const double *matrices,
                          size_t count)
{
    const size_t d = work->spectra.features, padded = smx_padded(d);
    for (size_t a = 0; a < d; a++)
        for (size_t j = 0; j < d; j++)
            work->padded[0][j * padded + a] = axes[a * d + j];
    for (size_t k = 0; k < count; k++) {
        copy_rows(work->padded[1], padded, matrices + k * d * d, d, d);
        work->spectra.kernels->multiply(work->products + k * padded, work->stride, work->padded[0],
                                        work->padded[1], d);
    }
}

/* Whether the previous call's axes are eigenvectors of work->matrix; this is much cheaper than an
 * eigendecomposition. */
static bool are_axes_eigenvectors(const workspace *work)
{
    const size_t d = work->spectra.features;
    multiply_axes(work, work->axes, work->matrix, 1);
    for (size_t a = 0; a < d; a++) {
        double *product = work->products + a * work->stride;
        const double eigenvalue = smx_dot(product, work->axes + a * d, d);
        smx_add_scaled(product, work->axes + a * d, -eigenvalue, d);
        if (!(smx_dot(product, product, d) < 1e-18 * eigenvalue * eigenvalue))
            return false;
    }
    return true;
}

static double *get_axis(const workspace *work, size_t a)
{
    return work->products + (a + 1) * work->stride - smx_padded(work->spectra.features);
}

/* Fits the variances along the current axes. Returns Σ n_k ln|Σ_k|, which is the objective up to a
 * constant, or NaN if the fit is degenerate. */
static double fit_variances(const workspace *work, smx_sharing *share)
{
    const smx_scatters *s = &work->spectra;
    const size_t d = s->features, count = s->components;
    for (size_t a = 0; a < d; a++) {
        double *quadratic_forms = work->quadratic_forms + a * count;
        s->kernels->dots(work->products + a * work->stride, count, get_axis(work, a), d,
                         quadratic_forms);
        for (size_t k = 0; k < count; k++) {
            if (!(quadratic_forms[k] > 0))
                return NAN;
            s->values[k * d + a] = quadratic_forms[k];
        }
    }
    if (!share(s))
        return NAN;
    double objective = 0;
    for (size_t k = 0; k < count; k++)
        objective += s->counts[k] * smx_log_product(s->values + k * d, d, 1);
    return objective;
}

/* Rotates axes a and b by the angle θ that minimises Σ_k tr(Σ_k⁻¹ W_k) at fixed variances. That sum
 * is a constant plus p cos 2θ + q sin 2θ. During a sweep, `spectra` holds precisions. */
static void rotate_axis_pair(const workspace *work, size_t a, size_t b)
{
    const smx_scatters *s = &work->spectra;
    const size_t d = s->features, count = s->components;
    double *aa = work->quadratic_forms + a * count, *bb = work->quadratic_forms + b * count,
           *ab = work->cross_terms;
    double p = 0, q = 0;
    s->kernels->dots(work->products + a * work->stride, count, get_axis(work, b), d, ab);
    for (size_t k = 0; k < count; k++) {
        const double contrast = s->values[k * d + a] - s->values[k * d + b];
        p += contrast * 0.5 * (aa[k] - bb[k]);
        q += contrast * ab[k];
    }
    const double length = sqrt(p * p + q * q);
    if (!(length > 0))
        return;
    const double larger = sqrt(0.5 + 0.5 * fabs(p) / length), smaller = -0.5 * q / length / larger;
    const double cosine = p <= 0 ? larger : smaller, sine = p <= 0 ? smaller : larger;

    s->kernels->rotate(work->products + a * work->stride, work->products + b * work->stride,
                       work->stride, cosine, sine);
    for (size_t k = 0; k < count; k++) {
        const double change = sine * (sine * (bb[k] - aa[k]) + 2 * cosine * ab[k]);
        aa[k] += change;
        bb[k] -= change;
    }
}

static void run_jacobi_sweep(const workspace *work)
{
    const smx_scatters *s = &work->spectra;
    for (size_t i = 0; i < s->components * s->features; i++)
        s->values[i] = 1 / s->values[i];
    for (size_t a = 1; a < s->features; a++)
        for (size_t b = 0; b < a; b++)
            rotate_axis_pair(work, a, b);
}

static double evaluate_axes(const workspace *work, smx_sharing *share, const double *axes)
{
    const smx_scatters *s = work->scatters;
    multiply_axes(work, axes, s->values, s->components);
    copy_rows(get_axis(work, 0), work->stride, axes, s->features, s->features);
    return fit_variances(work, share);
}

/* Starts from the previous fit's axes, so that the objective cannot increase, or from the pooled
 * scatter's eigenvectors if their objective is lower. */
static double choose_initial_axes(const workspace *work, smx_sharing *share)
{
    const smx_scatters *s = work->scatters;
    sum_matrices(work, s->previous, 1);
    if (are_axes_eigenvectors(work))
        return evaluate_axes(work, share, work->axes);
    if (!find_axes(work, work->axes))
        return NAN;
    sum_matrices(work, s->values, 0);
    const bool has_pooled_axes = s->solves_exactly && find_axes(work, work->pooled_axes);
    const double pooled = has_pooled_axes ? evaluate_axes(work, share, work->pooled_axes) : NAN;
    const double previous = evaluate_axes(work, share, work->axes);
    return isnan(pooled) || previous <= pooled ? previous
                                               : evaluate_axes(work, share, work->pooled_axes);
}

/* There is no closed form. Jacobi sweeps alternate with variance updates; each lowers the
 * objective. */
bool smx_fit_common_axes(const smx_scatters *s, smx_sharing *share)
{
    const workspace work = partition_scratch(s);
    const double total_count = smx_sum(s->counts, s->components);
    double objective = choose_initial_axes(&work, share), gain = INFINITY;
    for (size_t i = 0; i < s->max_sweeps && !isnan(objective) && gain > 1e-13 * total_count; i++) {
        run_jacobi_sweep(&work);
        const double new_objective = fit_variances(&work, share);
        gain = objective - new_objective;
        objective = new_objective;
    }
    if (isnan(objective))
        return false;
    copy_rows(work.axes, s->features, get_axis(&work, 0), work.stride, s->features);
    for (size_t k = 0; k < s->components; k++)
        compose_covariance(&work, work.axes, k);
    return true;
}
