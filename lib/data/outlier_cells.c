/* Each end of a column is a list of distinct values, outermost first and negated at the lower end.
 * A prefix of that list is excluded if a gap separates it from the remaining, valid cells. */
#include "data/outlier_cells.h"

/* A repeated value is a code if its gap exceeds this many times the range of the valid cells. */
constexpr double CODE_GAP_RATIO = 1;

/* Sampled and imputed cells may exceed the observed range by this fraction of it. */
constexpr double BOUND_MARGIN = 0.5;

/* A candidate set of excluded values at one end of a column. */
typedef struct column_tail {
    const smx_extreme *values;
    const smx_extreme *opposite_values;
    size_t count;    /* values[count] is the outermost valid value */
    double range;    /* of the valid cells */
    double opposite; /* the valid value at the other end, with this end's sign convention */
    bool is_upper;
} column_tail;

static double count_cells(const smx_extreme *values, size_t count)
{
    double cell_count = 0;
    for (size_t i = 0; i < count; i++)
        cell_count += values[i].cell_count;
    return cell_count;
}

/* The index of the outermost value that is not itself an outlier relative to the innermost. */
static size_t find_inner_group(const column_tail *tail)
{
    size_t first = tail->count - 1;
    while (first > 0 && tail->values[first - 1].value - tail->values[tail->count - 1].value <
                            SMX_OUTLIER_GAP_RATIO * tail->range)
        first--;
    return first;
}

/* Whether the magnitude is 8, 9, 98, 99, 998, 999, ..., as codes conventionally are. */
static bool is_conventional_code(double value)
{
    const double power = pow(10, rint(log10(fabs(value) + 1)));
    return power > 1 && (power - fabs(value) == 1 || power - fabs(value) == 2);
}

/* Whether the tail holds most of the labelled rows of some class. */
static bool is_class_majority(const column_tail *tail, const smx_data_profile *profile,
                              size_t class_count)
{
    for (size_t i = 0; i < tail->count; i++) {
        const double label = tail->values[i].label;
        double row_count = 0;
        for (size_t other = 0; other < tail->count; other++)
            row_count +=
                tail->values[other].label == label ? tail->values[other].labelled_count : 0;
        if (label >= 0 && label < (double)class_count &&
            2 * row_count > (double)profile->stratum_row_counts[(size_t)label])
            return true;
    }
    return false;
}

/* Whether the tail is a set of missing-value codes. Its inner values must repeat in rows that
 * otherwise differ, as identical rows are a cluster. They must be negative, or exceed every valid
 * cell in magnitude, as zeros and floors are measurements. And the gap must be an outlier among the
 * neighbouring gaps, which excludes a geometric series such as doses. */
static bool are_codes(const column_tail *tail, size_t first, bool is_conventional)
{
    const smx_extreme *values = tail->values, *innermost = &values[tail->count - 1];
    const double gap = innermost->value - innermost[1].value;
    bool is_repeated = is_conventional;
    for (size_t i = first; i < tail->count; i++)
        is_repeated |= values[i].row_hash == SMX_MIXED;
    double max_spacing = 0;
    for (size_t i = tail->count; i < SMX_MAX_OUTLIER_CELLS && values[i + 1].value >= tail->opposite;
         i++)
        max_spacing = fmax(max_spacing, values[i].value - values[i + 1].value);
    return is_repeated && innermost->value > (tail->is_upper ? fmax(-tail->opposite, 0) : 0) &&
           gap >= SMX_OUTLIER_GAP_RATIO * max_spacing;
}

/* The valid range less `trimmed_count` cells at the opposite end, so that a long tail there does
 * not mask an outlier at this end. */
static double compute_trimmed_range(const column_tail *tail, double trimmed_count)
{
    size_t index = 0;
    while (index < SMX_MAX_OUTLIER_CELLS &&
           count_cells(tail->opposite_values, index + 1) <= trimmed_count)
        index++;
    const double range = tail->values[tail->count].value + tail->opposite_values[index].value;
    return range > 0 ? fmin(range, tail->range) : tail->range;
}

static bool is_excluded(const column_tail *tail, const smx_data_profile *profile,
                        size_t class_count, double observed_count)
{
    if (tail->count == 0)
        return true;
    const double gap = tail->values[tail->count - 1].value - tail->values[tail->count].value;
    const double max_outlier_count = fmin(1 + floor(observed_count / 100), SMX_MAX_OUTLIER_CELLS);
    if (gap <= CODE_GAP_RATIO * tail->range)
        return false;
    const bool is_outlier =
        count_cells(tail->values, tail->count) <= max_outlier_count &&
        gap > SMX_OUTLIER_GAP_RATIO * compute_trimmed_range(tail, max_outlier_count);
    const size_t first = find_inner_group(tail);
    const bool is_conventional =
        tail->values[first].cell_count > 1 && is_conventional_code(tail->values[first].value);
    /* Three close values are a cluster: data-entry errors scatter, and codes are few. */
    const bool is_cluster = tail->count - first >= 3;
    if (!is_conventional && (is_cluster || is_class_majority(tail, profile, class_count)))
        return false;
    return is_outlier || are_codes(tail, first, is_conventional);
}

/* Sets the number of excluded values at each end. The ends are chosen jointly, because an outlier
 * at one end would otherwise inflate the range by which the other is judged. */
