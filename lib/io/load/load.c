#include "io/load/load.h"

#include "base/random.h"
#include "base/threads.h"
#include "io/bytes/limits.h"
#include "io/csv/cell.h"
#include "io/labels/labels.h"
#include "io/parse/block.h"

#include <math.h>
#include <stdlib.h>

typedef struct block_state {
    smx_file *file;
    smx_binding binding;
    smx_parsed_block parsed;
    int *labels;
    double *weights;
    smx_column_list kept;
    size_t group_columns[SMX_MAX_GROUP_CANDIDATES];
    size_t thread_count;
} block_state;

static smx_status remove_gaps(smx_loader *loader, smx_file *file, smx_error *error)
{
    if (!smx_file_is_text(file))
        return SMX_OK;
    size_t kept = 0;
    for (size_t i = 0; i < file->row_count; i++) {
        const size_t preceding_row_count = loader->store.row_count + kept;
        if (file->records[i].start)
            file->records[kept++] = file->records[i];
        else
            SMX_TRY(smx_buffer_append(&loader->gaps, &preceding_row_count,
                                      sizeof preceding_row_count, error));
    }
    file->row_count = kept;
    return SMX_OK;
}

static smx_status store_weights(smx_loader *loader, const block_state *block, smx_error *error)
{
    const smx_column_list *extras = &block->binding.extras;
    const size_t column = extras->columns[extras->count - 1];
    for (size_t i = 0; i < block->file->row_count; i++) {
        const double weight = block->weights[i] = block->parsed.extras[(i + 1) * extras->count - 1];
        if (isnan(weight))
            return smx_report_cell_error(block->file, i, column, error, "the weight is missing");
        if (weight < 0 || isinf(weight))
            return smx_report_cell_error(
                block->file, i, column, error,
                "the weight is %g; expected a finite number that is not negative", weight);
    }
    return smx_spool_append(&loader->store.weights, block->weights,
                            block->file->row_count * sizeof *block->weights, error);
}

static smx_status intern_soft_label(smx_loader *loader, const block_state *block, size_t i,
                                    smx_error *error)
{
    const smx_binding *binding = &block->binding;
    double *const probabilities = block->parsed.extras + i * binding->extras.count;
    for (size_t k = 0; k < binding->soft_label_count; k++) {
        if (probabilities[k] < 0 || probabilities[k] > 1)
            return smx_report_cell_error(block->file, i, binding->extras.columns[k], error,
                                         "the soft label is %g; expected 0 to 1", probabilities[k]);
        probabilities[k] = probabilities[k] > 0 ? probabilities[k] : 0; /* NaN and -0 become 0 */
    }
    size_t index;
    const smx_span key = {(const char *)probabilities,
                          binding->soft_label_count * sizeof *probabilities};
    SMX_TRY(smx_dictionary_add(&loader->spellings, key, 1, &index, error));
    block->labels[i] = (int)index;
    return SMX_OK;
}

static smx_status intern_label(smx_loader *loader, const block_state *block, size_t i,
                               smx_error *error)
{
    const size_t spelling_index = block->parsed.label_spellings[i];
    char buffer[SMX_NUMBER_BUFFER_SIZE];
    if (spelling_index == SMX_NOT_FOUND)
        return smx_intern_label(
            &loader->spellings,
            smx_get_parsed_label(block->file, &block->binding, &block->parsed, i, buffer),
            loader->label_source_name, &block->labels[i], error);
    smx_dictionary_get_entry(&loader->spellings, spelling_index)->count++;
    block->labels[i] = (int)spelling_index;
    return SMX_OK;
}

static smx_status store_labels(smx_loader *loader, const block_state *block, smx_error *error)
{
    for (size_t i = 0; i < block->file->row_count; i++)
        SMX_TRY((loader->options->soft_labels ? intern_soft_label : intern_label)(loader, block, i,
                                                                                  error));
    return smx_spool_append(&loader->store.labels, block->labels,
                            block->file->row_count * sizeof *block->labels, error);
}

/* The `keep` option is resolved in the first file. A kept column that a later file lacks is empty
 * there. */
