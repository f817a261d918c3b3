#include "io/file/binding.h"

#include "io/csv/cell.h"

#include <stdlib.h>

constexpr size_t MAX_LISTED_NAMES = 8;

size_t smx_find_column_by_name(smx_file *file, smx_span name)
{
    const size_t exact = smx_dictionary_find(&file->exact_names, name);
    if (exact != SMX_NOT_FOUND)
        return exact;
    const char *const folded = smx_normalise(&file->pool, name, true);
    const size_t index =
        folded ? smx_dictionary_find(&file->folded_names, smx_span_of(folded)) : SMX_NOT_FOUND;
    if (index == SMX_NOT_FOUND)
        return SMX_NO_COLUMN;
    const size_t number = smx_dictionary_get_entry(&file->folded_names, index)->count;
    return number == SIZE_MAX ? SMX_NO_COLUMN : number - 1;
}

/* Resolves `text` as a column name or, failing that, as a column number from 1. A numeric header
 * cell counts as a name. */
static size_t find_column(smx_file *file, smx_span text)
{
    const size_t named_column = smx_find_column_by_name(file, text);
    if (named_column != SMX_NO_COLUMN || !smx_is_integer(text))
        return named_column;
    for (size_t j = 0; file->schema.header_cells && j < file->schema.column_count; j++)
        if (smx_is_word(text, file->schema.header_cells[j]))
            return j;
    const size_t number = strtoul(text.start, nullptr, 10);
    return number >= 1 && number <= file->schema.column_count ? number - 1 : SMX_NO_COLUMN;
}

/* The list always includes the last column, which often holds the labels. */
smx_status smx_report_unknown_column(const smx_file *file, smx_span name, const char *option,
                                     smx_error *error)
{
    char names[MAX_LISTED_NAMES * 72] = "";
    const size_t listed_count = smx_min(file->schema.column_count, MAX_LISTED_NAMES);
    for (size_t i = 0, length = 0; i < listed_count; i++) {
        const size_t j = i + 1 < listed_count ? i : file->schema.column_count - 1;
        length += (size_t)snprintf(names + length, sizeof names - length, "%s%s",
                                   j > i   ? ", ..., "
                                   : i > 0 ? ", "
                                           : "",
                                   SMX_ESCAPE_NAME(file->names[j]));
    }
    return SMX_FAIL_WITH_SETTINGS(
        error, SMX_BAD_DATA, "%s has no column '%s' for %s; %s %s%s", file->name,
        SMX_ESCAPE_SPAN(name), option ? option : "the feature of that name",
        file->schema.is_anonymous ? "it has no header, so its columns are" : "its columns are",
        names, option ? "" : "; rename one, or see " SMX_SETTING("columns"));
}

static bool find_range(smx_file *file, smx_span item, size_t *first, size_t *last)
{
    *first = *last = find_column(file, item);
    const char *const colon = memchr(item.start, ':', item.length);
    if (*first == SMX_NO_COLUMN && colon) {
        const size_t prefix_length = (size_t)(colon - item.start);
        *first = find_column(file, (smx_span){item.start, prefix_length});
        *last = find_column(file, (smx_span){colon + 1, item.length - prefix_length - 1});
    }
    return *first <= *last && *last != SMX_NO_COLUMN;
}

/* If `option` is NULL, unknown items are skipped. Duplicate items are dropped. */
smx_status smx_list_columns(smx_file *file, const char *option, const char *list,
                            smx_column_list *selection, smx_error *error)
{
    *selection = (smx_column_list){SMX_ALLOCATE(&file->pool, size_t, file->schema.column_count), 0};
    bool *is_used = SMX_ALLOCATE(&file->pool, bool, file->schema.column_count);
    SMX_TRY(SMX_POOL_STATUS(&file->pool, error));
    const bool is_single_name =
        list && smx_find_column_by_name(file, smx_span_of(list)) != SMX_NO_COLUMN;
    for (smx_span item; smx_next_item(&list, is_single_name ? "\x1f" : ",", &item);) {
        size_t first, last;
        if (!find_range(file, item, &first, &last)) {
            if (option)
                return smx_report_unknown_column(file, item, option, error);
            continue;
        }
        for (size_t j = first; j <= last; j++) {
            if (!is_used[j])
                selection->columns[selection->count++] = j;
            is_used[j] = true;
        }
    }
    return SMX_OK;
}

static smx_status assign_role(const smx_file *file, size_t column, smx_role role,
                              smx_binding *binding, smx_error *error)
{
    static const char *const role_names[] = {[SMX_ROLE_IGNORED] = "ignored",
                                             [SMX_ROLE_GROUP] = "the group",
                                             [SMX_ROLE_LABEL] = "the label",
                                             [SMX_ROLE_DOCUMENT] = "the text",
                                             [SMX_ROLE_CATEGORY] = "a feature",
                                             [SMX_ROLE_FEATURE] = "a feature",
                                             [SMX_ROLE_POSSIBLE_FEATURE] = "a feature",
                                             [SMX_ROLE_WEIGHT] = "the weight",
                                             [SMX_ROLE_SOFT_LABEL] = "a soft label"};
    if (binding->roles[column] != SMX_ROLE_NONE)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT, "%s: column '%s' cannot be both %s and %s",
                        file->name, SMX_ESCAPE_NAME(file->names[column]),
                        role_names[binding->roles[column]], role_names[role]);
    binding->roles[column] = role;
    if (role == SMX_ROLE_WEIGHT || role == SMX_ROLE_SOFT_LABEL) {
        binding->indices[column] = binding->extras.count;
        binding->extras.columns[binding->extras.count++] = column;
    }
    return SMX_OK;
}

