/* Finding features that are copies of the label, and so would leak it. */
#ifndef SMX_IO_FEATURES_LABEL_COPIES_H
#define SMX_IO_FEATURES_LABEL_COPIES_H

#include "io/features/categories.h"
#include "io/labels/labels.h"

/* Collective: sets the type of each such feature to SMX_LABEL_COPY. `classes->labels` has the label
 * of each of this rank's spellings. */
smx_status smx_find_label_copies(smx_loader *loader, const smx_category *categories,
                                 const smx_classes *classes, smx_error *error);

#endif
