/* Per-feature location and scale, which make every default invariant to measurement units. */
#ifndef SMX_DATA_UNITS_H
#define SMX_DATA_UNITS_H

#include "data/screen.h"
#include "data/subset.h"

/* Caps the cost of sorting a column, while still estimating a median well. */
constexpr size_t SMX_MAX_SORTED_VALUES = 1024;

typedef struct smx_units {
    double *means;
    double *deviations;     /* standard deviations */
    double *robust_scales;  /* scales that ignore the gaps between clusters */
    double *rounding;       /* δ²/12 for values on a lattice of spacing δ, else 0 */
    double *dequantisation; /* at least `rounding`; the caller fills it with smx_measure_ties */
} smx_units;

/* Returns the smallest variance of a feature that the data can resolve. */
double smx_get_min_variance(const smx_units *units, size_t feature);

/* Sorts `values`, merges equal ones by adding their `frequencies`, and returns the new count. */
size_t smx_count_values(double *values, double *frequencies, size_t count);

smx_status smx_units_measure(smx_pool *pool, const smx_subset *subset, const smx_screen *screen,
                             size_t threads, smx_units *units, smx_error *error);

#endif
