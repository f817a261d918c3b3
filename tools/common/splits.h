/* An experiment's splits as CSV, and the names of its budgets there and in its results. */
#ifndef TOOLS_SPLITS_H
#define TOOLS_SPLITS_H

#include "common/command.h"

constexpr size_t MAX_BUDGETS = 32;
constexpr size_t MAX_REPEATS = 100000;

/* "5" or "10%" of each class; "50 in all" or "10% in all" if labels are hidden at random. */
const char *format_budget(const smx_design *design, size_t budget, char name[static 48]);
#define FORMAT_BUDGET(design, budget) format_budget(design, budget, (char[48]){})

/* Writes labels,repeat,row,role for each row used in each split, after any --keep cells.
 */
smx_status write_splits(const smx_design *design, const uint8_t *roles, const smx_table *table,
                        const char *path, smx_error *error);

/* Reads a file of write_splits. `design` then points to `budgets` and to `*roles`, which the caller
 * frees even on failure. */
smx_status read_splits(const char *path, size_t row_count, smx_design *design,
                       double budgets[static MAX_BUDGETS], uint8_t **roles, smx_error *error);

#endif
