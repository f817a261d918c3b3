/* A measurement is recognised within a few rows, and its column is not scanned any further. */
#include "io/features/numeric_columns.h"

#include "base/number.h"
#include "data/group.h"
#include "io/sniff/column_names.h"

constexpr size_t CHUNK_CELLS = 1 << 12;
constexpr size_t MIN_COUNTER_ROWS = 10;      /* for 1, 2, 3, ... to be row numbers under any name */
constexpr size_t MIN_NAMED_COUNTER_ROWS = 4; /* for rising integers under a name such as "id" */
/* The mean length of the runs of a counter that restarts. Under an arbitrary name, they must be
 * longer than a month, as a cycle of hours or days is a measurement. */
constexpr double MIN_RUN_LENGTH = 32;
constexpr double MIN_NAMED_RUN_LENGTH = 3;

/* One column's cell counts, which are summed over the ranks. */
typedef struct column_counts {
    double numbers;
    double fractions;
    double short_numbers; /* numbers with fewer digits than a phone number */
    double sum, square_sum;
    double steps;        /* pairs of consecutive rows within a file */
    double restarts;     /* steps back to 0 or 1 */
    double not_counting; /* other cells that break a count such as 1, 2, 3, ... */
    double not_rising;   /* cells that break an increasing sequence of integers */
} column_counts;

/* A column that is not yet known to be a measurement. */
typedef struct candidate {
    size_t column;
    double previous_value;
    bool has_identifier_name;
    bool has_code_name;
} candidate;

typedef struct column_scan {
    column_counts *counts;
    candidate *candidates;
    size_t candidate_count;
    bool has_first_row; /* this rank holds row 0 of the table */
} column_scan;

/* Whether `value` is 0, 1 or a round start such as 1001, but not a year. */
static bool is_counter_start(double value)
{
    return value >= 0 && fmod(value, 100) <= 1 && (value < 1800 || value > 2200);
}

static void count_cell(column_counts *counts, candidate *column, double value, bool starts_table,
                       bool starts_file)
{
    const bool is_integer = isfinite(value) && value == floor(value);
    if (isfinite(value)) {
        counts->numbers++;
        counts->fractions += !is_integer;
        counts->short_numbers += value < pow(10, SMX_MIN_CODE_DIGITS - 1);
        counts->sum += value;
        counts->square_sum += value * value;
    }
    if (starts_file) {
        counts->not_rising += !is_integer;
        counts->not_counting += !is_integer || (starts_table && !is_counter_start(value));
    } else {
        const bool is_next = value == column->previous_value + 1;
        const bool is_restart =
            !is_next && (value == 0 || value == 1) && column->previous_value >= 1;
        counts->steps++;
        counts->restarts += is_restart;
        counts->not_rising += !is_integer || !(value > column->previous_value);
        counts->not_counting += !is_next && !is_restart;
    }
    column->previous_value = value;
}

/* The positive integer in all the cells that are not missing, or else 0. */
static double get_single_code(const column_counts *counts)
{
    const bool is_single = counts->sum > 0 && counts->fractions == 0 &&
                           counts->numbers * counts->square_sum == counts->sum * counts->sum;
    return is_single ? counts->sum / counts->numbers : 0;
}

static bool is_identifier(const column_counts *counts, bool has_identifier_name, bool has_code_name)
{
    return counts->fractions == 0 &&
           (has_identifier_name || (has_code_name && counts->short_numbers == 0));
}

static bool is_measurement(const column_counts *counts, const candidate *column)
{
    return counts->numbers > 0 && counts->not_rising > 0 && counts->not_counting > 0 &&
           get_single_code(counts) == 0 &&
           !is_identifier(counts, column->has_identifier_name, column->has_code_name);
}

static smx_status scan_store(column_scan *scan, smx_row_store *store, smx_pool *pool,
                             smx_error *error)
{
    const size_t width = store->width,
                 chunk_rows = smx_min(CHUNK_CELLS / width, store->row_count) + 1;
    double *x = SMX_ALLOCATE(pool, double, chunk_rows *width);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    size_t part_count;
    const smx_file_segment *parts = smx_store_get_segments(store, &part_count);
    for (size_t p = 0; p < part_count; p++) {
        const size_t end = p + 1 < part_count ? parts[p + 1].first_row : store->row_count;
        for (size_t first = parts[p].first_row; first < end && scan->candidate_count > 0;
             first += chunk_rows) {
            const size_t row_count = smx_min(chunk_rows, end - first);
            SMX_TRY(smx_store_read(store, first, row_count, x, nullptr, nullptr, error));
            size_t remaining_count = 0;
            for (size_t c = 0; c < scan->candidate_count; c++) {
                candidate column = scan->candidates[c];
                column_counts *counts = &scan->counts[column.column];
                for (size_t i = 0; i < row_count && !is_measurement(counts, &column); i++)
                    count_cell(counts, &column, x[i * width + column.column],
                               first + i == 0 && scan->has_first_row,
                               first + i == parts[p].first_row);
                if (!is_measurement(counts, &column))
                    scan->candidates[remaining_count++] = column;
            }
            scan->candidate_count = remaining_count;
        }
    }
    return SMX_OK;
}

