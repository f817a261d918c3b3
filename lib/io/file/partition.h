/* Partitioning of input files among ranks, so that rank order is row order. */
#ifndef SMX_IO_FILE_PARTITION_H
#define SMX_IO_FILE_PARTITION_H

#include "io/file/file.h"

/* The range of paths that one rank reads. A single path may be shared with other ranks. */
typedef struct smx_partition {
    size_t first;
    size_t count;
} smx_partition;

/* Collective: computes this rank's `partition` and, unless it is empty, opens its first path as
 * `file`, confined to this rank's rows. Rank 0 always has the table's first file. */
smx_status smx_open_partition(const char *const *paths, size_t path_count,
                              const smx_read_options *options, smx_partition *partition,
                              smx_file *file, smx_error *error);

/* Collective: computes the memory limit, in bytes, for this rank's rows. */
smx_status smx_compute_row_budget(const smx_read_options *options, size_t *budget,
                                  smx_error *error);

#endif
