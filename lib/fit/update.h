/* Adds rows to a fitted model. Its parameters, times the weight of the rows behind them, stand in
 * for those rows as fixed statistics of an ordinary EM run on the new ones. */
#ifndef SMX_FIT_UPDATE_H
#define SMX_FIT_UPDATE_H

#include "fit/final_run.h"

typedef struct smx_update_state {
    const smx_model *past; /* with any new levels; NULL unless the fit is an update */
    double retention;      /* 1 − decay */
    double past_weight;    /* of its rows, after decay */
    double past_q;         /* EM's Q function for their statistics, at its parameters */
} smx_update_state;

/* Replaces preprocessing and selection. `config` is the context's, and is resolved again from
 * `options`. Collective. */
smx_status smx_prepare_update(const smx_context *context, const smx_data *data, smx_options options,
                              smx_config *config, smx_dataset *dataset, smx_solution *solution,
                              smx_update_state *update, smx_error *error);

/* Extends the record of `model`, which describes only the new rows, to the earlier ones. */
void smx_add_past_record(const smx_update_state *update, const smx_final_run *run,
                         smx_model *model);

/* Combines the density quantiles of the new rows with those of the earlier ones. */
void smx_add_past_quantiles(const smx_update_state *update, smx_model *model);

/* Moves the classes of `past` back to their indices. New classes follow them, before any noise. */
smx_status smx_restore_class_order(const smx_model *past, smx_model *model, smx_error *error);

#endif
