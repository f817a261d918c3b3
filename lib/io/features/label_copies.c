#include "io/features/label_copies.h"

#include "base/number.h"
#include "data/group.h"

/* A true feature can agree with a few labels by chance, so a copy must agree with enough of them.
 * The agreement is measured as labelled rows × (classes − 1). */
constexpr double MIN_AGREEMENT = 50;
constexpr double MIN_AGREEMENT_SAME_CODES =
    20; /* applies if its values equal the class codes, such as 0 and 1 */
constexpr double MIN_ROWS_PER_LEVEL = 3;
constexpr size_t CHUNK_CELLS = 1 << 15;

/* The labelled rows at one level, summed over the ranks. Each rank contributes one class index, or
 * else a conflict, so the ranks agree if the variance of those indices is 0. A numeric column has
 * one of these for all its values. */
typedef struct level_counts {
    double row_count, conflict_count, rank_count, class_sum, class_square_sum;
} level_counts;

typedef struct copy_scan {
    const smx_classes *classes;
    double *class_values;       /* each class name's numeric value, if all have one */
    level_counts *counts;       /* concatenated over the scanned features */
    size_t *offsets;            /* per feature: the index of its first element of `counts` */
    smx_column_list candidates; /* the features with no conflict so far */
} copy_scan;

/* Counts the labelled rows of feature `j`. Returns false at the first that shows it is no copy. */
static bool count_rows(const smx_loader *loader, const copy_scan *scan, size_t j, const double *x,
                       const int *labels, size_t row_count)
{
    const bool is_numeric = loader->selection.types[j] == SMX_NUMBERS;
    for (size_t i = 0; i < row_count; i++) {
        const double value =
            smx_decode_cell(&loader->vocabulary.columns[j], x[i * loader->store.width + j]);
        const int label = scan->classes->labels[labels[i]];
        if ((isnan(value) && !is_numeric) || label < 0 || label >= (int)scan->classes->count)
            continue;
        level_counts *level = scan->counts + scan->offsets[j] + (is_numeric ? 0 : (size_t)value);
        const bool has_conflict = is_numeric ? value != scan->class_values[label]
                                             : level->row_count > 0 && level->class_sum != label;
        *level =
            (level_counts){level->row_count + 1, has_conflict, 1, label, (double)label * label};
        if (has_conflict)
            return false;
    }
    return true;
}

static smx_status scan_store(smx_loader *loader, copy_scan *scan, smx_pool *pool, smx_error *error)
{
    smx_row_store *store = &loader->store;
    const size_t chunk_rows = smx_min(CHUNK_CELLS / store->width, store->row_count) + 1;
    double *x = SMX_ALLOCATE(pool, double, chunk_rows * store->width);
    int *labels = SMX_ALLOCATE(pool, int, chunk_rows);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    smx_column_list *candidates = &scan->candidates;
    for (size_t first = 0; first < store->row_count && candidates->count > 0; first += chunk_rows) {
        const size_t row_count = smx_min(chunk_rows, store->row_count - first);
        SMX_TRY(smx_store_read(store, first, row_count, x, labels, nullptr, error));
        size_t remaining_count = 0;
        for (size_t i = 0; i < candidates->count; i++)
            if (count_rows(loader, scan, candidates->columns[i], x, labels, row_count))
                candidates->columns[remaining_count++] = candidates->columns[i];
        candidates->count = remaining_count;
    }
    return SMX_OK;
}

/* Whether unrelated columns are likely to have this value too. */
static bool is_generic_value(const char *name)
{
    static const char *const booleans[] = {"y", "n",    "yes",   "no",   "t",
                                           "f", "true", "false", nullptr};
    return smx_is_integer(smx_span_of(name)) || smx_is_any_word(smx_span_of(name), booleans);
}

/* Whether the levels match the classes one to one. `is_matched` is scratch, with an element per
 * class. */
