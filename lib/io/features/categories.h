/* Inference of which text columns are categories, and of their levels. */
#ifndef SMX_IO_FEATURES_CATEGORIES_H
#define SMX_IO_FEATURES_CATEGORIES_H

#include "io/load/load.h"

/* The inferred levels of one feature. */
typedef struct smx_category {
    smx_levels levels;             /* empty unless the column can be a category */
    bool is_explicit;              /* an option names the column, so it is used whatever it holds */
    bool has_ambiguous_na;         /* NA occurs among abbreviations, so it may be a level */
    const char *folded_example[2]; /* two spellings that case folding merged, or NULL */
} smx_category;

/* Collective: once all rows are stored, finalises the type of each feature that may hold text. A
 * category gets its levels and the type SMX_CATEGORY. */
smx_status smx_find_levels(smx_loader *loader, smx_category *categories, smx_error *error);

/* Makes feature `j` a category with two levels: the empty one for missing cells, and `checked`. */
smx_status smx_make_checkbox(smx_loader *loader, size_t j, const char *checked,
                             smx_category *category, smx_error *error);

#endif
