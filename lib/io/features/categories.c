#include "io/features/categories.h"

#include "base/label.h"
#include "data/group.h"
#include "io/bytes/limits.h"
#include "io/csv/cell.h"
#include "io/labels/names.h"
#include "io/sniff/column_names.h"

constexpr size_t MAX_INFERRED_LEVELS = 1000;
constexpr size_t SMALL_LEVEL_COUNT = 20;
/* Above SMALL_LEVEL_COUNT levels, a level with fewer rows than this is rare. Otherwise only a
 * singleton is. */
constexpr size_t MIN_COMMON_LEVEL_ROWS = 5;

/* One column's counts, which are summed over the ranks. */
typedef struct column_counts {
    double number_count, text_count, overflow_count, declared_count;
} column_counts;

/* Distinguishes a category from names, free text or codes, in which most cells have a rare level. A
 * single level is uninformative. */
static bool is_category(const size_t *level_row_counts, size_t level_count, bool is_declared)
{
    size_t row_count = 0, rare_row_count = 0;
    for (size_t k = 0; k < level_count; k++) {
        row_count += level_row_counts[k];
        rare_row_count +=
            level_row_counts[k] <
                    (level_count > SMALL_LEVEL_COUNT && !is_declared ? MIN_COMMON_LEVEL_ROWS : 2)
                ? level_row_counts[k]
                : 0;
    }
    return level_count >= 2 && level_count <= MAX_INFERRED_LEVELS &&
           2 * rare_row_count <= row_count;
}

typedef struct level_workspace {
    smx_pool scratch;
    smx_dictionary spellings; /* the column's spellings on all ranks */
    smx_dictionary keys;      /* their normalised forms, without missing-value markers */
} level_workspace;

smx_status smx_make_checkbox(smx_loader *loader, size_t j, const char *checked,
                             smx_category *category, smx_error *error)
{
    const char *const names[] = {"", smx_pool_copy_text(&loader->pool, checked)};
    category->levels = (smx_levels){2, smx_pool_copy(&loader->pool, names, 2, sizeof *names)};
    loader->selection.types[j] = SMX_CATEGORY;
    loader->vocabulary.columns[j].is_checkbox = true;
    return SMX_POOL_STATUS(&loader->pool, error);
}

static smx_status set_levels(smx_loader *loader, const smx_name_groups *groups,
                             smx_category *category, smx_error *error)
{
    const char **names = SMX_ALLOCATE(&loader->pool, const char *, groups->count);
    SMX_TRY(SMX_POOL_STATUS(&loader->pool, error));
    for (size_t k = 0; k < groups->count; k++)
        names[k] = smx_pool_copy_text(&loader->pool, groups->names[k]);
    category->levels = (smx_levels){groups->count, names};
    return SMX_OK;
}

static smx_status build_levels(smx_loader *loader, size_t j, level_workspace *workspace,
                               smx_category *category, smx_error *error)
{
    smx_column_spellings *spellings = &loader->vocabulary.columns[j];
    size_t *key_indices = SMX_ALLOCATE(&workspace->scratch, size_t, workspace->spellings.size),
           *level_row_counts = SMX_ALLOCATE(&workspace->scratch, size_t, workspace->spellings.size);
    SMX_TRY(SMX_POOL_STATUS(&workspace->scratch, error));
    size_t date_count = 0;
    bool has_na = false;
    for (size_t i = 0; i < workspace->spellings.size; i++) {
        smx_span key = smx_dictionary_get_key(&workspace->spellings, i);
        if (!spellings->is_declared) {
            key = smx_span_of(smx_make_label_key(&workspace->scratch, key, false));
            date_count += smx_classify_cell(key) == SMX_CELL_DATE;
        }
        key_indices[i] = SMX_NOT_FOUND;
        if (smx_is_missing_level(&loader->vocabulary, spellings, key))
            has_na |= smx_is_text(key, "NA");
        else
            SMX_TRY(smx_dictionary_add(&workspace->keys, key,
                                       smx_dictionary_get_entry(&workspace->spellings, i)->count,
                                       &key_indices[i], error));
    }
    category->has_ambiguous_na = has_na && smx_are_abbreviations(&workspace->keys);
    smx_name_groups groups;
    SMX_TRY(smx_group_names(&workspace->keys,
                            loader->vocabulary.folds_case && !spellings->is_declared,
                            &workspace->scratch, &groups, error));
    for (size_t i = 0; i < workspace->keys.size; i++)
        level_row_counts[groups.group_indices[i]] +=
            smx_dictionary_get_entry(&workspace->keys, i)->count;

    const bool is_checkbox = groups.count == 1 && level_row_counts[0] > 1 &&
                             level_row_counts[0] < loader->total_row_count;
    smx_column_type *type = &loader->selection.types[j];
    *type = groups.count == 0                                    ? SMX_EMPTY
            : category->is_explicit                              ? SMX_CATEGORY
            : 2 * date_count > workspace->keys.size              ? SMX_DATES
            : smx_is_identifier_name(loader->selection.names[j]) ? SMX_IDENTIFIERS
            : is_checkbox || is_category(level_row_counts, groups.count, spellings->is_declared)
                ? SMX_CATEGORY
                : SMX_TEXT;
    if (*type != SMX_CATEGORY)
        return SMX_OK;
    SMX_TRY(is_checkbox ? smx_make_checkbox(loader, j, groups.names[0], category, error)
                        : set_levels(loader, &groups, category, error));
    for (size_t i = 0; groups.folded_example[0] && i < 2; i++)
        category->folded_example[i] = smx_pool_copy_text(&loader->pool, groups.folded_example[i]);
    for (size_t i = 0; i < spellings->spellings.size; i++) {
        const size_t key = key_indices[smx_dictionary_find(
            &workspace->spellings, smx_dictionary_get_key(&spellings->spellings, i))];
        const double code = key == SMX_NOT_FOUND ? NAN : (double)groups.group_indices[key];
        SMX_TRY(smx_buffer_append(&spellings->codes, &code, sizeof code, error));
    }
    return SMX_POOL_STATUS(&loader->pool, error);
}