/* Finds the column `name` of the option `setting`, and assigns `role` to it. `*column` is
 * SMX_NO_COLUMN if `name` is NULL, or if it is not found and `is_optional`. */
static smx_status bind_column(smx_file *file, const char *setting, const char *name, smx_role role,
                              bool is_optional, smx_binding *binding, size_t *column,
                              smx_error *error)
{
    *column = name ? find_column(file, smx_span_of(name)) : SMX_NO_COLUMN;
    if (*column != SMX_NO_COLUMN)
        return assign_role(file, *column, role, binding, error);
    return !name || is_optional
               ? SMX_OK
               : smx_report_unknown_column(file, smx_span_of(name), setting, error);
}

smx_status smx_bind_options(smx_file *file, const smx_read_options *options, bool is_one_of_many,
                            smx_binding *binding, smx_error *error)
{
    *binding = (smx_binding){
        .roles = SMX_ALLOCATE(&file->pool, smx_role, file->schema.column_count),
        .indices = SMX_ALLOCATE(&file->pool, size_t, file->schema.column_count),
        .extras.columns = SMX_ALLOCATE(&file->pool, size_t, file->schema.column_count),

        .suggests_categories = options->category_use != SMX_CATEGORIES_NONE && !options->model};
    smx_column_list listed;
    SMX_TRY(
        smx_list_columns(file, SMX_SETTING("soft_labels"), options->soft_labels, &listed, error));
    for (size_t i = 0; i < listed.count; i++)
        SMX_TRY(assign_role(file, listed.columns[i], SMX_ROLE_SOFT_LABEL, binding, error));
    binding->soft_label_count = listed.count;

    size_t weight;
    SMX_TRY(bind_column(file, SMX_SETTING("weight"), options->weight, SMX_ROLE_WEIGHT, false,
                        binding, &weight, error));
    SMX_TRY(bind_column(file, SMX_SETTING("label"), options->label, SMX_ROLE_LABEL, is_one_of_many,
                        binding, &binding->label, error));
    const char *const group =
        options->group_column && *options->group_column ? options->group_column : nullptr;
    SMX_TRY(bind_column(file, SMX_SETTING("group"), group, SMX_ROLE_GROUP, is_one_of_many, binding,
                        &binding->group, error));

    SMX_TRY(smx_list_columns(file, is_one_of_many ? nullptr : SMX_SETTING("ignore"),
                             options->ignore, &listed, error));
    for (size_t i = 0; i < listed.count; i++)
        if (binding->roles[listed.columns[i]] == SMX_ROLE_NONE)
            binding->roles[listed.columns[i]] = SMX_ROLE_IGNORED;
    return SMX_OK;
}

/* Matches `names` to columns, and returns the number of matches. Exact matches are made first, so
 * that "Ab" does not take the column "ab". */
static size_t match_names(smx_file *file, const char *const *names, const smx_column_list *features,
                          bool *is_used)
{
    size_t match_count = 0;
    for (size_t i = 0; i < features->count; i++)
        features->columns[i] = SMX_NO_COLUMN;
    for (int exact = 1; exact >= 0; exact--) {
        for (size_t i = 0; i < features->count; i++) {
            const smx_span name = smx_span_of(names[i]);
            const size_t j = exact ? smx_dictionary_find(&file->exact_names, name)
                                   : smx_find_column_by_name(file, name);
            if (j == SMX_NO_COLUMN || is_used[j])
                continue;
            features->columns[i] = j;
            is_used[j] = true;
            match_count++;
        }
    }
    return match_count;
}

/* Lists the columns that have no role and a type up to `max_type`. Trailing empty columns are
 * dropped while more than `min_count` remain. */
static void list_unbound_columns(const smx_file *file, const smx_binding *binding,
                                 smx_column_type max_type, size_t min_count, smx_column_list *list)
{
    list->count = 0;
    for (size_t j = 0; j < file->schema.column_count; j++)
        if (binding->roles[j] == SMX_ROLE_NONE && file->schema.types[j] <= max_type)
            list->columns[list->count++] = j;
    while (list->count > min_count &&
           file->schema.types[list->columns[list->count - 1]] == SMX_EMPTY)
        list->count--;
}

/* Binds the features to columns in order, if the counts are equal. If they are equal only without
 * the optional SMX_TEXT features, those are absent. */
