#include "io/text/detection.h"

#include "io/sniff/column_names.h"
#include "io/text/tokeniser.h"

#include <stdio.h>

constexpr size_t SAMPLE_ROWS = 200;
/* Names and identifiers have fewer words than this on average. */
constexpr size_t MIN_MEAN_WORDS = 5;

typedef struct column_sample {
    size_t cell_count, word_count;
    smx_dictionary cells;
} column_sample;

/* Counts the words that have no digit, as the parts of a code or a timestamp do. */
static smx_status count_word(void *context, smx_span word, smx_error *)
{
    bool has_digit = false;
    for (size_t i = 0; i < word.length; i++)
        has_digit |= word.start[i] >= '0' && word.start[i] <= '9';
    ((column_sample *)context)->word_count += !has_digit;
    return SMX_OK;
}

static smx_status sample_columns(const smx_file *file, column_sample *samples, smx_error *error)
{
    const smx_schema *schema = &file->schema;
    smx_cursor cursor = file->window.cursor;
    smx_record record;
    for (size_t i = 0; i < SAMPLE_ROWS && smx_read_record(&cursor, schema->separator, &record); i++)
        for (smx_field_iterator fields = smx_iterate_fields(&record, schema->separator);
             smx_next_field(&fields) && fields.column < schema->column_count;) {
            column_sample *sample = &samples[fields.column];
            if (schema->types[fields.column] != SMX_TEXT || fields.field.text.length == 0)
                continue;
            sample->cell_count++;
            SMX_TRY(smx_dictionary_add(&sample->cells, fields.field.text, 1, nullptr, error));
            SMX_TRY(smx_visit_words(fields.field.text, count_word, sample, error));
        }
    return SMX_OK;
}

/* Lists the unbound columns of free text, and finds whether another column may be a feature. */
static smx_status find_free_text(smx_file *file, const smx_read_options *options,
                                 const smx_binding *binding, smx_column_list *columns,
                                 bool *has_other_feature, smx_error *error)
{
    const smx_schema *schema = &file->schema;
    column_sample *samples = SMX_ALLOCATE(&file->pool, column_sample, schema->column_count);
    smx_column_list candidates;
    SMX_TRY(smx_list_columns(file, SMX_SETTING("columns"), options->columns, &candidates, error));
    for (size_t j = 0; !options->columns && j < schema->column_count; j++)
        candidates.columns[candidates.count++] = j;
    const smx_status status = sample_columns(file, samples, error);
    for (size_t i = 0; i < candidates.count; i++) {
        const size_t j = candidates.columns[i];
        if (binding->roles[j] != SMX_ROLE_NONE ||
            (!options->columns &&
             (schema->types[j] == SMX_NUMBERS ? smx_is_counter_name
                                              : smx_is_identifier_name)(file->names[j])))
            continue;
        const bool is_category = 2 * samples[j].cells.size <= samples[j].cell_count;
        if (!is_category && samples[j].word_count >= MIN_MEAN_WORDS * samples[j].cell_count)
            columns->columns[columns->count++] = j;
        else
            *has_other_feature |=
                options->columns || schema->types[j] == SMX_NUMBERS ||
                (schema->types[j] == SMX_TEXT && is_category && samples[j].cells.size > 1);
    }
    for (size_t j = 0; j < schema->column_count; j++)
        smx_dictionary_free(&samples[j].cells);
    return status;
}

static const char *join_names(smx_file *file, const smx_column_list *columns)
{
    size_t size = 0;
    for (size_t i = 0; i < columns->count; i++)
        size += strlen(file->names[columns->columns[i]]) + 1;
    char *const list = SMX_ALLOCATE(&file->pool, char, size);
    for (size_t i = 0, length = 0; list && i < columns->count; i++)
        length += (size_t)snprintf(list + length, size - length, "%s%s", i > 0 ? "," : "",
                                   file->names[columns->columns[i]]);
    return list;
}

smx_status smx_choose_documents(smx_file *file, const smx_read_options *options,
                                const smx_binding *binding, smx_document_choice *choice,
                                smx_error *error)
{
    *choice = (smx_document_choice){};
    if (options->model || (!options->allow_documents && !options->text))
        return SMX_OK;
    if (options->text && (options->columns || options->categories))
        return SMX_FAIL_WITH_SETTINGS(error, SMX_BAD_ARGUMENT,
                                      "a model of text has no other features, so give only one of "
                                      "%s and %s",
                                      SMX_SETTING("text"),
                                      options->columns ? SMX_SETTING("columns")
                                                       : SMX_SETTING("categories"));
    smx_column_list columns;
    bool has_other_feature = options->categories;
    const char *const list =
        file->schema.is_sparse && !options->text ? SMX_SPARSE_COLUMN : options->text;
    SMX_TRY(smx_list_columns(file, SMX_SETTING("text"), list, &columns, error));
    if (!list && file->schema.format == SMX_DELIMITED)
        SMX_TRY(find_free_text(file, options, binding, &columns, &has_other_feature, error));
    if (columns.count > 0 && has_other_feature)
        choice->unused = options->columns ? nullptr : join_names(file, &columns);
    if (columns.count == 0 || has_other_feature)
        return SMX_OK;
    for (size_t i = 0; i < columns.count; i++)
        binding->roles[columns.columns[i]] = SMX_ROLE_IGNORED;
    choice->list = join_names(file, &columns);
    return SMX_POOL_STATUS(&file->pool, error);
}