static smx_status find_kept_columns(smx_loader *loader, block_state *block, smx_error *error)
{
    smx_file *file = block->file;
    const bool is_first_file = !loader->kept_names;
    if (is_first_file) {
        SMX_TRY(smx_list_columns(file, SMX_SETTING("keep"), loader->options->keep, &block->kept,
                                 error));
        loader->kept_count = block->kept.count;
        loader->kept_names = SMX_ALLOCATE(&loader->pool, const char *, loader->kept_count);
    } else {
        block->kept = (smx_column_list){SMX_ALLOCATE(&file->pool, size_t, loader->kept_count),
                                        loader->kept_count};
    }
    SMX_TRY(SMX_POOL_STATUS(is_first_file ? &loader->pool : &file->pool, error));
    for (size_t i = 0; i < loader->kept_count; i++) {
        if (is_first_file)
            loader->kept_names[i] =
                smx_pool_copy_text(&loader->pool, file->names[block->kept.columns[i]]);
        else
            block->kept.columns[i] =
                smx_find_column_by_name(file, smx_span_of(loader->kept_names[i]));
    }
    return SMX_POOL_STATUS(&loader->pool, error);
}

static smx_status store_kept_cells(smx_loader *loader, const block_state *block, smx_error *error)
{
    char buffer[SMX_NUMBER_BUFFER_SIZE];
    for (size_t i = 0; i < block->file->row_count * block->kept.count; i++) {
        const size_t column = block->kept.columns[i % block->kept.count],
                     offset = loader->kept_text.size;
        const smx_span text = column == SMX_NO_COLUMN
                                  ? smx_span_of("")
                                  : smx_get_parsed_cell(block->file, &block->parsed,
                                                        i / block->kept.count, column, buffer);
        SMX_TRY(smx_buffer_append(&loader->kept_offsets, &offset, sizeof offset, error));
        SMX_TRY(smx_buffer_append(&loader->kept_text, text.start, text.length, error));
        SMX_TRY(smx_buffer_append(&loader->kept_text, "", 1, error));
    }
    return SMX_OK;
}

/* A label or weight column never groups the rows by default, whatever its name. */
static void find_group_columns(const smx_loader *loader, block_state *block)
{
    const smx_column_selection *selection = &loader->selection;
    block->group_columns[0] = block->binding.group;
    for (size_t c = 0; !loader->options->group_column && c < selection->group_candidate_count;
         c++) {
        const size_t column = smx_find_column_by_name(
            block->file, smx_span_of(selection->names[selection->group_candidates[c]]));
        const bool is_usable = column != SMX_NO_COLUMN && column != block->binding.label &&
                               block->binding.roles[column] < SMX_ROLE_WEIGHT;
        block->group_columns[c] = is_usable ? column : SMX_NO_COLUMN;
    }
}

/* Returns a uniformly distributed hash of the cell, or 0 if it is missing. */
static uint64_t compute_group_key(const block_state *block, size_t row, size_t column)
{
    if (column == SMX_NO_COLUMN)
        return 0;
    char buffer[SMX_NUMBER_BUFFER_SIZE];
    const smx_span cell =
        smx_trim(smx_get_parsed_cell(block->file, &block->parsed, row, column, buffer));
    const bool is_missing = cell.length == 0 ||
                            smx_is_listed_marker(block->file->missing_markers, cell) ||
                            (!smx_has_declared_levels(&block->file->schema, column) &&
                             (smx_is_missing_marker(cell) || smx_is_placeholder(cell)));
    return is_missing ? 0 : smx_mix_seed(smx_hash_span(cell), 0);
}

static smx_status store_group_keys(smx_loader *loader, const block_state *block, smx_error *error)
{
    smx_spool *spool = &loader->store.group_keys;
    const size_t width = loader->selection.group_candidate_count,
                 size = block->file->row_count * width * sizeof(uint64_t);
    SMX_TRY(smx_buffer_reserve(&spool->buffer, size, error));
    uint64_t *key = smx_buffer_end(&spool->buffer);
    for (size_t i = 0; i < block->file->row_count; i++)
        for (size_t c = 0; c < width; c++)
            *key++ = compute_group_key(block, i, block->group_columns[c]);
    return smx_spool_commit(spool, size, error);
}

/* Documents stay in one process's memory, and a fit makes one copy of them. */
static smx_status store_documents(smx_loader *loader, const block_state *block, smx_error *error)
{
    const smx_group *group = loader->options->group;
    if (group && group->size > 1)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "%s: text and sparse rows cannot be divided among %zu processes; use one",
                        loader->name, group->size);
    SMX_TRY(smx_corpus_add_block(&loader->corpus, loader->options->model, block->file,
                                 &block->binding, &block->parsed, error));
    if (loader->store.is_on_disk ||
        2 * smx_corpus_count_bytes(&loader->corpus) > loader->store.budget)
        return SMX_FAIL_WITH_SETTINGS(error, SMX_NO_MEMORY,
                                      "%s: text and sparse rows must fit in memory, and these need "
                                      "more than %.3g MB; see " SMX_SETTING("memory"),
                                      loader->name, (double)loader->store.budget / 1e6);
    return SMX_OK;
}

