#include "encode/levels.h"

#include "base/arrays.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A level is rare if both its row count and its fraction of the rows are below these. */
constexpr double MAX_RARE_ROWS = 10;
constexpr double MAX_RARE_FRACTION = 0.01;

/* In fewer rows, a continuous column may have only two values by chance. */
constexpr size_t MIN_BINARY_ROWS = 20;

/* Two flags that are never on together are exclusive if independence predicts this many such
 * rows. */
constexpr double MIN_EXPECTED_COINCIDENCES = 3;

/* Contains only doubles, so that it can be summed across ranks. */
typedef struct level_counts {
    double row_count;
    double weight;
    double missing_cell_count;
    double level_weights[]; /* concatenated over the categories */
} level_counts;

typedef struct level_counter {
    const smx_rows *rows;
    const smx_encoding *encoding;
    bool labelled_only;
    level_counts *counts;
} level_counter;

static smx_status count_block(void *context, const smx_batch *block, size_t first_row,
                              smx_error *error)
{
    const level_counter *counter = context;
    for (size_t i = 0; i < block->count; i++) {
        const double weight = smx_get_weight(block, i);
        if (!(weight > 0) || (counter->labelled_only && smx_get_label(block, i) == SMX_UNLABELLED))
            continue;
        counter->counts->row_count++;
        counter->counts->weight += weight;
        double *level_weights = counter->counts->level_weights;
        for (size_t j = 0; j < counter->encoding->input_count; j++) {
            const size_t level_count = counter->encoding->inputs[j].levels;
            const double cell = block->x[i * block->stride + j];
            if (isnan(cell))
                counter->counts->missing_cell_count++;
            else if (level_count > 0 && !smx_is_code(cell, level_count))
                return SMX_FAIL(
                    error, SMX_BAD_DATA,
                    "row %zu, column %zu: level index is %g; expected an integer from 0 to %zu",
                    first_row + i + 1, j + 1, cell, level_count - 1);
            else if (level_count > 0)
                level_weights[(size_t)cell] += weight;
            level_weights += level_count;
        }
    }
    return SMX_OK;
}

typedef struct ranked_level {
    double weight;
    const char *name;
    size_t level;
} ranked_level;

/* Weights that differ only by rounding error compare equal, and are then ordered by name. */
static int compare_by_descending_weight(const void *left, const void *right)
{
    const ranked_level *a = left, *b = right;
    const double max_weight = fmax(a->weight, b->weight);
    if (fabs(a->weight - b->weight) > 1e-9 * max_weight)
        return a->weight > b->weight ? -1 : 1;
    const int order = strcmp(a->name, b->name);
    return order ? order : (a->level > b->level) - (a->level < b->level);
}

static void group_category(smx_input *input, const smx_levels *levels, const double *weights,
                           double row_weight, ranked_level *ranked)
{
    for (size_t l = 0; l < input->levels; l++)
        ranked[l] = (ranked_level){weights[l], levels->names[l], l};
    qsort(ranked, input->levels, sizeof *ranked, compare_by_descending_weight);
    const double min_weight =
        fmin(MAX_RARE_ROWS * row_weight, MAX_RARE_FRACTION * smx_sum(weights, input->levels));
    size_t frequent_count = 0;
    while (frequent_count < smx_min(input->levels, SMX_MAX_GROUPS - 1) &&
           ranked[frequent_count].weight >= min_weight)
        frequent_count++;
    double pooled_weight = 0;
    for (size_t rank = frequent_count; rank < input->levels; rank++)
        pooled_weight += ranked[rank].weight;
    for (size_t rank = 0; rank < input->levels && ranked[rank].weight > 0; rank++) {
        input->groups[ranked[rank].level] = smx_min(rank, frequent_count);
        input->level_fractions[ranked[rank].level] =
            rank < frequent_count ? 1 : ranked[rank].weight / pooled_weight;
    }
}

static smx_status group_levels(smx_pool *pool, level_counter *counter, const smx_levels *levels,
                               smx_encoding *encoding, smx_error *error)
{
    const smx_group *group = counter->rows->group;
    size_t total_level_count = 0, max_level_count = 0;
    for (size_t j = 0; j < encoding->input_count; j++) {
        total_level_count += encoding->inputs[j].levels;
        max_level_count = smx_max(max_level_count, encoding->inputs[j].levels);
    }
    const size_t length = sizeof(level_counts) / sizeof(double) + total_level_count;
    counter->counts = (level_counts *)SMX_ALLOCATE(pool, double, length);
    ranked_level *ranked = SMX_ALLOCATE(pool, ranked_level, max_level_count);
    SMX_TRY(SMX_GROUP_POOL_STATUS(group, pool, error));
    SMX_TRY(smx_allreduce_status(
        group,
        smx_rows_visit(counter->rows, 0, counter->rows->local.count, count_block, counter, error),
        error));
    smx_group_sum(group, (double *)counter->counts, length);

    /* Weights that average below 1 cannot be counts. */
    const double row_weight =
        fmin(counter->counts->weight / fmax(counter->counts->row_count, 1), 1);
    const double *weights = counter->counts->level_weights;
    for (size_t j = 0; j < encoding->input_count; weights += encoding->inputs[j++].levels)
        if (encoding->inputs[j].levels > 0)
            group_category(&encoding->inputs[j], &levels[j], weights, row_weight, ranked);
    return SMX_OK;
}