/* Under a name such as sample_id, a count that restarts lists the same specimens again. */
static bool is_row_counter(const column_counts *counts, const char *name, size_t row_count)
{
    if (2 * counts->steps < (double)row_count)
        return false;
    const bool is_named = smx_is_counter_name(name);
    if (is_named && row_count >= MIN_NAMED_COUNTER_ROWS && counts->not_rising == 0)
        return true;
    if (row_count < MIN_COUNTER_ROWS || counts->not_counting > 0)
        return false;
    const double run_length = (double)row_count / (counts->restarts + 1);
    return counts->restarts == 0 ||
           (!smx_has_id_suffix(name) && !smx_is_time_name(name) &&
            run_length >=
                (is_named || smx_has_number_suffix(name) ? MIN_NAMED_RUN_LENGTH : MIN_RUN_LENGTH));
}

static void remove_non_features(smx_loader *loader, const column_counts *counts)
{
    smx_column_selection *selection = &loader->selection;
    for (size_t j = 0; j < selection->feature_count; j++)
        if (selection->types[j] == SMX_NUMBERS && counts[j].numbers == 0)
            selection->types[j] = SMX_EMPTY;
    size_t feature_count =
        smx_count_features(selection, SMX_NUMBERS) + smx_count_features(selection, SMX_CATEGORY);
    for (size_t j = 0;
         j < selection->feature_count && feature_count > 1 && !loader->options->columns; j++) {
        const char *const name = selection->names[j];
        if (selection->types[j] != SMX_NUMBERS)
            continue;
        if (is_row_counter(&counts[j], name, loader->total_row_count))
            selection->types[j] = SMX_ROW_NUMBERS;
        else if (is_identifier(&counts[j], smx_is_identifier_name(name),
                               smx_is_long_code_name(name)))
            selection->types[j] = SMX_IDENTIFIERS;
        feature_count -= selection->types[j] != SMX_NUMBERS;
    }
}

/* A checked box is exported as 1, or as its position among its question's adjacent columns. */
static smx_status find_checkboxes(smx_loader *loader, const column_counts *counts,
                                  smx_category *categories, smx_error *error)
{
    double previous_code = 0;
    for (size_t j = 0; j < loader->selection.feature_count; j++) {
        const double code = get_single_code(&counts[j]);
        const bool is_checkbox = loader->selection.types[j] == SMX_NUMBERS &&
                                 counts[j].numbers < (double)loader->total_row_count &&
                                 (code == 1 || code == previous_code + 1);
        previous_code = is_checkbox ? code : 0;
        if (!is_checkbox)
            continue;
        char name[SMX_NUMBER_BUFFER_SIZE];
        snprintf(name, sizeof name, "%.0f", code);
        categories[j].is_explicit = true; /* it is used wherever a column of 0 and 1 would be */
        SMX_TRY(smx_make_checkbox(loader, j, name, &categories[j], error));
    }
    return SMX_OK;
}

static smx_status classify_columns(smx_loader *loader, smx_category *categories, smx_pool *pool,
                                   smx_error *error)
{
    const smx_group *group = loader->options->group;
    const smx_column_selection *selection = &loader->selection;
    column_scan scan = {.counts = SMX_ALLOCATE(pool, column_counts, selection->feature_count),
                        .candidates = SMX_ALLOCATE(pool, candidate, selection->feature_count),
                        .has_first_row = loader->row_offset == 0};
    SMX_TRY(SMX_GROUP_POOL_STATUS(group, pool, error));
    for (size_t j = 0; j < selection->feature_count; j++)
        if (selection->types[j] == SMX_NUMBERS)
            scan.candidates[scan.candidate_count++] =
                (candidate){j, NAN, smx_is_identifier_name(selection->names[j]),
                            smx_is_long_code_name(selection->names[j])};
    SMX_TRY(smx_allreduce_status(group, scan_store(&scan, &loader->store, pool, error), error));
    smx_group_sum(group, (double *)scan.counts,
                  selection->feature_count * sizeof(column_counts) / sizeof(double));
    remove_non_features(loader, scan.counts);
    if (loader->options->category_use == SMX_CATEGORIES_NONE)
        return SMX_OK;
    return smx_allreduce_status(group, find_checkboxes(loader, scan.counts, categories, error),
                                error);
}

smx_status smx_classify_numeric_columns(smx_loader *loader, smx_category *categories,
                                        smx_error *error)
{
    smx_pool pool = {};
    const smx_status status = classify_columns(loader, categories, &pool, error);
    smx_pool_free(&pool);
    return status;
}
