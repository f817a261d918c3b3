/* Choosing the column that marks replicates of one specimen. */
#ifndef SMX_IO_FEATURES_ROW_GROUPS_H
#define SMX_IO_FEATURES_ROW_GROUPS_H

#include "io/load/load.h"

typedef struct smx_row_groups {
    uint64_t *keys;             /* per local row, or NULL if the rows are independent */
    const char *default_column; /* the name of the column, if no option chose it */
} smx_row_groups;

/* Collective: call it once the features are selected. It allocates from `loader->pool`. */
smx_status smx_find_row_groups(smx_loader *loader, size_t class_count, smx_row_groups *groups,
                               smx_error *error);

#endif
