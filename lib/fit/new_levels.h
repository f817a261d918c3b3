/* Widens a model to the category levels that only a new table has. */
#ifndef SMX_FIT_NEW_LEVELS_H
#define SMX_FIT_NEW_LEVELS_H

#include "pipeline/context.h"

/* Sets `*model` to a view, in the context's pool, that has an indicator for each new level of
 * `data`. Rare levels, and those of a projected input, are not added. Collective. */
smx_status smx_add_new_levels(const smx_context *context, const smx_data *data,
                              const smx_model **model, smx_error *error);

#endif
