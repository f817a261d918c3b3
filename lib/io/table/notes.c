#include "io/table/notes.h"

#include "data/group.h"

/* Collective: appends the note of the lowest rank that has one. It is broadcast as an error
 * message. */
static smx_status broadcast_note(smx_loader *loader, bool has_note, smx_error *note,
                                 smx_error *error)
{
    const smx_group *group = loader->options->group;
    if (smx_group_agree(group, has_note ? SMX_BAD_DATA : SMX_OK, note) == SMX_OK)
        return SMX_OK;
    return smx_allreduce_status(group, smx_buffer_append(&loader->notes, note, sizeof *note, error),
                                error);
}

static size_t allreduce_count(const smx_group *group, size_t count)
{
    double sum = (double)count;
    smx_group_sum(group, &sum, 1);
    return (size_t)sum;
}

static bool format_folding_note(const smx_loader *loader, const smx_category *categories,
                                smx_error *note)
{
    size_t column_count = 0, first = 0;
    for (size_t j = loader->selection.feature_count; j-- > 0;) {
        if (loader->selection.types[j] == SMX_CATEGORY && categories[j].folded_example[0]) {
            column_count++;
            first = j;
        }
    }
    if (column_count > 0)
        smx_format_error_with_settings(
            note,
            "%s: in %zu column%s, levels that differ only in case or form are merged, such "
            "as '%s' and '%s' in '%s'; give %s to keep them apart",
            loader->name, column_count, column_count == 1 ? "" : "s",
            SMX_ESCAPE_NAME(categories[first].folded_example[0]),
            SMX_ESCAPE_NAME(categories[first].folded_example[1]),
            SMX_ESCAPE_NAME(loader->selection.names[first]), SMX_SETTING("fold_case=no"));
    return column_count > 0;
}

static bool format_placeholder_note(const smx_loader *loader, const smx_classes *classes,
                                    smx_error *note)
{
    const smx_read_options *options = loader->options;
    const char *const marker =
        options->unlabelled || options->soft_labels || options->model || loader->has_declared_labels
            ? nullptr
            : smx_find_placeholder_class(classes);
    if (marker)
        smx_format_error_with_settings(note,
                                       "%s: %s is read as a class; give " SMX_SETTING(
                                           "unlabelled=%s") " if it means unlabelled",
                                       loader->label_source_name, marker, marker);
    return marker;
}

static bool format_row_groups_note(const smx_loader *loader, const smx_row_groups *row_groups,
                                   smx_error *note)
{
    if (row_groups->default_column)
        smx_format_error_with_settings(
            note,
            "%s: rows with the same '%s' are treated as replicates of one "
            "specimen; give %s if they are independent",
            loader->name, SMX_ESCAPE_NAME(row_groups->default_column), SMX_SETTING("group="));
    return row_groups->default_column;
}

static bool format_unseen_note(smx_loader *loader, smx_error *note)
{
    const smx_read_options *options = loader->options;
    if (!options->model)
        return false;
    smx_vocabulary *vocabulary = &loader->vocabulary;
    for (size_t j = 0; j < vocabulary->count; j++)
        if (vocabulary->columns[j].levels[0].size > 0)
            vocabulary->columns[j].unseen_count =
                allreduce_count(options->group, vocabulary->columns[j].unseen_count);
    return smx_format_unseen_levels_note(vocabulary, loader->name, options->model->input_names,
                                         note);
}

smx_status smx_write_notes(smx_loader *loader, const smx_category *categories,
                           const smx_classes *classes, const smx_row_groups *row_groups,
                           smx_error *error)
{
    smx_error note = {};
    const size_t commented_row_count =
        allreduce_count(loader->options->group, loader->commented_row_count);
    if (loader->commented_row_count > 0)
        smx_format_commented_rows_note(loader->commented_file, commented_row_count,
                                       loader->first_commented_line, &note);
    SMX_TRY(broadcast_note(loader, loader->commented_row_count > 0, &note, error));
    SMX_TRY(broadcast_note(loader, format_placeholder_note(loader, classes, &note), &note, error));
    SMX_TRY(broadcast_note(loader, format_folding_note(loader, categories, &note), &note, error));
    SMX_TRY(
        broadcast_note(loader, format_row_groups_note(loader, row_groups, &note), &note, error));
    SMX_TRY(broadcast_note(loader,
                           smx_format_empty_documents_note(&loader->corpus, loader->name, &note),
                           &note, error));
    return broadcast_note(loader, format_unseen_note(loader, &note), &note, error);
}
