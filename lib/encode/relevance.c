#include "encode/relevance.h"

#include "base/arrays.h"
#include "base/threads.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <string.h>

constexpr double FAMILYWISE_ERROR_RATE = 0.01;

/* The dip test sorts up to this many cells, and compares windows of at least this many. */
constexpr size_t MAX_SORTED_CELLS = 1000;
constexpr size_t MIN_WINDOW_CELLS = 6;

typedef struct test_job {
    const smx_tested_rows *sample;
    smx_column_test test;
    size_t scratch_size;
    double *scratch; /* for each thread, one value per row and two per class */
    double *z_scores;
} test_job;

/* One-way analysis of variance of the labelled, non-NaN `values`. Centres `values` in place. Under
 * random labels (n − 1) R² is about χ², which Wilson and Hilferty's cube root makes normal. */
static double compare_class_means(const smx_tested_rows *sample, double *values, double *scratch)
{
    const size_t n = sample->rows.count, class_count = sample->class_count;
    double *sums = memset(scratch, 0, 2 * class_count * sizeof *sums), *counts = sums + class_count;
    double count = 0, mean = 0, total_squares = 0, between_squares = 0, freedom = -1;
    for (size_t i = 0; i < n; i++) {
        if ((size_t)smx_get_label(&sample->rows, i) >= class_count)
            values[i] = NAN;
        if (!isnan(values[i]))
            mean += (values[i] - mean) / ++count;
    }
    for (size_t i = 0; i < n; i++) {
        values[i] -= mean;
        if (isnan(values[i]))
            continue;
        sums[smx_get_label(&sample->rows, i)] += values[i];
        counts[smx_get_label(&sample->rows, i)]++;
        total_squares += values[i] * values[i];
    }
    for (size_t c = 0; c < class_count; c++)
        if (counts[c] > 0) {
            between_squares += sums[c] * sums[c] / counts[c];
            freedom++;
        }
    if (freedom < 1 || !(total_squares > 0))
        return 0;
    const double chi_square =
        sample->independent_fraction * (count - 1) * between_squares / total_squares;
    const double variance = 2 / (9 * freedom);
    return (cbrt(chi_square / freedom) - 1 + variance) / sqrt(variance);
}

/* In a unimodal column, no window of `size` sorted cells is wider than the narrowest windows on
 * both sides of it. The log of a window's width has a variance of about 1 / size. `resolution`
 * allows for rounding, and `scratch` holds `count` values. */
static double compute_dip_z(const double *sorted, size_t count, size_t size, double resolution,
                            double *scratch)
{
    double *right_minima = scratch, left_minimum = INFINITY, max_ratio = 1;
    right_minima[count - size] = INFINITY;
    for (size_t i = count - size; i-- > 0;)
        right_minima[i] = fmin(right_minima[i + 1], sorted[i + size] - sorted[i]);
    for (size_t i = size; i + 2 * size < count; i++) {
        left_minimum = fmin(left_minimum, sorted[i] - sorted[i - size]);
        max_ratio = fmax(max_ratio, (sorted[i + size] - sorted[i] - resolution) /
                                        (fmax(left_minimum, right_minima[i + size]) + resolution));
    }
    return log(max_ratio) * sqrt((double)size / 2);
}

/* Cells tied at either extreme are omitted, as zeros and ceilings are not modes of interest. */
static double test_modes(const double *values, size_t row_count)
{
    double sorted[MAX_SORTED_CELLS], scratch[MAX_SORTED_CELLS], z = 0;
    const size_t step = (row_count + MAX_SORTED_CELLS - 1) / MAX_SORTED_CELLS;
    size_t end = 0, first = 0, gap_count = 0;
    for (size_t i = 0; i < row_count; i += step)
        if (!isnan(values[i]))
            sorted[end++] = values[i];
    gsl_sort(sorted, 1, end);
    for (size_t i = 1; i < end; i++)
        gap_count += sorted[i] > sorted[i - 1];
    if (gap_count == 0)
        return 0;
    const double maximum = sorted[end - 1], resolution = (maximum - sorted[0]) / (double)gap_count;
    while (sorted[first] == sorted[0])
        first++;
    while (sorted[end - 1] == maximum)
        end--;
    const size_t count = end - first;
    for (size_t size = count / 6; size >= smx_max(count / 32, MIN_WINDOW_CELLS); size /= 2)
        z = fmax(z, compute_dip_z(sorted + first, count, size, resolution, scratch));
    return z - 1; /* allows for the search over windows */
}

static void test_column(void *context, size_t column, size_t thread)
{
    const test_job *job = context;
    const smx_batch *rows = &job->sample->rows;
    double *values = job->scratch + thread * job->scratch_size, *scratch = values + rows->count;
    for (size_t i = 0; i < rows->count; i++) {
        const double cell = rows->x[i * rows->stride + column];
        values[i] = job->test == SMX_TEST_MISSINGNESS ? isnan(cell) != 0 : cell;
    }
    double z = job->test == SMX_TEST_MODES ? test_modes(values, rows->count)
                                           : compare_class_means(job->sample, values, scratch);
    if (job->test == SMX_TEST_CLASSES) { /* Levene's test, about the common mean */
        for (size_t i = 0; i < rows->count; i++)
            values[i] = fabs(values[i]);
        z = fmax(z, compare_class_means(job->sample, values, scratch));
    }
    job->z_scores[column] = z;
}

double *smx_test_columns(smx_pool *pool, const smx_tested_rows *sample, smx_column_test test)
{
    const size_t column_count = sample->rows.stride;
    const size_t thread_count = smx_max(smx_min(sample->thread_count, column_count), 1);
    test_job job = {sample, test, sample->rows.count + 2 * sample->class_count, nullptr, nullptr};
    job.scratch = SMX_ALLOCATE(pool, double, smx_multiply_sizes(thread_count, job.scratch_size));
    job.z_scores = SMX_ALLOCATE(pool, double, column_count);
    if (pool->failed_bytes)
        return nullptr;
    smx_parallel_for(column_count, thread_count, test_column, nullptr, &job);
    return job.z_scores;
}

double smx_compute_critical_z(size_t test_count)
{
    return gsl_cdf_ugaussian_Qinv(FAMILYWISE_ERROR_RATE / (double)smx_max(test_count, 1));
}
