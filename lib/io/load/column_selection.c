#include "io/load/column_selection.h"

#include "data/group.h"
#include "io/sniff/column_names.h"
#include "io/text/detection.h"

typedef enum section {
    FEATURES,
    SOFT_LABELS,
    EXCLUDED,
    OTHERS
} section;

/* The selection is broadcast as a dictionary of column names, whose counts encode each column's
 * section and type. */
static smx_status add_column(smx_dictionary *encoded, const char *name, section column_section,
                             smx_column_type type, smx_error *error)
{
    if (smx_dictionary_find(encoded, smx_span_of(name)) != SMX_NOT_FOUND)
        return SMX_OK;
    return smx_dictionary_add(encoded, smx_span_of(name),
                              (size_t)column_section * SMX_COLUMN_TYPE_COUNT + type, nullptr,
                              error);
}

/* Text that is certain not to be used is not stored. A column with a fraction is certain to be a
 * numeric feature, and an empty one may yet hold text. */
static bool may_use_text(const smx_schema *schema, const smx_column_type *types,
                         const smx_read_options *options, const smx_binding *binding)
{
    if (options->category_use != SMX_CATEGORIES_IF_NEEDED || options->columns ||
        !schema->has_fraction)
        return options->category_use != SMX_CATEGORIES_NONE;
    size_t text_count = 0, numeric_count = 0;
    for (size_t j = 0; j < schema->column_count; j++) {
        if (binding->roles[j] != SMX_ROLE_NONE)
            continue;
        text_count += types[j] == SMX_TEXT || types[j] == SMX_EMPTY;
        numeric_count += types[j] == SMX_NUMBERS && schema->has_fraction[j];
    }
    return text_count > numeric_count;
}

static smx_status add_features(smx_file *file, const smx_read_options *options,
                               const smx_binding *binding, smx_dictionary *encoded,
                               smx_error *error)
{
    const smx_model *model = options->model;
    for (size_t j = 0; model && j < model->inputs; j++)
        SMX_TRY(add_column(encoded, model->input_names[j], FEATURES, smx_get_input_type(model, j),
                           error));
    if (model)
        return SMX_OK;
    smx_column_list listed, categories;
    smx_column_type *types =
        smx_pool_copy(&file->pool, file->schema.types, file->schema.column_count, sizeof *types);
    SMX_TRY(smx_list_columns(file, SMX_SETTING("columns"), options->columns, &listed, error));
    SMX_TRY(
        smx_list_columns(file, SMX_SETTING("categories"), options->categories, &categories, error));
    for (size_t i = 0; i < categories.count; i++)
        types[categories.columns[i]] = SMX_CATEGORY;
    const bool uses_text = may_use_text(&file->schema, types, options, binding);
    for (size_t i = 0; i < listed.count; i++) {
        smx_column_type *type = &types[listed.columns[i]];
        if (*type != SMX_CATEGORY && (!uses_text || *type > SMX_TEXT))
            *type = SMX_NUMBERS;
        else if (*type == SMX_TEXT)
            *type = SMX_CATEGORY;
    }

    for (size_t j = 0; !options->columns && j < file->schema.column_count; j++)
        if (types[j] == SMX_CATEGORY ||
            (binding->roles[j] == SMX_ROLE_NONE && types[j] <= (uses_text ? SMX_TEXT : SMX_EMPTY)))
            listed.columns[listed.count++] = j;
    for (size_t i = 0; i < listed.count + categories.count; i++) {
        const size_t j =
            i < listed.count ? listed.columns[i] : categories.columns[i - listed.count];
        if (binding->roles[j] != SMX_ROLE_IGNORED)
            SMX_TRY(add_column(encoded, file->names[j], FEATURES, types[j], error));
    }
    if (encoded->size > 0)
        return SMX_OK;
    return SMX_FAIL_WITH_SETTINGS(
        error, SMX_BAD_DATA,
        "%s has no numeric column to use as a feature; check " SMX_SETTING(
            "separator") " and " SMX_SETTING("skip"),
        file->name);
}

static smx_status encode_selection(smx_file *file, const smx_read_options *options,
                                   smx_dictionary *encoded, smx_document_choice *documents,
                                   smx_error *error)
{
    smx_binding binding;
    smx_column_list ignored;
    SMX_TRY(smx_bind_options(file, options, true, &binding, error));
    SMX_TRY(smx_list_columns(file, SMX_SETTING("ignore"), options->ignore, &ignored, error));
    if (binding.group == SMX_NO_COLUMN && options->group_column && *options->group_column)
        return smx_report_unknown_column(file, smx_span_of(options->group_column),
                                         SMX_SETTING("group"), error);
    SMX_TRY(smx_choose_documents(file, options, &binding, documents, error));
    SMX_TRY(documents->list ? add_column(encoded, documents->list, FEATURES, SMX_DOCUMENTS, error)
                            : add_features(file, options, &binding, encoded, error));
    for (size_t k = 0; k < binding.soft_label_count; k++)
        SMX_TRY(add_column(encoded, file->names[binding.extras.columns[k]], SOFT_LABELS,
                           SMX_NUMBERS, error));
    if (options->model)
        return SMX_OK;
    for (size_t j = 0; !options->columns && j < file->schema.column_count; j++)
        if (binding.roles[j] == SMX_ROLE_NONE)
            SMX_TRY(add_column(encoded, file->names[j], EXCLUDED, file->schema.types[j], error));
    for (size_t j = 0; j < file->schema.column_count; j++)
        SMX_TRY(add_column(encoded, file->names[j], OTHERS, file->schema.types[j], error));
    return SMX_OK;
}

