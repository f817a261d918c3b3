/* Grouping and sorting of the spellings of classes or levels. */
#ifndef SMX_IO_LABELS_NAMES_H
#define SMX_IO_LABELS_NAMES_H

#include "io/bytes/dictionary.h"

/* Sorts `names`, numerically if all are numbers. `sorted_indices` receives the new index of each.
 */
smx_status smx_sort_names(const char **names, size_t count, smx_pool *pool, size_t **sorted_indices,
                          smx_error *error);

typedef struct smx_name_groups {
    const char **names; /* each group's most frequent spelling, sorted */
    size_t count;
    size_t *group_indices;         /* per spelling: its index in `names` */
    const char *folded_example[2]; /* the first two spellings that were merged, or NULL */
} smx_name_groups;

/* Groups `spellings`, allocating from `pool`. With `fold`, those that differ only in case or form
 * are one group. */
smx_status smx_group_names(const smx_dictionary *spellings, bool fold, smx_pool *pool,
                           smx_name_groups *groups, smx_error *error);

/* Whether most keys of `names` are abbreviations such as EU, so that NA may be a name too. */
bool smx_are_abbreviations(const smx_dictionary *names);

#endif
