/* Estimates of work, in multiplications. They are fitted to timings, within a factor of about 2. */
#ifndef SMX_PIPELINE_COST_H
#define SMX_PIPELINE_COST_H

#include "model/family.h"

typedef struct smx_row_shape {
    size_t feature_count;
    double missing_count; /* cells in the average row */
} smx_row_shape;

/* Of scoring one row under `component_count` components and adding it to their statistics. */
static inline double smx_estimate_row_cost(const smx_row_shape *shape, smx_family family,
                                           size_t component_count)
{
    const double d = (double)shape->feature_count, m = shape->missing_count;
    const double k = (double)component_count;
    const double matrix = (double)smx_get_storage(family, shape->feature_count).size;
    const double conditioning = m > 0 ? 2 * matrix + m * (m * m + 20 * d + 200) : 0;
    const bool is_shared = family == SMX_TIED && m == 0;
    return (is_shared ? matrix : k * matrix) + k * (3 * d + 20 + conditioning) + 10 * d;
}

static inline double smx_estimate_mstep_cost(const smx_row_shape *shape, smx_family family,
                                             size_t component_count)
{
    const double d = (double)shape->feature_count, k = (double)component_count;
    const double matrix = (double)smx_get_storage(family, shape->feature_count).size;
    const bool needs_eigenvectors = smx_family_code(family)[2] == 'V';
    const double factorisations = family == SMX_TIED                ? 1 / k
                                  : !smx_family_needs_units(family) ? 1
                                  : needs_eigenvectors              ? 300
                                                                    : 40;
    return k * (matrix * (factorisations * d + 100) + 500 * d + 2000);
}

/* Of one EM step on rows that allow every component. */
static inline double smx_estimate_step_cost(const smx_row_shape *shape, smx_family family,
                                            size_t row_count, size_t component_count)
{
    return (double)row_count * smx_estimate_row_cost(shape, family, component_count) +
           smx_estimate_mstep_cost(shape, family, component_count);
}

#endif
