/* The streaming reader, which parses blocks of rows for a model. */
#include "base/threads.h"
#include "io/bytes/output.h"
#include "io/labels/labels.h"
#include "io/parse/block.h"
#include "io/text/corpus.h"

#include <stdlib.h>

/* Bounds the size of a block's feature matrix, and of its matrix of class probabilities. */
constexpr size_t BLOCK_VALUES = 1 << 19;

struct smx_reader {
    const smx_read_options *options;
    smx_file file;
    smx_binding binding;
    smx_parsed_block parsed;
    size_t max_rows;
    size_t thread_count;

    smx_vocabulary vocabulary;
    smx_corpus corpus;
    smx_error notes[2];

    int *labels;

    smx_dictionary spellings; /* the labels so far; an entry's count is 2 + its class index */
};

static smx_status initialise_reader(smx_reader *reader, const char *path, unsigned flags,
                                    smx_error *error)
{
    const smx_read_options *options = reader->options;
    const smx_model *model = options->model;
    smx_file *file = &reader->file;
    if (!model || model->inputs == 0 || options->labels_from || options->soft_labels ||
        options->label_sets)
        return SMX_FAIL_WITH_SETTINGS(
            error, SMX_BAD_ARGUMENT,
            "smx_reader_open needs `options->model` with at least 1 input, and accepts labels only "
            "through " SMX_SETTING("label"));
    file->window.stream.is_incremental = flags & SMX_INCREMENTAL;
    SMX_TRY(smx_file_open(file, path, options, error));
    smx_column_type *types = SMX_ALLOCATE(&file->pool, smx_column_type, model->inputs);
    SMX_TRY(SMX_POOL_STATUS(&file->pool, error));
    for (size_t j = 0; j < model->inputs; j++)
        types[j] = smx_get_input_type(model, j);
    const smx_feature_request request = {model->inputs, (const char *const *)model->input_names,
                                         types, options->columns, flags & SMX_ALLOW_ABSENT};
    smx_parsed_block *parsed = &reader->parsed;
    SMX_TRY(smx_bind_columns(file, options, false, &request, &reader->binding, error));
    SMX_TRY(smx_allocate_parsed_block(file, &reader->binding,
                                      (flags & SMX_KEEP_CELLS) || model->terms, parsed, error));
    SMX_TRY(smx_vocabulary_alloc(&reader->vocabulary, model->inputs, options, error));

    reader->thread_count = smx_resolve_thread_count(options->threads);
    reader->max_rows =
        smx_min(file->block_capacity, BLOCK_VALUES / smx_max(model->inputs, model->classes) + 1);
    const size_t cell_count = reader->max_rows * model->inputs;
    parsed->x = SMX_ALLOCATE(&file->pool, double, cell_count);
    parsed->unseen =
        parsed->text_columns.count > 0 ? SMX_ALLOCATE(&file->pool, bool, cell_count) : nullptr;
    parsed->vocabulary = &reader->vocabulary;
    reader->labels = options->label ? SMX_ALLOCATE(&file->pool, int, reader->max_rows) : nullptr;
    return SMX_POOL_STATUS(&file->pool, error);
}

smx_status smx_reader_open(const char *path, const smx_read_options *options, unsigned flags,
                           smx_reader **reader, smx_error *error)
{
    SMX_REQUIRE_RESULT(error, reader);
    SMX_REQUIRE(error, path && options);
    *reader = calloc(1, sizeof **reader);
    if (!*reader)
        return SMX_OUT_OF_MEMORY(error, sizeof **reader);
    (*reader)->options = options;
    const smx_status status = initialise_reader(*reader, path, flags, error);
    if (status != SMX_OK) {
        smx_reader_close(*reader);
        *reader = nullptr;
    }
    return status;
}

smx_layout smx_reader_layout(const smx_reader *reader)
{
    const smx_file *file = &reader->file;
    return (smx_layout){file->schema.column_count, file->names, file->schema.header_cells,
                        reader->binding.features.columns, reader->max_rows};
}

smx_status smx_reader_find(smx_reader *reader, const char *option, const char *list,
                           const size_t **columns, size_t *count, smx_error *error)
{
    SMX_REQUIRE_RESULT(error, columns);
    SMX_REQUIRE(error, reader && option && count);
    smx_column_list selection;
    SMX_TRY(smx_list_columns(&reader->file, option, list, &selection, error));
    *columns = selection.columns;
    *count = selection.count;
    return SMX_OK;
}