static bool is_category_copy(const level_counts *counts, const smx_levels *levels,
                             const smx_classes *classes, bool *is_matched)
{
    double row_count = 0, pair_count = 0;
    bool has_same_names = true, is_generic = true;
    memset(is_matched, 0, classes->count * sizeof *is_matched);
    for (size_t k = 0; k < levels->count; k++) {
        const level_counts *level = &counts[k];
        if (level->row_count == 0)
            continue;
        const size_t class = (size_t)(level->class_sum / level->rank_count);
        if (level->conflict_count > 0 || is_matched[class] ||
            level->rank_count * level->class_square_sum != level->class_sum * level->class_sum)
            return false;
        is_matched[class] = true;
        has_same_names &= strcasecmp(levels->names[k], classes->names[class]) == 0;
        is_generic &= is_generic_value(levels->names[k]);
        row_count += level->row_count;
        pair_count++;
    }
    const double agreement = row_count * (pair_count - 1);
    if (has_same_names)
        return agreement >= (is_generic ? MIN_AGREEMENT_SAME_CODES : 1);
    return agreement >= MIN_AGREEMENT &&
           row_count >= fmin(MIN_ROWS_PER_LEVEL * (double)levels->count, MIN_AGREEMENT);
}

static smx_status find_copies(smx_loader *loader, const smx_category *categories,
                              const smx_classes *classes, smx_pool *pool, smx_error *error)
{
    const smx_group *group = loader->options->group;
    const size_t feature_count = loader->selection.feature_count;
    smx_column_type *types = loader->selection.types;
    copy_scan scan = {.classes = classes,
                      .class_values = SMX_ALLOCATE(pool, double, classes->count),
                      .offsets = SMX_ALLOCATE(pool, size_t, feature_count + 1),
                      .candidates.columns = SMX_ALLOCATE(pool, size_t, feature_count)};
    bool *is_matched = SMX_ALLOCATE(pool, bool, classes->count);
    SMX_TRY(SMX_GROUP_POOL_STATUS(group, pool, error));
    bool scans_numbers = classes->count > 1 && feature_count > 1 && !loader->options->columns;
    for (size_t k = 0; k < classes->count; k++)
        scans_numbers &= smx_parse_number(classes->names[k], strlen(classes->names[k]), '.',
                                          &scan.class_values[k]);
    for (size_t j = 0; j < feature_count; j++) {
        const size_t level_count = types[j] == SMX_CATEGORY && !categories[j].is_explicit
                                       ? categories[j].levels.count
                                       : types[j] == SMX_NUMBERS && scans_numbers;
        scan.offsets[j + 1] = scan.offsets[j] + level_count;
        if (level_count > 0)
            scan.candidates.columns[scan.candidates.count++] = j;
    }
    if (scan.candidates.count == 0)
        return SMX_OK;
    scan.counts = SMX_ALLOCATE(pool, level_counts, scan.offsets[feature_count]);
    SMX_TRY(smx_allreduce_status(group, scan_store(loader, &scan, pool, error), error));
    smx_group_sum(group, (double *)scan.counts,
                  scan.offsets[feature_count] * sizeof(level_counts) / sizeof(double));
    for (size_t j = 0; j < feature_count; j++) {
        const level_counts *counts = scan.counts + scan.offsets[j];
        if (scan.offsets[j + 1] == scan.offsets[j])
            continue;
        if (types[j] == SMX_CATEGORY
                ? is_category_copy(counts, &categories[j].levels, classes, is_matched)
                : counts->conflict_count == 0 &&
                      counts->row_count * (double)(classes->count - 1) >= MIN_AGREEMENT_SAME_CODES)
            types[j] = SMX_LABEL_COPY;
    }
    return SMX_OK;
}

smx_status smx_find_label_copies(smx_loader *loader, const smx_category *categories,
                                 const smx_classes *classes, smx_error *error)
{
    smx_pool pool = {};
    const smx_status status = find_copies(loader, categories, classes, &pool, error);
    smx_pool_free(&pool);
    return status;
}
