/* Loading of input files into a row store. */
#ifndef SMX_IO_LOAD_LOAD_H
#define SMX_IO_LOAD_LOAD_H

#include "io/load/column_selection.h"
#include "io/text/corpus.h"

typedef struct smx_loader {
    smx_pool pool;
    const smx_read_options *options;
    size_t path_count;
    const char *name;              /* the first file's name in messages */
    const char *label_source_name; /* the label column or file in messages */
    smx_column_selection selection;

    smx_row_store store;
    size_t total_row_count; /* over all ranks, once every file is read */
    size_t row_offset;      /* the number of rows on lower ranks */
    smx_byte_buffer gaps;
    smx_dictionary spellings; /* the distinct labels; `store` holds indices into this */
    bool has_label_column;
    bool has_declared_labels;
    smx_vocabulary vocabulary;
    smx_corpus corpus;

    size_t commented_row_count;  /* rows skipped because they start with # */
    size_t first_commented_line; /* the line number of the first such row */
    const char *commented_file;  /* the file of the first such row */

    smx_byte_buffer kept_text; /* the NUL-terminated cells of the `keep` columns */
    smx_byte_buffer kept_offsets;
    const char **kept_names;
    size_t kept_count;

    smx_byte_buffer notes;
} smx_loader;

/* Appends all rows of `file` to `loader->store`. */
smx_status smx_load_file(smx_loader *loader, smx_file *file, smx_error *error);

void smx_loader_free(smx_loader *loader);

#endif
