#include "data/screen.h"

#include <stdlib.h>

typedef struct keyed_column {
    const double *hash;
    size_t column;
} keyed_column;

static int compare_hashes(const double *a, const double *b)
{
    const size_t half = a[0] == b[0];
    return (a[half] > b[half]) - (a[half] < b[half]);
}

static int compare_keyed_columns(const void *left, const void *right)
{
    const keyed_column *a = left, *b = right;
    const int order = compare_hashes(a->hash, b->hash);
    return order ? order : (a->column > b->column) - (a->column < b->column);
}

/* Sets each column's original: the first column that has the same cells. */
static void find_originals(const smx_data_profile *profile, size_t d, keyed_column *sorted,
                           size_t *originals)
{
    for (size_t j = 0; j < d; j++)
        sorted[j] = (keyed_column){profile->columns[j].hash, j};
    qsort(sorted, d, sizeof *sorted, compare_keyed_columns);
    for (size_t i = 0, first = 0; i < d; i++) {
        if (compare_hashes(sorted[i].hash, sorted[first].hash) != 0)
            first = i;
        originals[sorted[i].column] = sorted[first].column;
    }
}

smx_status smx_screen_rows(smx_pool *pool, const smx_data_profile *profile, bool plain,
                           bool screens_cells, size_t indicators, smx_rows *rows,
                           smx_screen *screen, smx_error *error)
{
    const size_t d = rows->feature_count, classes = rows->mask.class_count;
    size_t *columns = SMX_ALLOCATE(pool, size_t, d), *originals = SMX_ALLOCATE(pool, size_t, d);
    keyed_column *sorted = SMX_ALLOCATE(pool, keyed_column, d);
    *screen = (smx_screen){.uses = SMX_ALLOCATE(pool, smx_column_use, d),
                           .feature_indices = SMX_ALLOCATE(pool, size_t, d),
                           .ranges = SMX_ALLOCATE(pool, smx_input_range, d),
                           .minima = SMX_ALLOCATE(pool, double, d),
                           .maxima = SMX_ALLOCATE(pool, double, d)};
    SMX_TRY(SMX_GROUP_POOL_STATUS(rows->group, pool, error));
    find_originals(profile, d, sorted, originals);

    size_t used_count = 0;
    for (size_t j = 0; j < d; j++) {
        const smx_column_profile *column = &profile->columns[j];
        const bool is_exempt = plain || j + indicators >= d;
        const size_t outlier_count = smx_find_outlier_cells(
            profile, classes, j, screens_cells && !is_exempt, &screen->ranges[j]);
        if (!is_exempt && !(-column->extremes[0][0].value < column->extremes[1][0].value)) {
            screen->uses[j] = SMX_COLUMN_CONSTANT;
        } else if (!is_exempt && originals[j] != j) {
            screen->uses[j] = SMX_COLUMN_COPY;
            screen->feature_indices[j] = screen->feature_indices[originals[j]];
        } else {
            screen->minima[used_count] = screen->ranges[j].minimum;
            screen->maxima[used_count] = screen->ranges[j].maximum;
            screen->outlier_cell_count += outlier_count;
            screen->feature_indices[j] = used_count;
            columns[used_count++] = j;
        }
    }
    if (used_count == 0)
        return SMX_FAIL(
            error, SMX_BAD_DATA,
            "all %zu columns are constant or missing; expected at least one that varies", d);
    rows->feature_count = used_count;
    rows->columns = used_count < d ? columns : nullptr;
    rows->feature_names = used_count < d ? nullptr : rows->feature_names;
    rows->lower = screen->outlier_cell_count ? screen->minima : nullptr;
    rows->upper = screen->outlier_cell_count ? screen->maxima : nullptr;
    rows->has_missing = profile->missing_cell_count + screen->outlier_cell_count > 0;
    return SMX_OK;
}
