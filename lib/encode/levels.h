/* Groups the levels of categorical inputs, and detects binary numeric inputs. */
#ifndef SMX_ENCODE_LEVELS_H
#define SMX_ENCODE_LEVELS_H

#include "data/rows.h"
#include "encode/encoding.h"

/* Counts the levels over all ranks' rows, or only the labelled ones, and assigns each level that
 * occurs to a group. The result is invariant to the order of `levels`. Also counts the missing
 * cells of all inputs. */
smx_status smx_group_levels(const smx_rows *rows, const smx_levels *levels, bool labelled_only,
                            smx_encoding *encoding, size_t *missing_cell_count, smx_error *error);

/* Copies `source` so that it decodes the level indices of `target_levels`, matching levels by name.
 * Returns NULL if allocation fails. */
smx_encoding *smx_encoding_recode(smx_pool *pool, const smx_encoding *source,
                                  const smx_levels *source_levels, const smx_levels *target_levels);

/* Converts to flags the numeric inputs that have two distinct values in `sample`, whose columns
 * follow the current layout of `encoding`. Call smx_encoding_lay_out afterwards. */
smx_status smx_find_flags(const smx_batch *sample, smx_encoding *encoding, smx_error *error);

#endif