static bool bind_by_position(const smx_file *file, const smx_feature_request *request,
                             smx_column_list *positional, smx_binding *binding)
{
    size_t required_count = 0;
    bool has_categories = false;
    for (size_t i = 0; i < request->count; i++) {
        required_count += request->types[i] != SMX_TEXT;
        has_categories |= request->types[i] > SMX_EMPTY;
    }
    if (has_categories && !request->list)
        list_unbound_columns(file, binding, SMX_TEXT, request->count, positional);
    if (positional->count != request->count && !request->list)
        list_unbound_columns(file, binding, SMX_EMPTY, required_count, positional);
    const bool includes_text = positional->count == request->count;
    if (!includes_text && positional->count != required_count)
        return false;
    for (size_t i = 0, next = 0; i < request->count; i++)
        binding->features.columns[i] = includes_text || request->types[i] != SMX_TEXT
                                           ? positional->columns[next++]
                                           : SMX_NO_COLUMN;
    return true;
}

/* The feature's name lists its columns. It is bound to none of them, as the corpus fills it. */
static smx_status bind_documents(smx_file *file, const smx_read_options *options,
                                 bool is_one_of_many, const char *list, smx_binding *binding,
                                 smx_error *error)
{
    const smx_terms *terms = options->model ? options->model->terms : nullptr;
    const bool has_words = file->schema.format != SMX_LIBSVM;
    if (smx_file_is_npy(file) || (terms && has_words != (terms->words != nullptr)))
        return SMX_FAIL(error, SMX_BAD_DATA, "%s has the wrong format; expected %s", file->name,
                        terms && !terms->words ? "LIBSVM, as the model is of sparse rows"
                                               : "a table with columns of text");
    SMX_TRY(smx_file_make_sparse(file, error));
    SMX_TRY(smx_bind_options(file, options, is_one_of_many, binding, error));
    binding->features = (smx_column_list){
        smx_pool_copy(&file->pool, &(size_t){SMX_NO_COLUMN}, 1, sizeof(size_t)), 1};
    SMX_TRY(smx_list_columns(file, "the text", has_words ? list : SMX_SPARSE_COLUMN,
                             &binding->documents, error));
    for (size_t i = 0; i < binding->documents.count; i++)
        SMX_TRY(
            assign_role(file, binding->documents.columns[i], SMX_ROLE_DOCUMENT, binding, error));
    if (binding->documents.count == 0)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT, "%s: the list of text columns is empty",
                        file->name);
    return SMX_OK;
}

smx_status smx_bind_columns(smx_file *file, const smx_read_options *options, bool is_one_of_many,
                            const smx_feature_request *request, smx_binding *binding,
                            smx_error *error)
{
    static const smx_role roles[] = {[SMX_NUMBERS] = SMX_ROLE_FEATURE,
                                     [SMX_EMPTY] = SMX_ROLE_POSSIBLE_FEATURE,
                                     [SMX_TEXT] = SMX_ROLE_CATEGORY,
                                     [SMX_CATEGORY] = SMX_ROLE_CATEGORY};
    const size_t count = request->count;
    if (request->types[0] == SMX_DOCUMENTS)
        return bind_documents(file, options, is_one_of_many,
                              request->list ? request->list : request->names[0], binding, error);
    SMX_TRY(smx_file_add_sparse_columns(file, request->names, count, error));
    SMX_TRY(smx_bind_options(file, options, is_one_of_many, binding, error));
    smx_column_list *features = &binding->features, positional;
    *features = (smx_column_list){SMX_ALLOCATE(&file->pool, size_t, count), count};
    bool *is_used = SMX_ALLOCATE(&file->pool, bool, file->schema.column_count);
    SMX_TRY(smx_list_columns(file, SMX_SETTING("columns"), request->list, &positional, error));
    const size_t match_count = match_names(file, request->names, features, is_used);
    if (request->list && positional.count != count)
        return SMX_FAIL_WITH_SETTINGS(error, SMX_BAD_ARGUMENT,
                                      "%s lists %zu columns, but the model has %zu features",
                                      SMX_SETTING("columns"), positional.count, count);
    bool by_position = match_count < count && file->schema.is_anonymous;
    for (size_t i = 0; i < positional.count; i++)
        by_position |= !is_used[positional.columns[i]];
    if (by_position && !bind_by_position(file, request, &positional, binding) && match_count == 0)
        return SMX_FAIL_WITH_SETTINGS(error, SMX_BAD_DATA,
                                      "%s has %zu unnamed numeric columns; expected %zu features; "
                                      "add a header, or list them in " SMX_SETTING("columns"),
                                      file->name, positional.count, count);

    for (size_t i = 0; i < count; i++) {
        const size_t column = features->columns[i];
        const bool is_optional = request->types[i] == SMX_TEXT;
        /* A later file may have its labels in a column that was text in the first file. */
        if (is_optional && (column == SMX_NO_COLUMN || binding->roles[column] != SMX_ROLE_NONE)) {
            features->columns[i] = SMX_NO_COLUMN;
        } else if (column != SMX_NO_COLUMN) {
            SMX_TRY(assign_role(file, column, roles[request->types[i]], binding, error));
            binding->indices[column] = i;
        } else if (!request->allow_absent || match_count == 0) {
            return smx_report_unknown_column(file, smx_span_of(request->names[i]), nullptr, error);
        }
    }
    return SMX_OK;
}