static smx_status decode_selection(const smx_dictionary *encoded, smx_pool *pool,
                                   smx_column_selection *selection, smx_error *error)
{
    *selection =
        (smx_column_selection){.count = encoded->size,
                               .names = SMX_ALLOCATE(pool, const char *, encoded->size),
                               .types = SMX_ALLOCATE(pool, smx_column_type, encoded->size)};
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t i = 0; i < encoded->size; i++) {
        const size_t code = smx_dictionary_get_entry(encoded, i)->count;
        selection->names[i] = smx_copy_span(pool, smx_dictionary_get_key(encoded, i));
        selection->types[i] = (smx_column_type)(code % SMX_COLUMN_TYPE_COUNT);
        selection->feature_count += code / SMX_COLUMN_TYPE_COUNT == FEATURES;
        selection->soft_label_count += code / SMX_COLUMN_TYPE_COUNT == SOFT_LABELS;
        selection->excluded_count += code / SMX_COLUMN_TYPE_COUNT == EXCLUDED;
    }
    return SMX_POOL_STATUS(pool, error);
}

size_t smx_count_features(const smx_column_selection *selection, smx_column_type type)
{
    size_t count = 0;
    for (size_t j = 0; j < selection->feature_count; j++)
        count += selection->types[j] == type;
    return count;
}

static void list_group_candidates(const smx_read_options *options, smx_column_selection *selection)
{
    if (options->group_column || options->model) {
        selection->group_candidate_count = options->group_column && *options->group_column;
        return;
    }
    for (size_t i = 0;
         i < selection->count && selection->group_candidate_count < SMX_MAX_GROUP_CANDIDATES; i++)
        if (smx_is_identifier_name(selection->names[i]))
            selection->group_candidates[selection->group_candidate_count++] = i;
}

smx_status smx_select_columns(smx_file *first_file, const smx_read_options *options, smx_pool *pool,
                              smx_column_selection *selection, smx_error *error)
{
    const smx_group *group = options->group;
    smx_dictionary local = {}, encoded = {};
    smx_document_choice documents = {};
    smx_status status = smx_group_rank(group) == 0
                            ? encode_selection(first_file, options, &local, &documents, error)
                            : SMX_OK;
    status = smx_allreduce_status(group, status, error);
    if (status == SMX_OK)
        status = smx_dictionary_allgather(&local, group, &encoded, error);
    if (status == SMX_OK)
        status =
            smx_allreduce_status(group, decode_selection(&encoded, pool, selection, error), error);
    if (status == SMX_OK)
        list_group_candidates(options, selection);
    if (documents.unused)
        selection->unused_text = smx_pool_copy_text(pool, documents.unused);
    smx_dictionary_free(&local);
    smx_dictionary_free(&encoded);
    return status;
}

/* A column that only a later file has is an error, as it may be a feature or a renamed label
 * column. */
static smx_status reject_new_columns(const smx_column_selection *selection, smx_file *file,
                                     const smx_binding *binding, smx_error *error)
{
    bool *is_known = SMX_ALLOCATE(&file->pool, bool, file->schema.column_count);
    SMX_TRY(SMX_POOL_STATUS(&file->pool, error));
    for (size_t i = selection->feature_count; i < selection->count; i++) {
        const size_t j = smx_find_column_by_name(file, smx_span_of(selection->names[i]));
        if (j != SMX_NO_COLUMN)
            is_known[j] = true;
    }
    for (size_t j = 0; j < file->schema.column_count; j++)
        if (!is_known[j] && binding->roles[j] == SMX_ROLE_NONE &&
            file->schema.types[j] != SMX_ROW_NAMES && file->schema.types[j] != SMX_LABELS)
            return SMX_FAIL_WITH_SETTINGS(
                error, SMX_BAD_DATA,
                "%s has a column '%s' that the first file lacks; rename it, or choose "
                "the features with " SMX_SETTING("columns"),
                file->name, SMX_ESCAPE_NAME(file->names[j]));
    return SMX_OK;
}

smx_status smx_bind_selection(const smx_column_selection *selection, smx_file *file,
                              const smx_read_options *options, bool is_one_of_many,
                              smx_binding *binding, smx_error *error)
{
    const smx_feature_request request = {selection->feature_count, selection->names,
                                         selection->types,
                                         options->model ? options->columns : nullptr, false};
    SMX_TRY(smx_bind_columns(file, options, is_one_of_many, &request, binding, error));

    bool is_same = binding->soft_label_count == selection->soft_label_count;
    for (size_t k = 0; is_same && k < selection->soft_label_count; k++)
        is_same = binding->extras.columns[k] ==
                  smx_find_column_by_name(
                      file, smx_span_of(selection->names[selection->feature_count + k]));
    if (!is_same)
        return SMX_FAIL_WITH_SETTINGS(
            error, SMX_BAD_DATA,
            "%s: " SMX_SETTING(
                "soft_labels") " selects different columns from those of the first file; list them "
                               "by name",
            file->name);
    return options->model || options->columns ? SMX_OK
                                              : reject_new_columns(selection, file, binding, error);
}
