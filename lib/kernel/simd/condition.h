/* Missing cells M given observed cells O, with components in lanes. With P = Σ⁻¹,
 *     covariance = (P_MM)⁻¹        mean = μ_M − (P_MM)⁻¹ P_MO (x_O − μ_O)
 * so the cost is set by the number of missing cells. The row completed with that mean has the
 * Mahalanobis distance of its observed cells, and |Σ_OO| = |Σ| |P_MM|. */
#include "kernel/simd/elementary.h"

/* Accesses one entry of an interleaved array, for a vector of components. */
#define ENTRY(array, index) AT(array, (index) * (SMX_MAX_LANES / LANES))

/* Turns the lower triangles of −A into those of A⁻¹ by sweeping each pivot in turn (Goodnight
 * 1979), and returns ln|A|. */
INLINE vector sweep_pivots(double *matrix, size_t m, vector *column)
{
    vector log_determinant = splat(0);
    for (size_t p = 0; p < m; p++) {
        for (size_t i = 0; i < m; i++)
            column[i] = ENTRY(matrix, smx_triangle_index(i, p));
        const vector scale = 1.0 / column[p];
        log_determinant += log_of_positive(-column[p]);
        for (size_t i = 0, first = 0; i < m; first += ++i) {
            const vector multiple = column[i] * scale;
            for (size_t j = 0; j <= i; j++)
                ENTRY(matrix, first + j) -= multiple * column[j];
        }
        for (size_t i = 0; i < m; i++)
            ENTRY(matrix, smx_triangle_index(i, p)) = column[i] * scale;
        ENTRY(matrix, smx_triangle_index(p, p)) = -scale;
    }
    return log_determinant;
}

INLINE vector condition_covariance(const smx_gaussians *gaussians, const double *precision,
                                   const uint32_t *missing, size_t m, double *covariance,
                                   vector *scratch)
{
    if (gaussians->form == SMX_FORM_DIAGONAL) {
        vector log_determinant = splat(0);
        for (size_t i = 0; i < m; i++) {
            ENTRY(covariance, i) = 1.0 / ENTRY(precision, missing[i]);
            log_determinant += log_of_positive(ENTRY(precision, missing[i]));
        }
        return log_determinant;
    }
    for (size_t i = 0, entry = 0; i < m; i++)
        for (size_t j = 0; j <= i; j++, entry++)
            ENTRY(covariance, entry) =
                -ENTRY(precision, missing[i] * gaussians->features + missing[j]);
    return sweep_pivots(covariance, m, scratch);
}

/* Subtracts (P_MM)⁻¹ P_MO (x_O − μ_O) from `conditional_means`. The first m `offsets` are
 * scratch. */
INLINE void shift_means(const double *precision, const double *covariance, vector *offsets,
                        size_t d, const uint32_t *features, size_t m, double *conditional_means)
{
    for (size_t i = 0, entry = 0; i < m; i++) {
        vector projection = splat(0), row_sum = splat(0);
        for (size_t j = m; j < d; j++)
            projection += ENTRY(precision, features[i] * d + features[j]) * offsets[j];
        for (size_t j = 0; j < i; j++, entry++) {
            ENTRY(conditional_means, j) -= ENTRY(covariance, entry) * projection;
            row_sum += ENTRY(covariance, entry) * offsets[j];
        }
        ENTRY(conditional_means, i) -= row_sum + ENTRY(covariance, entry++) * projection;
        offsets[i] = projection;
    }
}

static void condition(const smx_tile *tile, const smx_gaussians *gaussians, const double *x,
                      const uint32_t *features, size_t m, bool same_pattern,
                      const smx_conditional *out)
{
    const size_t d = gaussians->features;
    const bool diagonal = gaussians->form == SMX_FORM_DIAGONAL;
    vector *offsets = (vector *)tile->scratch;
    for (size_t a = 0; a < tile->active_count; a++) {
        const size_t k = tile->active[a] / LANES * LANES,
                     row_sum = smx_covariance_owner(gaussians, k);
        if (a > 0 && k == tile->active[a - 1] / LANES * LANES)
            continue;
        const double *mean = gaussians->interleaved_means + smx_get_interleaved_index(d, k);
        const double *precision = gaussians->interleaved_precisions +
                                  smx_get_interleaved_index(diagonal ? d : d * d, row_sum);
        double *covariance = out->covariances + smx_get_interleaved_index(
                                                    smx_conditional_entries(gaussians, m), row_sum);
        double *conditional_means = out->means + smx_get_interleaved_index(out->mean_entries, k);

        if (!same_pattern && (a == 0 || gaussians->form != SMX_FORM_SHARED))
            AT(out->corrections + row_sum, 0) =
                0.5 *
                ((double)m * SMX_LOG_2PI -
                 condition_covariance(gaussians, precision, features, m, covariance, offsets));
        for (size_t i = 0; i < m; i++)
            ENTRY(conditional_means, i) = ENTRY(mean, features[i]);
        if (diagonal)
            continue;

        for (size_t j = m; j < d; j++)
            offsets[j] =
                (x[features[j]] - gaussians->centre[features[j]]) - ENTRY(mean, features[j]);
        shift_means(precision, covariance, offsets, d, features, m, conditional_means);
    }
}