smx_status smx_group_levels(const smx_rows *rows, const smx_levels *levels, bool labelled_only,
                            smx_encoding *encoding, size_t *missing_cell_count, smx_error *error)
{
    smx_pool pool = {};
    level_counter counter = {rows, encoding, labelled_only, nullptr};
    const smx_status status = group_levels(&pool, &counter, levels, encoding, error);
    *missing_cell_count = status == SMX_OK ? (size_t)counter.counts->missing_cell_count : 0;
    smx_pool_free(&pool);
    return status;
}

smx_encoding *smx_encoding_recode(smx_pool *pool, const smx_encoding *source,
                                  const smx_levels *source_levels, const smx_levels *target_levels)
{
    smx_encoding *copy = smx_encoding_clone(pool, source);
    const smx_encoding *ungrouped = smx_encoding_create(pool, source->input_count, target_levels);
    for (size_t j = 0; j < source->input_count && !pool->failed_bytes; j++) {
        smx_input *input = &copy->inputs[j];
        input->levels = ungrouped->inputs[j].levels;
        input->groups = ungrouped->inputs[j].groups;
        input->level_fractions = ungrouped->inputs[j].level_fractions;
        for (size_t l = 0; l < input->levels; l++)
            for (size_t offset = 0; offset < source_levels[j].count; offset++) {
                const size_t match =
                    /* the lists usually have the same order */
                    (l + offset) % source_levels[j].count;
                if (strcmp(source_levels[j].names[match], target_levels[j].names[l]) == 0) {
                    input->groups[l] = source->inputs[j].groups[match];
                    input->level_fractions[l] = source->inputs[j].level_fractions[match];
                    break;
                }
            }
    }
    return pool->failed_bytes ? nullptr : copy;
}

static bool has_two_values(const smx_batch *sample, smx_input *input)
{
    double minimum = NAN, maximum = NAN;
    for (size_t i = 0; i < sample->count; i++) {
        const double cell = sample->x[i * sample->stride + input->column];
        if (minimum < maximum && cell != minimum && cell != maximum && !isnan(cell))
            return false;
        minimum = fmin(minimum, cell);
        maximum = fmax(maximum, cell);
    }
    input->off = minimum;
    input->on = maximum;
    return minimum < maximum && sample->count >= MIN_BINARY_ROWS;
}

/* A set of mutually exclusive flags, and the rows in which any of them is on. */
typedef struct flag_set {
    size_t first_flag;
    size_t flag_count;
    size_t on_row_count;
    bool *is_on;
} flag_set;

static bool is_flag_on(const smx_batch *sample, size_t row, const smx_input *flag)
{
    return sample->x[row * sample->stride + flag->column] == flag->on;
}

static bool is_mutually_exclusive(const smx_batch *sample, const flag_set *set,
                                  const smx_input *flag)
{
    size_t on_row_count = 0;
    for (size_t i = 0; i < sample->count; i++)
        if (is_flag_on(sample, i, flag)) {
            if (set->is_on[i])
                return false;
            on_row_count++;
        }
    const bool covers_all_rows = on_row_count + set->on_row_count == sample->count;
    return set->flag_count + 1 < SMX_MAX_GROUPS &&
           (covers_all_rows || (double)(on_row_count * set->on_row_count) >=
                                   MIN_EXPECTED_COINCIDENCES * (double)sample->count);
}

smx_status smx_find_flags(const smx_batch *sample, smx_encoding *encoding, smx_error *error)
{
    smx_pool pool = {};
    flag_set *sets = SMX_ALLOCATE(&pool, flag_set, encoding->input_count);
    for (size_t j = 0, set_count = 0; j < encoding->input_count && !pool.failed_bytes; j++) {
        smx_input *input = &encoding->inputs[j];
        if (input->kind != SMX_INPUT_NUMBER || !has_two_values(sample, input))
            continue;
        flag_set *set = sets;
        while (set < sets + set_count && !is_mutually_exclusive(sample, set, input))
            set++;
        if (set == sets + set_count)
            sets[set_count++] =
                (flag_set){.first_flag = j, .is_on = SMX_ALLOCATE(&pool, bool, sample->count)};
        if (!set->is_on)
            break;
        input->kind = SMX_INPUT_FLAG;
        input->first_flag = set->first_flag;
        set->flag_count++;
        for (size_t i = 0; i < sample->count; i++) {
            set->is_on[i] |= is_flag_on(sample, i, input);
            set->on_row_count += is_flag_on(sample, i, input);
        }
    }
    const smx_status status = SMX_POOL_STATUS(&pool, error);
    smx_pool_free(&pool);
    return status;
}
