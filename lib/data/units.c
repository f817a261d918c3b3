#include "data/units.h"

#include "base/threads.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* The minimum standard deviation of a component, as a fraction of the feature's robust scale. */
constexpr double MIN_RELATIVE_SCALE = 1e-4;

/* A column's distinct values in ascending order, with their frequencies. */
typedef struct levels {
    size_t count;
    double values[SMX_MAX_SORTED_VALUES];
    double frequencies[SMX_MAX_SORTED_VALUES];
} levels;

static void measure_moments(const smx_rows *rows, const smx_screen *screen, double *weights,
                            const smx_units *units)
{
    const size_t d = rows->feature_count;
    const smx_batch *block = &rows->local;
    for (size_t i = 0; i < block->count; i++)
        for (size_t j = 0; j < d; j++) {
            const double cell = block->x[i * d + j], weight = smx_get_weight(block, i);
            if (isnan(cell))
                continue;
            const double offset = cell - units->means[j]; /* Welford's update */
            weights[j] += weight;
            units->means[j] += offset * (weight / weights[j]);
            units->deviations[j] += weight * offset * (cell - units->means[j]);
        }
    for (size_t j = 0; j < d; j++) {
        const double range = screen->maxima[j] - screen->minima[j];
        if (units->deviations[j] > 0)
            units->deviations[j] = sqrt(units->deviations[j] / weights[j]);
        else /* the column is constant in the sample */
            units->deviations[j] = range > 0 ? range / sqrt((double)block->count) : 1;
    }
}

size_t smx_count_values(double *values, double *frequencies, size_t count)
{
    gsl_sort2(values, 1, frequencies, 1, count);
    size_t distinct_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (distinct_count > 0 && values[i] == values[distinct_count - 1]) {
            frequencies[distinct_count - 1] += frequencies[i];
        } else {
            values[distinct_count] = values[i];
            frequencies[distinct_count++] = frequencies[i];
        }
    }
    return distinct_count;
}

static void find_levels(const smx_rows *rows, size_t feature, levels *result)
{
    const size_t n = rows->local.count, d = rows->feature_count;
    const double *column = rows->local.x + feature;
    /* Runs of equal cells are truncated to two, so that a sparse column's other values are
     * sampled. */
    size_t observed = 0, changes = 0;
    for (size_t i = 0; i < n; i++)
        changes += !isnan(column[i * d]) && (i < 2 || column[i * d] != column[(i - 2) * d]);
    for (size_t i = 0, seen = 0; i < n; i++)
        if (!isnan(column[i * d]) && (i < 2 || column[i * d] != column[(i - 2) * d]) &&
            seen++ * SMX_MAX_SORTED_VALUES >= observed * changes &&
            observed < SMX_MAX_SORTED_VALUES)
            result->values[observed++] = column[i * d];
    for (size_t i = 0; i < observed; i++)
        result->frequencies[i] = 1;
    result->count = smx_count_values(result->values, result->frequencies, observed);
}

/* Returns the median distance between distinct values whose indices differ by `lag`. */
static double compute_median_distance(const levels *column, size_t lag)
{
    double widths[SMX_MAX_SORTED_VALUES];
    const size_t count = column->count - lag;
    for (size_t i = 0; i < count; i++)
        widths[i] = column->values[i + lag] - column->values[i];
    return gsl_stats_select(widths, 1, count, (count - 1) / 2);
}

/* Few windows of a tenth of the distinct values span a gap between clusters, so their median width
 * ignores gaps. For normal data it is about 3σ times the window's fraction of the values. */
static double estimate_robust_scale(const levels *column)
{
    const size_t lag = smx_max(column->count / 10, 1);
    return compute_median_distance(column, lag) * (double)column->count / (3 * (double)lag);
}

/* The spacing of a lattice that nearly all the cells lie on, or 0. A gap counts as often as its
 * rarer end occurs, so that a few stray values do not hide the lattice. */
static double estimate_lattice_spacing(const levels *column)
{
    const double typical = compute_median_distance(column, 1);
    for (size_t parts = 1; parts <= 5; parts++) {
        const double spacing = typical / (double)parts;
        double on = 0, all = 0;
        for (size_t i = 1; i < column->count; i++) {
            const double steps = (column->values[i] - column->values[i - 1]) / spacing;
            const double weight = fmin(column->frequencies[i], column->frequencies[i - 1]);
            on += steps > 0.5 && fabs(steps - rint(steps)) < 0.02 ? weight : 0;
            all += weight;
        }
        if (on >= 0.9 * all)
            return spacing;
    }
    return 0;
}

double smx_get_min_variance(const smx_units *units, size_t feature)
{
    const double min_scale = MIN_RELATIVE_SCALE * units->robust_scales[feature];
    return fmax(units->rounding[feature], min_scale * min_scale);
}

typedef struct column_task {
    const smx_rows *rows;
    const smx_units *units;
    levels *columns; /* one buffer per thread */
} column_task;

static void measure_column(void *context, size_t j, size_t thread)
{
    const column_task *task = context;
    levels *column = &task->columns[thread];
    find_levels(task->rows, j, column);
    const bool varies = column->count > 1;
    const double spacing = varies ? estimate_lattice_spacing(column) : 0;
    task->units->robust_scales[j] =
        varies ? estimate_robust_scale(column) : task->units->deviations[j];
    task->units->rounding[j] = spacing * spacing / 12;
}

smx_status smx_units_measure(smx_pool *pool, const smx_subset *subset, const smx_screen *screen,
                             size_t threads, smx_units *units, smx_error *error)
{
    const size_t d = subset->rows.feature_count;
    *units = (smx_units){SMX_ALLOCATE(pool, double, d), SMX_ALLOCATE(pool, double, d),
                         SMX_ALLOCATE(pool, double, d), SMX_ALLOCATE(pool, double, d),
                         SMX_ALLOCATE(pool, double, d)};
    double *weights = SMX_ALLOCATE(pool, double, d);
    levels *columns = SMX_ALLOCATE(pool, levels, smx_min(threads, d));
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    measure_moments(&subset->rows, screen, weights, units);
    smx_parallel_for(d, smx_min(threads, d), measure_column, nullptr,
                     &(column_task){&subset->rows, units, columns});
    return SMX_OK;
}
