#include "io/features/selection.h"

#include "io/features/label_copies.h"
#include "io/features/numeric_columns.h"

/* In a table to cluster, a few text columns among numbers are often the expected answer. They are
 * used only if they outnumber the numeric features, as in a survey. */
static void drop_minority_categories(smx_column_selection *selection,
                                     const smx_category *categories)
{
    size_t category_count = 0;
    for (size_t j = 0; j < selection->feature_count; j++)
        category_count += selection->types[j] == SMX_CATEGORY && !categories[j].is_explicit;
    if (category_count > smx_count_features(selection, SMX_NUMBERS))
        return;
    for (size_t j = 0; j < selection->feature_count; j++)
        if (selection->types[j] == SMX_CATEGORY && !categories[j].is_explicit)
            selection->types[j] = SMX_TEXT;
}

static smx_status reject_ambiguous_na(const smx_loader *loader, const smx_category *categories,
                                      smx_error *error)
{
    for (size_t j = 0; j < loader->selection.feature_count; j++) {
        const smx_levels *levels = &categories[j].levels;
        if (loader->selection.types[j] == SMX_CATEGORY && categories[j].has_ambiguous_na)
            return SMX_FAIL_WITH_SETTINGS(
                error, SMX_BAD_DATA,
                "%s: in column '%s', NA may be a level like '%s' or may mark a missing value; give "
                "%s if it is a level, or %s if it is missing",
                loader->name, SMX_ESCAPE_NAME(loader->selection.names[j]),
                SMX_ESCAPE_NAME(levels->names[levels->count - 1]), SMX_SETTING("missing="),
                SMX_SETTING("missing=NA"));
    }
    return SMX_OK;
}

smx_status smx_select_features(smx_loader *loader, smx_category *categories,
                               const smx_classes *classes, smx_error *error)
{
    SMX_TRY(smx_find_levels(loader, categories, error));
    if (classes->labels)
        SMX_TRY(smx_find_label_copies(loader, categories, classes, error));
    SMX_TRY(smx_classify_numeric_columns(loader, categories, error));
    if (loader->options->category_use == SMX_CATEGORIES_IF_NEEDED)
        drop_minority_categories(&loader->selection, categories);
    return reject_ambiguous_na(loader, categories, error);
}
