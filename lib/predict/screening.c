#include "predict/screening.h"

/* Limits a standardised distance, so that its square is finite. */
constexpr double MAX_Z_SCORE = 1e100;

void smx_cell_screen_create(smx_pool *pool, const smx_input_range *ranges, size_t input_count,
                            smx_cell_screen *screen)
{
    *screen = (smx_cell_screen){.input_count = input_count};
    if (!ranges)
        return;
    screen->ranges = smx_pool_copy(pool, ranges, input_count, sizeof *ranges);
    screen->minima = SMX_ALLOCATE(pool, double, input_count);
    screen->maxima = SMX_ALLOCATE(pool, double, input_count);
    for (size_t j = 0; j < input_count && !pool->failed_bytes; j++) {
        screen->minima[j] = ranges[j].minimum;
        screen->maxima[j] = ranges[j].maximum;
    }
}

static bool is_within_ranges(const smx_cell_screen *screen, const double *row)
{
    const double *minima = screen->minima, *maxima = screen->maxima;
    double outside_count = 0;
#pragma omp simd reduction(+ : outside_count)
    for (size_t j = 0; j < screen->input_count; j++)
        outside_count += ((row[j] < minima[j]) | (row[j] > maxima[j])) ? 1.0 : 0.0;
    return outside_count == 0;
}

static bool is_screened(const smx_cell_screen *screen, size_t input, double cell)
{
    const smx_input_range *range = &screen->ranges[input];
    return (cell < screen->minima[input] || cell > screen->maxima[input]) &&
           (smx_is_missing_code(range, cell) || smx_is_outlier_cell(range, cell));
}

bool smx_has_screened_cells(const smx_cell_screen *screen, const smx_batch *rows)
{
    for (size_t i = 0; screen->ranges && i < rows->count; i++) {
        const double *row = rows->x + i * rows->stride;
        if (is_within_ranges(screen, row))
            continue;
        for (size_t j = 0; j < screen->input_count; j++)
            if (is_screened(screen, j, row[j]))
                return true;
    }
    return false;
}

/* The exponent of a Gaussian with the largest variance that the range allows. */
static double compute_log_penalty(const smx_input_range *range, double cell)
{
    const double radius = (range->maximum - range->minimum) / 2;
    const double z = fmin(fabs(cell - range->minimum - radius) / radius, MAX_Z_SCORE);
    return -0.5 * z * z;
}

void smx_screen_cells(const smx_cell_screen *screen, const smx_batch *rows, double *screened,
                      double *log_penalties)
{
    for (size_t i = 0; i < rows->count; i++) {
        log_penalties[i] = 0;
        for (size_t j = 0; j < screen->input_count; j++) {
            const double cell = rows->x[i * rows->stride + j];
            const bool is_excluded = is_screened(screen, j, cell);
            screened[i * screen->input_count + j] = is_excluded ? NAN : cell;
            if (is_excluded && !smx_is_missing_code(&screen->ranges[j], cell))
                log_penalties[i] += compute_log_penalty(&screen->ranges[j], cell);
        }
    }
}
