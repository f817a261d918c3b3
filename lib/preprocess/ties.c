#include "preprocess/ties.h"

#include "base/arrays.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include <string.h>

/* A value with less than this fraction of a column's cells cannot hold a cluster. */
constexpr double MIN_TIE_FRACTION = 0.02;

/* A value with the fraction p of the cells gets 1 + 8p times the variance of its interval. That
 * variance alone only breaks even with a collapsed component. */
constexpr double TIE_INFLATION = 8;

/* A step between values of over this many median steps is a gap between clusters. */
constexpr double MAX_STEP_RATIO = 10;

/* Two means are equal if they are within this many standard deviations, plus sampling error. */
constexpr double MAX_MEAN_DIFFERENCE = 0.15;

/* One column's distinct values, ascending, with their frequencies in independent rows. */
typedef struct histogram {
    const smx_rows *rows;
    const smx_units *units;
    smx_effective_size size;
    size_t feature;
    size_t count;
    double total;
    double *values;
    double *frequencies;
    double *steps; /* scratch */
} histogram;

static void tabulate_column(histogram *column)
{
    const smx_batch *batch = &column->rows->local;
    const size_t row_bytes = column->rows->feature_count * sizeof *batch->x;
    size_t observed_count = 0;
    for (size_t i = 0; i < batch->count; i += batch->count / (2 * SMX_MAX_SORTED_VALUES) + 1) {
        const double *row = batch->x + i * batch->stride;
        const bool is_duplicate = column->size.has_duplicates && i > 0 &&
                                  memcmp(row, row - batch->stride, row_bytes) == 0;
        if (isnan(row[column->feature]) || is_duplicate)
            continue;
        column->values[observed_count] = row[column->feature];
        column->frequencies[observed_count++] =
            column->size.has_duplicates ? 1 : smx_get_weight(batch, i) / column->size.row_weight;
    }
    column->count = smx_count_values(column->values, column->frequencies, observed_count);
    column->total = smx_sum(column->frequencies, column->count);
}

/* Whether the rows that have `value` match the rest in the mean of every other column. */
static bool is_unrelated(const histogram *column, double value)
{
    const smx_batch *batch = &column->rows->local;
    for (size_t j = 0; j < column->rows->feature_count; j++) {
        double sums[2] = {}, weights[2] = {};
        for (size_t i = 0; j != column->feature && i < batch->count; i++) {
            const double *row = batch->x + i * batch->stride;
            if (isnan(row[column->feature]) || isnan(row[j]))
                continue;
            sums[row[column->feature] == value] += smx_get_weight(batch, i) * row[j];
            weights[row[column->feature] == value] += smx_get_weight(batch, i);
        }
        const double standard_error =
            sqrt(column->size.row_weight * (1 / weights[0] + 1 / weights[1]));
        if (fabs(sums[0] / weights[0] - sums[1] / weights[1]) >
            column->units->deviations[j] * (MAX_MEAN_DIFFERENCE + 3 * standard_error))
            return false;
    }
    return column->rows->feature_count > 1;
}

/* Returns the width that `frequency` rows would span at the density of the cells nearest to value
 * number `index`. A gap counts only if it is all that separates this value's rows from the rest. */
static double measure_interval(const histogram *column, size_t index, double frequency)
{
    const double *values = column->values;
    size_t low = index, high = index;
    double covered = 0;
    while (covered < frequency && high - low + 1 < column->count) {
        const bool extends_low =
            high + 1 == column->count ||
            (low > 0 && values[index] - values[low - 1] < values[high + 1] - values[index]);
        const size_t step = high - low, added = extends_low ? --low : ++high;
        column->steps[step] = fabs(values[added] - values[extends_low ? added + 1 : added - 1]);
        covered += column->frequencies[added];
    }
    const double nearest_step = column->steps[0];
    const double max_step =
        MAX_STEP_RATIO * gsl_stats_select(column->steps, 1, high - low, (high - low - 1) / 2);
    double width = 0;
    for (size_t i = 0; i < high - low; i++)
        width += fmin(column->steps[i], max_step);
    if (nearest_step > max_step && is_unrelated(column, values[index]))
        width = values[high] - values[low];
    else if (nearest_step > (column->rows->feature_count > 1 ? width : max_step))
        width = 0; /* an isolated value is a cluster; a single column has no other evidence */
    return width * frequency / covered;
}

/* Frequencies are reduced by two standard errors, so that chance ties add nothing. */
static double compute_tie_variance(const histogram *column)
{
    double variance = 0;
    for (size_t i = 0; column->count > 1 && i < column->count; i++) {
        const double frequency = column->frequencies[i] - 2 * sqrt(column->frequencies[i]);
        if (frequency >= 1 && column->frequencies[i] >= MIN_TIE_FRACTION * column->total)
            variance = fmax(variance, pow(measure_interval(column, i, frequency), 2) / 12 *
                                          (1 + TIE_INFLATION * frequency / column->total));
    }
    return fmin(variance, pow(column->units->deviations[column->feature], 2));
}

smx_status smx_measure_ties(const smx_rows *rows, size_t feature_count, const smx_units *units,
                            smx_effective_size size, double *variances, smx_error *error)
{
    smx_pool pool = {};
    histogram column = {rows,
                        units,
                        size,
                        .values = SMX_ALLOCATE(&pool, double, rows->local.count),
                        .frequencies = SMX_ALLOCATE(&pool, double, rows->local.count),
                        .steps = SMX_ALLOCATE(&pool, double, rows->local.count)};
    const smx_status status = SMX_POOL_STATUS(&pool, error);
    for (; status == SMX_OK && column.feature < feature_count; column.feature++) {
        tabulate_column(&column);
        variances[column.feature] =
            fmax(compute_tie_variance(&column), units->rounding[column.feature]);
    }
    smx_pool_free(&pool);
    return status;
}
