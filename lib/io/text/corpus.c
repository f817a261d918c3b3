#include "io/text/corpus.h"

#include "io/sniff/libsvm.h"
#include "io/text/tokeniser.h"

#include <math.h>
#include <stdlib.h>

static size_t count_cells(const smx_corpus *corpus)
{
    return corpus->values.size / sizeof(double);
}

static smx_status append_cell(smx_corpus *corpus, size_t column, double value, smx_error *error)
{
    corpus->sparse.column_count = smx_max(corpus->sparse.column_count, column + 1);
    SMX_TRY(smx_buffer_append(&corpus->columns, &(uint32_t){(uint32_t)column}, sizeof(uint32_t),
                              error));
    return smx_buffer_append(&corpus->values, &value, sizeof value, error);
}

static smx_status end_row(smx_corpus *corpus, smx_error *error)
{
    return smx_buffer_append(&corpus->starts, &(size_t){count_cells(corpus)}, sizeof(size_t),
                             error);
}

static size_t get_row_start(const smx_corpus *corpus)
{
    return ((const size_t *)smx_buffer_end(&corpus->starts))[-1];
}

static smx_status add_word(void *context, smx_span word, smx_error *error)
{
    smx_corpus *corpus = context;
    size_t column = smx_dictionary_find(&corpus->words, word);
    if (column == SMX_NOT_FOUND && corpus->terms)
        return SMX_OK;
    if (column == SMX_NOT_FOUND && corpus->words.size == SMX_MAX_SPARSE_COLUMNS)
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "the text has more than the limit of %d distinct words",
                        SMX_MAX_SPARSE_COLUMNS);
    if (column == SMX_NOT_FOUND)
        SMX_TRY(smx_dictionary_add(&corpus->words, word, 0, &column, error));
    smx_entry *entry = smx_dictionary_get_entry(&corpus->words, column);
    if (entry->count > get_row_start(corpus)) {
        ((double *)corpus->values.bytes)[entry->count - 1]++;
        return SMX_OK;
    }
    entry->count = count_cells(corpus) + 1;
    return append_cell(corpus, column, 1, error);
}

static smx_status add_pairs(smx_corpus *corpus, const smx_file *file, size_t row, smx_span text,
                            smx_error *error)
{
    smx_record rest = {(char *)text.start, (char *)text.start + text.length, 0};
    size_t min_index = 0, index;
    smx_span cell;
    for (const char *start = rest.start; smx_libsvm_read_pair(&rest, &index, &cell);
         start = rest.start, min_index = index + 1) {
        double value;
        if (index < min_index || index >= SMX_MAX_SPARSE_COLUMNS ||
            !smx_parse_number(cell.start, cell.length, '.', &value) || !isfinite(value))
            return SMX_FAIL(
                error, SMX_BAD_DATA,
                "%s: line %zu: unexpected '%s'; after the label, write INDEX:VALUE with "
                "increasing indices and finite values",
                file->name, smx_file_get_line(file, row),
                SMX_ESCAPE_SPAN(smx_trim((smx_span){start, (size_t)(rest.start - start)})));
        if (value != 0)
            SMX_TRY(append_cell(corpus, index, value, error));
    }
    return SMX_OK;
}

static smx_status start_corpus(smx_corpus *corpus, const smx_model *model, bool has_words,
                               smx_error *error)
{
    corpus->has_words = has_words;
    corpus->terms = model && model->terms->words ? model->terms : nullptr;
    for (size_t t = 0; corpus->terms && t < corpus->terms->count; t++)
        SMX_TRY(smx_dictionary_add(&corpus->words, smx_span_of(corpus->terms->words[t]), 0, nullptr,
                                   error));
    return end_row(corpus, error);
}

smx_status smx_corpus_add_block(smx_corpus *corpus, const smx_model *model, const smx_file *file,
                                const smx_binding *binding, const smx_parsed_block *parsed,
                                smx_error *error)
{
    const bool has_words = file->schema.format != SMX_LIBSVM;
    if (binding->documents.count == 0)
        return SMX_OK;
    if (corpus->starts.size == 0)
        SMX_TRY(start_corpus(corpus, model, has_words, error));
    if (has_words != corpus->has_words)
        return SMX_FAIL(error, SMX_BAD_DATA, "%s: LIBSVM files and text cannot form one table",
                        file->name);
    for (size_t i = 0; i < file->row_count; i++) {
        for (size_t j = 0; j < binding->documents.count; j++) {
            char buffer[SMX_NUMBER_BUFFER_SIZE];
            const smx_span text =
                smx_get_parsed_cell(file, parsed, i, binding->documents.columns[j], buffer);
            SMX_TRY(has_words ? smx_visit_words(text, add_word, corpus, error)
                              : add_pairs(corpus, file, i, text, error));
        }
        corpus->empty_row_count += corpus->terms && get_row_start(corpus) == count_cells(corpus);
        parsed->x[i] = (double)corpus->sparse.row_count++;
        SMX_TRY(end_row(corpus, error));
    }
    return SMX_OK;
}

smx_status smx_corpus_get_rows(smx_corpus *corpus, const smx_sparse **sparse, smx_error *error)
{
    *sparse = corpus->starts.size > 0 ? &corpus->sparse : nullptr;
    if (*sparse && corpus->has_words && corpus->word_list.size == 0) {
        for (size_t t = 0; t <= corpus->words.size; t++) { /* one more, so that it is not NULL */
            const char *const word =
                t < corpus->words.size ? smx_dictionary_get_key(&corpus->words, t).start : nullptr;
            SMX_TRY(smx_buffer_append(&corpus->word_list, (const void *)&word, sizeof word, error));
        }
    }
    corpus->sparse.starts = corpus->starts.bytes;
    corpus->sparse.columns = corpus->columns.bytes;
    corpus->sparse.values = corpus->values.bytes;
    corpus->sparse.words = (const char *const *)corpus->word_list.bytes;
    return SMX_OK;
}

void smx_corpus_clear(smx_corpus *corpus)
{
    const uint32_t *columns = corpus->columns.bytes;
    for (size_t cell = 0; corpus->has_words && cell < count_cells(corpus); cell++)
        smx_dictionary_get_entry(&corpus->words, columns[cell])->count = 0;
    corpus->starts.size = smx_min(corpus->starts.size, sizeof(size_t));
    corpus->columns.size = corpus->values.size = corpus->sparse.row_count = 0;
}

size_t smx_corpus_count_bytes(const smx_corpus *corpus)
{
    return corpus->starts.size + corpus->columns.size + corpus->values.size +
           corpus->words.keys.size + corpus->words.entries.size;
}

bool smx_format_empty_documents_note(const smx_corpus *corpus, const char *name, smx_error *note)
{
    const size_t count = corpus->empty_row_count;
    if (count > 0)
        smx_format_error(note, "%s: %zu %s no word that the model knows, and %s the class priors",
                         name, count, count == 1 ? "row has" : "rows have",
                         count == 1 ? "gets" : "get");
    return count > 0;
}

void smx_corpus_free(smx_corpus *corpus)
{
    free(corpus->starts.bytes);
    free(corpus->columns.bytes);
    free(corpus->values.bytes);
    free(corpus->word_list.bytes);
    smx_dictionary_free(&corpus->words);
}