static smx_status store_block(smx_loader *loader, block_state *block, smx_error *error)
{
    const smx_read_options *options = loader->options;
    SMX_TRY(remove_gaps(loader, block->file, error));
    SMX_TRY(smx_store_reserve(&loader->store, block->file->row_count, &block->parsed.x, error));
    if (loader->store.mapped_cells)
        block->parsed.mapped_cells = smx_store_get_cells(&loader->store, loader->store.row_count);
    SMX_TRY(
        smx_parse_block(block->file, &block->binding, &block->parsed, block->thread_count, error));
    if (block->binding.documents.count > 0)
        SMX_TRY(store_documents(loader, block, error));
    if (options->weight)
        SMX_TRY(store_weights(loader, block, error));
    if (options->label || options->soft_labels)
        SMX_TRY(store_labels(loader, block, error));
    SMX_TRY(store_kept_cells(loader, block, error));
    SMX_TRY(store_group_keys(loader, block, error));
    return smx_store_commit(&loader->store, block->file, error);
}

static smx_status store_blocks(smx_loader *loader, block_state *block, smx_error *error)
{
    for (;;) {
        SMX_TRY(smx_file_next_block(block->file, SIZE_MAX, error));
        if (block->file->row_count == 0)
            return SMX_OK;
        SMX_TRY(store_block(loader, block, error));
    }
}

/* A small sparse file can expand to more cells than fit on disk. */
static smx_status check_sparse_size(const smx_loader *loader, const smx_file *file,
                                    smx_error *error)
{
    if ((double)file->schema.row_count * (double)loader->store.width <= SMX_MAX_SPARSE_CELLS)
        return SMX_OK;
    return SMX_FAIL_WITH_SETTINGS(error, SMX_BAD_DATA,
                                  "%s: %zu rows of %zu features exceed the limit of %.0f cells for "
                                  "a sparse file; select fewer with %s",
                                  file->name, file->schema.row_count, loader->store.width,
                                  SMX_MAX_SPARSE_CELLS, SMX_SETTING("columns"));
}

smx_status smx_load_file(smx_loader *loader, smx_file *file, smx_error *error)
{
    block_state block = {.file = file,
                         .thread_count = smx_resolve_thread_count(loader->options->threads)};
    const bool is_only_file = loader->path_count == 1;
    SMX_TRY(check_sparse_size(loader, file, error));
    SMX_TRY(smx_bind_selection(&loader->selection, file, loader->options, !is_only_file,
                               &block.binding, error));
    SMX_TRY(find_kept_columns(loader, &block, error));
    block.labels = SMX_ALLOCATE(&file->pool, int, file->block_capacity);
    block.weights = SMX_ALLOCATE(&file->pool, double, file->block_capacity);
    find_group_columns(loader, &block);
    const bool keep_cells = block.kept.count > 0 || block.binding.documents.count > 0 ||
                            loader->selection.group_candidate_count > 0;
    SMX_TRY(smx_allocate_parsed_block(file, &block.binding, keep_cells, &block.parsed, error));
    SMX_TRY(smx_store_begin_file(
        &loader->store, file, &block.binding.features, is_only_file,
        block.parsed.text_columns.count > 0 || file->missing_code_count > 0, error));
    block.parsed.vocabulary = &loader->vocabulary;
    block.parsed.spellings = loader->options->label ? &loader->spellings : nullptr;
    loader->has_label_column |= block.binding.label != SMX_NO_COLUMN;
    loader->has_declared_labels |= smx_has_declared_levels(&file->schema, block.binding.label);
    smx_thread_pool thread_pool = {};
    smx_thread_pool_enter(&thread_pool);
    const smx_status status = store_blocks(loader, &block, error);
    smx_thread_pool_free(&thread_pool);
    SMX_TRY(status);
    if (loader->commented_row_count == 0 && file->commented_row_count > 0) {
        loader->commented_file = smx_pool_copy_text(&loader->pool, file->name);
        loader->first_commented_line = file->first_commented_line;
    }
    loader->commented_row_count += file->commented_row_count;
    return SMX_POOL_STATUS(&loader->pool, error);
}

void smx_loader_free(smx_loader *loader)
{
    smx_store_free(&loader->store);
    smx_corpus_free(&loader->corpus);
    smx_dictionary_free(&loader->spellings);
    smx_vocabulary_free(&loader->vocabulary);
    free(loader->gaps.bytes);
    free(loader->kept_text.bytes);
    free(loader->kept_offsets.bytes);
    free(loader->notes.bytes);
    smx_pool_free(&loader->pool);
}
