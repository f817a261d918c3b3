/* Resolution of label spellings to classes. Rows first store a spelling index, because the classes
 * are known only after the last row. */
#ifndef SMX_IO_LABELS_LABELS_H
#define SMX_IO_LABELS_LABELS_H

#include "io/bytes/dictionary.h"
#include "io/bytes/spool.h"

#include <semimix/table.h>

typedef struct smx_classes {
    const char **names;
    size_t count;
    gsl_matrix patterns; /* the distinct soft labels and label sets, one in each row */
    int *labels;         /* per spelling: its value in smx_data.labels */
} smx_classes;

/* Interns and counts the label `text`. `source_name` names the label column or file in messages. */
smx_status smx_intern_label(smx_dictionary *spellings, smx_span text, const char *source_name,
                            int *spelling_index, smx_error *error);

/* The options under which to read a label column. Declared labels are taken as they are, unless
 * `options` says otherwise. */
smx_read_options smx_get_label_options(const smx_read_options *options, bool is_declared);

/* Resolves `spellings` to `classes`, allocating from `pool`. Spellings with a count of 0 are
 * ignored. */
smx_status smx_resolve_labels(const smx_dictionary *spellings, const smx_read_options *options,
                              const char *source_name, smx_pool *pool, smx_classes *classes,
                              smx_error *error);

/* smx_resolve_labels() for soft labels: each spelling is the bytes of `count` doubles, one for each
 * of `names`. */
smx_status smx_resolve_soft_labels(const smx_dictionary *spellings, const char *const *names,
                                   size_t count, smx_pool *pool, smx_classes *classes,
                                   smx_error *error);

/* Returns a class name such as None that may be meant as unlabelled, or NULL. The class "-" is not
 * returned if "+" is a class too. */
const char *smx_find_placeholder_class(const smx_classes *classes);

/* Finds the class of `options->model` that `text` names. `*label` is the model's class count if
 * there is none. */
smx_status smx_find_class(smx_span text, const smx_read_options *options, int *label,
                          smx_error *error);

/* Reads `options->labels_from`, which must have `total_row_count` labels. Appends the spelling
 * indices of rows `first` to `first` + `count` − 1 to `indices`, after `*skip_count` unused ones.
 */
smx_status smx_read_label_file(const smx_read_options *options, size_t first, size_t count,
                               size_t total_row_count, smx_dictionary *spellings,
                               smx_spool *indices, size_t *skip_count, smx_error *error);

#endif