static smx_status classify_text_column(smx_loader *loader, size_t j, bool has_overflowed,
                                       level_workspace *workspace, smx_category *category,
                                       smx_error *error)
{
    const smx_group *group = loader->options->group;
    loader->selection.types[j] = SMX_TEXT;
    if (!category->is_explicit && loader->options->category_use == SMX_CATEGORIES_NONE)
        return SMX_OK;
    if (!has_overflowed)
        SMX_TRY(smx_dictionary_allgather(&loader->vocabulary.columns[j].spellings, group,
                                         &workspace->spellings, error));
    if (!has_overflowed && workspace->spellings.size <= SMX_MAX_LEVELS)
        return smx_allreduce_status(group, build_levels(loader, j, workspace, category, error),
                                    error);
    if (!category->is_explicit)
        return SMX_OK;
    return SMX_FAIL(
        error, SMX_BAD_DATA,
        "%s: column '%s' has more distinct values than the limit of %zu for a category; exclude it",
        loader->name, SMX_ESCAPE_NAME(loader->selection.names[j]), SMX_MAX_LEVELS);
}

static smx_status reject_mixed_column(const smx_loader *loader, size_t j, smx_error *error)
{
    const smx_column_spellings *spellings = &loader->vocabulary.columns[j];
    if (!spellings->first_file)
        return SMX_OK;
    return SMX_FAIL_WITH_SETTINGS(
        error, SMX_BAD_DATA,
        "%s: line %zu, column '%s': the cell is text in a column that has numbers; "
        "correct it, or %s the column",
        spellings->first_file, spellings->first_line, SMX_ESCAPE_NAME(loader->selection.names[j]),
        SMX_SETTING("ignore"));
}

smx_status smx_find_levels(smx_loader *loader, smx_category *categories, smx_error *error)
{
    const smx_read_options *options = loader->options;
    const size_t count = loader->selection.feature_count;
    column_counts *counts = SMX_ALLOCATE(&loader->pool, column_counts, count);
    SMX_TRY(SMX_GROUP_POOL_STATUS(options->group, &loader->pool, error));
    for (size_t j = 0; j < count; j++) {
        const smx_column_spellings *spellings = &loader->vocabulary.columns[j];
        counts[j] =
            (column_counts){(double)spellings->number_count, spellings->first_file != nullptr,
                            spellings->has_overflowed, spellings->is_declared};
    }
    smx_group_sum(options->group, (double *)counts, count * sizeof *counts / sizeof(double));

    for (size_t j = 0; j < count; j++) {
        smx_column_type *type = &loader->selection.types[j];
        if (*type == SMX_EMPTY && counts[j].number_count > 0 && counts[j].text_count > 0)
            return smx_allreduce_status(options->group, reject_mixed_column(loader, j, error),
                                        error);
        if (*type == SMX_EMPTY && counts[j].text_count == 0)
            *type = SMX_NUMBERS;
        if (*type == SMX_NUMBERS)
            continue;
        loader->vocabulary.columns[j].is_declared = counts[j].declared_count > 0;
        categories[j].is_explicit = *type == SMX_CATEGORY || options->columns;
        level_workspace workspace = {};
        const smx_status status = classify_text_column(loader, j, counts[j].overflow_count > 0,
                                                       &workspace, &categories[j], error);
        smx_dictionary_free(&workspace.spellings);
        smx_dictionary_free(&workspace.keys);
        smx_pool_free(&workspace.scratch);
        SMX_TRY(status);
    }
    return SMX_OK;
}
