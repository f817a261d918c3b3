/* The columns of a table. They are selected from its first file, and matched by name in the others.
 */
#ifndef SMX_IO_LOAD_COLUMN_SELECTION_H
#define SMX_IO_LOAD_COLUMN_SELECTION_H

#include "io/load/row_store.h"

/* Each candidate costs 8 bytes a row while a table loads. */
constexpr size_t SMX_MAX_GROUP_CANDIDATES = 4;

/* `names` and `types` list the features, then the soft labels, the excluded columns and the rest.
 */
typedef struct smx_column_selection {
    size_t count;
    const char **names;
    smx_column_type *types;
    size_t feature_count;
    size_t soft_label_count;
    size_t excluded_count;

    /* The columns that may group the rows, as indices of `names`. With
     * smx_read_options.group_column there is one, which each file's binding gives. */
    size_t group_candidates[SMX_MAX_GROUP_CANDIDATES];
    size_t group_candidate_count;

    const char *unused_text; /* on rank 0: NULL, or the list of the free text that is not used */
} smx_column_selection;

/* Counts the features of the given `type`. */
size_t smx_count_features(const smx_column_selection *selection, smx_column_type type);

/* Collective: rank 0 selects the columns of `first_file`, and every rank receives `selection`,
 * allocated from `pool`. */
smx_status smx_select_columns(smx_file *first_file, const smx_read_options *options, smx_pool *pool,
                              smx_column_selection *selection, smx_error *error);

/* Assigns roles to the columns of one of the table's files. */
smx_status smx_bind_selection(const smx_column_selection *selection, smx_file *file,
                              const smx_read_options *options, bool is_one_of_many,
                              smx_binding *binding, smx_error *error);

#endif
