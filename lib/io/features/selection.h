/* Deciding which stored columns are features. */
#ifndef SMX_IO_FEATURES_SELECTION_H
#define SMX_IO_FEATURES_SELECTION_H

#include "io/features/categories.h"
#include "io/labels/labels.h"

/* Collective: finalises `loader->selection.types`, and fills in `categories`, which has an element
 * for each feature. */
smx_status smx_select_features(smx_loader *loader, smx_category *categories,
                               const smx_classes *classes, smx_error *error);

#endif
