/* Notes that tell the user how a table was interpreted. */
#ifndef SMX_IO_TABLE_NOTES_H
#define SMX_IO_TABLE_NOTES_H

#include "io/features/categories.h"
#include "io/features/row_groups.h"
#include "io/labels/labels.h"

/* Collective: gives every rank the same notes, which cover the rows of all ranks. */
smx_status smx_write_notes(smx_loader *loader, const smx_category *categories,
                           const smx_classes *classes, const smx_row_groups *row_groups,
                           smx_error *error);

#endif
