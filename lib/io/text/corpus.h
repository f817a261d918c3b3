/* Sparse rows that are built from text cells, or from the INDEX:VALUE pairs of a LIBSVM file. The
 * table's one feature is then each row's index in the corpus. */
#ifndef SMX_IO_TEXT_CORPUS_H
#define SMX_IO_TEXT_CORPUS_H

#include "io/parse/block.h"

/* A zeroed corpus is empty. */
typedef struct smx_corpus {
    smx_sparse sparse; /* `starts` is NULL until a block is added */
    smx_byte_buffer starts, columns, values;

    /* An entry's count is 1 + the index of the word's latest cell, or 0. */
    smx_dictionary words;
    smx_byte_buffer word_list;
    const smx_terms *terms; /* unless NULL, its words are the columns, and others are dropped */
    bool has_words;
    size_t empty_row_count; /* with `terms`, the documents that have none of its words */
} smx_corpus;

/* Adds the rows of a parsed block that kept its cells, and writes their indices to parsed->x. It
 * does nothing if `binding` has no documents. `model` may be NULL. */
smx_status smx_corpus_add_block(smx_corpus *corpus, const smx_model *model, const smx_file *file,
                                const smx_binding *binding, const smx_parsed_block *parsed,
                                smx_error *error);

/* Sets `*sparse` to the rows, which are valid until the next change, or to NULL if no block had
 * documents. */
smx_status smx_corpus_get_rows(smx_corpus *corpus, const smx_sparse **sparse, smx_error *error);

/* Removes the rows, and keeps the words. */
void smx_corpus_clear(smx_corpus *corpus);

size_t smx_corpus_count_bytes(const smx_corpus *corpus);

/* Returns whether there is a note on documents with no known word in the file `name`. */
bool smx_format_empty_documents_note(const smx_corpus *corpus, const char *name, smx_error *note);

void smx_corpus_free(smx_corpus *corpus);

#endif
