/* Detects a column's outlier cells and missing-value codes, and records its valid range. */
#ifndef SMX_DATA_OUTLIER_CELLS_H
#define SMX_DATA_OUTLIER_CELLS_H

#include "data/profile.h"

#include <math.h>

/* A cell is an outlier if its distance from the other cells exceeds this many times their range. */
constexpr double SMX_OUTLIER_GAP_RATIO = 10;

/* In a column with fewer cells, such a gap can occur by chance. */
constexpr double SMX_MIN_SCREENED_CELLS = 12;

constexpr size_t SMX_MAX_CODES = 2 * SMX_MAX_OUTLIER_CELLS;

typedef struct smx_input_range {
    double minimum; /* of the fitted cells */
    double maximum;
    double lower_bound; /* of sampled and imputed cells */
    double upper_bound;
    size_t code_count;
    double codes[SMX_MAX_CODES]; /* values outside the range that mean a missing cell */
} smx_input_range;

/* The range of a categorical or empty column, which excludes no value. */
constexpr smx_input_range SMX_UNBOUNDED_RANGE = {-INFINITY, INFINITY, -INFINITY, INFINITY, 0, {}};

/* Sets `range` from the cells of `column` that are neither outliers nor codes, and returns the
 * number of cells that are. Unless `screens` is set, every cell is within the range. */
size_t smx_find_outlier_cells(const smx_data_profile *profile, size_t class_count, size_t column,
                              bool screens, smx_input_range *range);

/* Makes `rows` read the cells outside `ranges` as missing. */
void smx_restrict_rows(smx_pool *pool, const smx_input_range *ranges, smx_rows *rows);

/* Screens the `rows` of a warm start, which then read as missing both their own outlier cells and
 * any cell at or beyond a code of `ranges`. Extends `ranges` to cover the valid cells, and sets
 * `*outlier_count` to the number of new outlier cells. Collective. */
smx_status smx_extend_ranges(smx_pool *pool, smx_rows *rows, size_t thread_count,
                             smx_input_range *ranges, size_t *outlier_count, smx_error *error);

static inline bool smx_is_missing_code(const smx_input_range *range, double cell)
{
    for (size_t i = 0; i < range->code_count; i++)
        if (cell == range->codes[i])
            return true;
    return false;
}

/* A constant column has no scale, and so no outliers. An infinite cell is an error instead. */
static inline bool smx_is_outlier_cell(const smx_input_range *range, double cell)
{
    const double max_gap = SMX_OUTLIER_GAP_RATIO * (range->maximum - range->minimum);
    return max_gap > 0 && isfinite(cell) &&
           (cell - range->maximum > max_gap || range->minimum - cell > max_gap);
}

/* Limits a sampled or imputed value to the bounds. NaN is returned unchanged. */
static inline double smx_clamp_to_bounds(const smx_input_range *range, double value)
{
    return value < range->lower_bound   ? range->lower_bound
           : value > range->upper_bound ? range->upper_bound
                                        : value;
}

/* Clamps a mean, and limits its standard deviation to the maximum possible within the bounds. */
static inline void smx_clamp_moments(const smx_input_range *range, double *mean, double *deviation)
{
    const double max_deviation = (range->upper_bound - range->lower_bound) / 2;
    *mean = smx_clamp_to_bounds(range, *mean);
    *deviation = *deviation > max_deviation ? max_deviation : *deviation;
}

#endif
