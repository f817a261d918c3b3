#include "encode/bypass.h"

#include <math.h>
#include <stdlib.h>

/* If a test is significant in more than one column in this many, the signal is dense, and the
 * principal components capture it. */
constexpr size_t SPARSITY = 10;

/* The limit on the significant columns, and on the indicators, that are preferred. */
constexpr size_t MAX_PREFERRED_COLUMNS = 50;

/* Priorities are z-scores, plus an offset that exceeds any z-score for each preferred kind. */
constexpr double INDICATOR_PRIORITY = 1e3;
constexpr double SIGNIFICANT_PRIORITY = 2e3;

/* A multimodal column whose squared correlation with another exceeds this is part of a structure
 * that the principal components capture, as neighbouring pixels are. A few rows measure that. */
constexpr double MAX_ISOLATED_R_SQUARED = 0.2;
constexpr size_t CORRELATION_ROWS = 250;

static int compare_priorities(const void *left, const void *right)
{
    const smx_ranked_column *a = left, *b = right;
    return a->priority != b->priority ? (a->priority < b->priority) - (a->priority > b->priority)
                                      : (a->index > b->index) - (a->index < b->index);
}

static double compute_r_squared(const smx_batch *rows, size_t first, size_t second)
{
    double count = 0, mean_x = 0, mean_y = 0, xx = 0, xy = 0, yy = 0;
    for (size_t i = 0; i < rows->count; i += 1 + rows->count / CORRELATION_ROWS) {
        const double *row = rows->x + i * rows->stride;
        const double dx = row[first] - mean_x, dy = row[second] - mean_y;
        if (isnan(dx + dy))
            continue;
        const double fraction = 1 / ++count; /* Welford's update */
        mean_x += fraction * dx;
        mean_y += fraction * dy;
        xx += (1 - fraction) * dx * dx;
        xy += (1 - fraction) * dx * dy;
        yy += (1 - fraction) * dy * dy;
    }
    return xx > 0 && yy > 0 ? xy / xx * (xy / yy) : 0;
}

/* Whether `column` is nearly uncorrelated with every column that is not significant. */
static bool is_isolated(const smx_batch *rows, size_t column, const double *z_scores,
                        double critical_z)
{
    for (size_t other = 0; other < rows->stride; other++)
        if (z_scores[other] <= critical_z &&
            compute_r_squared(rows, column, other) > MAX_ISOLATED_R_SQUARED)
            return false;
    return true;
}

/* Unless `rows` is NULL, only columns that are isolated in those rows are promoted. */
static void promote_significant(const smx_column_ranking *ranking, const double *z_scores,
                                const smx_batch *rows)
{
    const double critical_z = smx_compute_critical_z(2 * ranking->count);
    size_t significant_count = 0;
    for (size_t j = 0; j < ranking->count; j++)
        significant_count += z_scores[j] > critical_z;
    for (size_t j = 0; j < ranking->count && significant_count * SPARSITY <= ranking->count; j++)
        if (z_scores[j] > critical_z && (!rows || is_isolated(rows, j, z_scores, critical_z)))
            ranking->columns[j].priority =
                fmax(ranking->columns[j].priority, SIGNIFICANT_PRIORITY + z_scores[j]);
}

/* Gives the indicators of each category their highest priority. They are adjacent. */
static void share_priorities(const smx_column_ranking *ranking)
{
    smx_ranked_column *columns = ranking->columns;
    for (size_t j = 1; j < ranking->count; j++)
        if (columns[j].input == columns[j - 1].input)
            columns[j].priority = fmax(columns[j].priority, columns[j - 1].priority);
    for (size_t j = ranking->count - 1; j > 0; j--)
        if (columns[j].input == columns[j - 1].input)
            columns[j - 1].priority = columns[j].priority;
}

smx_status smx_rank_columns(smx_pool *pool, const smx_tested_rows *sample,
                            const smx_tested_rows *raw, size_t numeric_count, const size_t *inputs,
                            smx_column_ranking *ranking, smx_error *error)
{
    const size_t count = sample->rows.stride, indicator_count = count - numeric_count;
    *ranking = (smx_column_ranking){count, SMX_ALLOCATE(pool, smx_ranked_column, count), 0, 0};
    const double *mode_z = smx_test_columns(pool, raw, SMX_TEST_MODES);
    const double *class_z =
        sample->class_count > 1 ? smx_test_columns(pool, sample, SMX_TEST_CLASSES) : nullptr;
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    /* Past the limit, the number of preferred indicators falls gradually to 0. */
    const size_t excess = smx_max(indicator_count, MAX_PREFERRED_COLUMNS) - MAX_PREFERRED_COLUMNS;
    const size_t preferred_end = count - smx_min(2 * excess, indicator_count);
    for (size_t j = 0; j < count; j++)
        ranking->columns[j] = (smx_ranked_column){
            j >= numeric_count && j < preferred_end ? INDICATOR_PRIORITY : mode_z[j], j, inputs[j]};
    promote_significant(ranking, mode_z, &raw->rows);
    if (class_z)
        promote_significant(ranking, class_z, nullptr);
    share_priorities(ranking);
    for (const smx_ranked_column *column = ranking->columns; column < ranking->columns + count;
         column++) {
        ranking->significant_count += column->priority >= SIGNIFICANT_PRIORITY;
        ranking->preferred_count += column->priority >= INDICATOR_PRIORITY;
    }
    ranking->significant_count = smx_min(ranking->significant_count, MAX_PREFERRED_COLUMNS);
    ranking->preferred_count = smx_min(ranking->preferred_count, 2 * MAX_PREFERRED_COLUMNS);
    qsort(ranking->columns, count, sizeof *ranking->columns, compare_priorities);
    return SMX_OK;
}

void smx_set_bypassing_columns(const smx_column_ranking *ranking, size_t count,
                               smx_encoding *encoding)
{
    const smx_ranked_column *columns = ranking->columns;
    for (size_t rank = 0; rank < ranking->count; rank++)
        encoding->inputs[columns[rank].index].bypasses_projection =
            rank < count || (count > 0 && columns[rank].input == columns[count - 1].input);
    smx_encoding_lay_out(encoding);
}

smx_status smx_add_missing_indicators(smx_pool *pool, const smx_tested_rows *sample,
                                      const size_t *inputs, smx_encoding *encoding,
                                      smx_error *error)
{
    const size_t count = sample->rows.stride;
    const double *z_scores = smx_test_columns(pool, sample, SMX_TEST_MISSINGNESS);
    smx_ranked_column *columns = SMX_ALLOCATE(pool, smx_ranked_column, count);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t j = 0; j < count; j++)
        columns[j] = (smx_ranked_column){z_scores[j], j, inputs[j]};
    qsort(columns, count, sizeof *columns, compare_priorities);
    const double critical_z = smx_compute_critical_z(count);
    /* Columns with equal z-scores are missing together, so one indicator serves them all. */
    for (size_t rank = 0, added_count = 0;
         rank < count && added_count < MAX_PREFERRED_COLUMNS && columns[rank].priority > critical_z;
         rank++)
        if (rank == 0 || columns[rank].priority < columns[rank - 1].priority) {
            encoding->inputs[columns[rank].input].has_missing_indicator = true;
            added_count++;
        }
    return SMX_OK;
}