static smx_status read_label(smx_reader *reader, size_t row, smx_error *error)
{
    smx_file *file = &reader->file;
    char buffer[SMX_NUMBER_BUFFER_SIZE];
    const smx_span text =
        smx_get_parsed_label(file, &reader->binding, &reader->parsed, row, buffer);
    size_t index;
    SMX_TRY(smx_dictionary_add(&reader->spellings, text, 0, &index, error));
    smx_entry *entry = smx_dictionary_get_entry(&reader->spellings, index);
    if (entry->count == 0) {
        int label;
        smx_read_options options = smx_get_label_options(
            reader->options, smx_has_declared_levels(&file->schema, reader->binding.label));
        options.fold_case = reader->options->fold_case; /* an exact match is preferred anyway */
        SMX_TRY(smx_find_class(text, &options, &label, error));
        if (label == (int)reader->options->model->classes)
            return smx_report_cell_error(
                file, row, reader->binding.label, error,
                "the model has no class '%s'; correct it, or list it in " SMX_SETTING("unlabelled"),
                SMX_ESCAPE_SPAN(text));
        entry->count = (size_t)(label + 1) + 1;
    }
    reader->labels[row] = (int)entry->count - 2;
    return SMX_OK;
}

smx_status smx_reader_next(smx_reader *reader, smx_block *block, smx_error *error)
{
    SMX_REQUIRE(error, reader && block);
    smx_file *file = &reader->file;
    const size_t feature_count = reader->binding.features.count;
    SMX_TRY(smx_file_next_block(file, reader->max_rows, error));
    SMX_TRY(smx_parse_block(file, &reader->binding, &reader->parsed, reader->thread_count, error));
    for (size_t row = 0; reader->labels && row < file->row_count; row++)
        SMX_TRY(read_label(reader, row, error));
    const smx_sparse *sparse;
    smx_corpus_clear(&reader->corpus);
    SMX_TRY(smx_corpus_add_block(&reader->corpus, reader->options->model, file, &reader->binding,
                                 &reader->parsed, error));
    SMX_TRY(smx_corpus_get_rows(&reader->corpus, &sparse, error));
    *block = (smx_block){file->row_count,
                         {.size1 = file->row_count,
                          .size2 = feature_count,
                          .tda = feature_count,
                          .data = reader->parsed.x},
                         reader->labels,
                         reader->parsed.unseen,
                         sparse};
    return SMX_OK;
}

smx_status smx_reader_visit(smx_reader *reader, smx_block_reader *visit, void *context,
                            smx_error *error)
{
    SMX_REQUIRE(error, reader && visit);
    smx_thread_pool thread_pool = {};
    smx_thread_pool_enter(&thread_pool);
    smx_status status = SMX_OK;
    for (smx_block block = {.rows = 1}; status == SMX_OK && block.rows > 0;) {
        status = smx_reader_next(reader, &block, error);
        if (status == SMX_OK)
            status = visit(&block, context, error);
    }
    smx_thread_pool_free(&thread_pool);
    return status;
}

void smx_reader_copy(const smx_reader *reader, size_t row, size_t column, smx_output *output)
{
    char buffer[SMX_NUMBER_BUFFER_SIZE];
    smx_put_span(output, smx_get_parsed_cell(&reader->file, &reader->parsed, row, column, buffer));
}

const smx_error *smx_reader_notes(smx_reader *reader, size_t *count)
{
    const smx_file *file = &reader->file;
    *count = smx_format_unseen_levels_note(&reader->vocabulary, file->name,
                                           reader->options->model->input_names, reader->notes);
    if (*count == 0)
        *count = smx_format_empty_documents_note(&reader->corpus, file->name, reader->notes);
    if (file->commented_row_count > 0)
        smx_format_commented_rows_note(file->name, file->commented_row_count,
                                       file->first_commented_line, &reader->notes[(*count)++]);
    return reader->notes;
}

void smx_reader_close(smx_reader *reader)
{
    if (!reader)
        return;
    smx_file_close(&reader->file);
    smx_dictionary_free(&reader->spellings);
    smx_vocabulary_free(&reader->vocabulary);
    smx_corpus_free(&reader->corpus);
    free(reader);
}