static void choose_tails(const smx_data_profile *profile, size_t class_count,
                         const smx_column_profile *column, size_t counts[static 2])
{
    for (size_t low = 0; low <= SMX_MAX_OUTLIER_CELLS; low++)
        for (size_t high = 0; high <= SMX_MAX_OUTLIER_CELLS; high++) {
            const double minimum = -column->extremes[0][low].value;
            const double maximum = column->extremes[1][high].value, range = maximum - minimum;
            const column_tail lower = {
                column->extremes[0], column->extremes[1], low, range, -maximum, false};
            const column_tail upper = {
                column->extremes[1], column->extremes[0], high, range, minimum, true};
            if (range > 0 && low + high > counts[0] + counts[1] &&
                is_excluded(&lower, profile, class_count, column->observed_count) &&
                is_excluded(&upper, profile, class_count, column->observed_count)) {
                counts[0] = low;
                counts[1] = high;
            }
        }
}

/* A repeated extreme is a floor or ceiling of the scale. Otherwise the bound has a margin, which
 * does not cross zero. */
static double compute_bound(const smx_extreme *extreme, double range)
{
    const double bound = extreme->value + (extreme->cell_count > 1 ? 0 : BOUND_MARGIN * range);
    return extreme->value <= 0 ? fmin(bound, 0) : bound;
}

size_t smx_find_outlier_cells(const smx_data_profile *profile, size_t class_count, size_t column,
                              bool screens, smx_input_range *range)
{
    const smx_column_profile *cells = &profile->columns[column];
    size_t counts[2] = {};
    *range = SMX_UNBOUNDED_RANGE;
    if (cells->observed_count == 0)
        return 0;
    if (screens && cells->observed_count >= SMX_MIN_SCREENED_CELLS)
        choose_tails(profile, class_count, cells, counts);
    const smx_extreme *lowest = &cells->extremes[0][counts[0]];
    const smx_extreme *highest = &cells->extremes[1][counts[1]];
    range->minimum = -lowest->value;
    range->maximum = highest->value;
    range->lower_bound = 0 - compute_bound(lowest, range->maximum - range->minimum);
    range->upper_bound = compute_bound(highest, range->maximum - range->minimum);
    for (size_t side = 0; side < 2; side++)
        for (const smx_extreme *extreme = cells->extremes[side];
             extreme < cells->extremes[side] + counts[side]; extreme++) {
            const double value = side ? extreme->value : -extreme->value;
            if (extreme->cell_count > 1 || !smx_is_outlier_cell(range, value))
                range->codes[range->code_count++] = value;
        }
    return (size_t)(count_cells(cells->extremes[0], counts[0]) +
                    count_cells(cells->extremes[1], counts[1]));
}

/* Extends `range` to cover `other`, and keeps the codes of both that remain outside it. */
static void merge_ranges(smx_input_range *range, const smx_input_range *other)
{
    const smx_input_range sources[] = {*range, *other};
    *range = (smx_input_range){.minimum = fmin(range->minimum, other->minimum),
                               .maximum = fmax(range->maximum, other->maximum),
                               .lower_bound = fmin(range->lower_bound, other->lower_bound),
                               .upper_bound = fmax(range->upper_bound, other->upper_bound)};
    for (const smx_input_range *source = sources; source < sources + 2; source++)
        for (size_t i = 0; i < source->code_count && range->code_count < SMX_MAX_CODES; i++) {
            const double code = source->codes[i];
            if ((code < range->minimum || code > range->maximum) &&
                !smx_is_missing_code(range, code))
                range->codes[range->code_count++] = code;
        }
}

void smx_restrict_rows(smx_pool *pool, const smx_input_range *ranges, smx_rows *rows)
{
    double *lower = SMX_ALLOCATE(pool, double, rows->feature_count);
    double *upper = SMX_ALLOCATE(pool, double, rows->feature_count);
    for (size_t j = 0; j < rows->feature_count && !pool->failed_bytes; j++) {
        lower[j] = ranges[j].minimum;
        upper[j] = ranges[j].maximum;
    }
    rows->lower = lower;
    rows->upper = upper;
}

/* The widest interval around `range` that contains none of its codes. */
static smx_input_range exclude_codes(const smx_input_range *range)
{
    smx_input_range interval = SMX_UNBOUNDED_RANGE;
    for (const double *code = range->codes; code < range->codes + range->code_count; code++)
        if (*code < range->minimum)
            interval.minimum = fmax(interval.minimum, nextafter(*code, INFINITY));
        else
            interval.maximum = fmin(interval.maximum, nextafter(*code, -INFINITY));
    return interval;
}

smx_status smx_extend_ranges(smx_pool *pool, smx_rows *rows, size_t thread_count,
                             smx_input_range *ranges, size_t *outlier_count, smx_error *error)
{
    smx_input_range *limits = SMX_ALLOCATE(pool, smx_input_range, rows->feature_count);
    size_t code_count = 0;
    for (size_t j = 0; limits && j < rows->feature_count; j++) {
        limits[j] = exclude_codes(&ranges[j]);
        code_count += ranges[j].code_count;
    }
    smx_rows without_codes = *rows;
    smx_restrict_rows(pool, limits, &without_codes);
    SMX_TRY(SMX_GROUP_POOL_STATUS(rows->group, pool, error));
    smx_data_profile profile;
    SMX_TRY(smx_compute_data_profile(pool, &without_codes, false, thread_count, &profile, error));
    *outlier_count = 0;
    for (size_t j = 0; j < rows->feature_count; j++)
        if (isfinite(ranges[j].minimum) && profile.columns[j].observed_count > 0) {
            *outlier_count +=
                smx_find_outlier_cells(&profile, rows->mask.class_count, j, true, &limits[j]);
            merge_ranges(&ranges[j], &limits[j]);
        }
    if (code_count + *outlier_count > 0)
        smx_restrict_rows(pool, ranges, rows);
    return SMX_GROUP_POOL_STATUS(rows->group, pool, error);
}
