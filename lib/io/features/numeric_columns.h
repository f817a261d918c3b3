/* Finding numeric columns that are not measurements. */
#ifndef SMX_IO_FEATURES_NUMERIC_COLUMNS_H
#define SMX_IO_FEATURES_NUMERIC_COLUMNS_H

#include "io/features/categories.h"

/* Collective: once all rows are stored, corrects the type of each SMX_NUMBERS feature that is
 * empty, a row counter, an identifier or a checkbox. The table's only feature is never removed. */
smx_status smx_classify_numeric_columns(smx_loader *loader, smx_category *categories,
                                        smx_error *error);

#endif
