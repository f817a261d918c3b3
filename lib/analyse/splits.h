/* Train/test splits of an experiment, and the choice of labelled rows. */
#ifndef SMX_ANALYSE_SPLITS_H
#define SMX_ANALYSE_SPLITS_H

#include <semimix/experiment.h>

/* Fills budgets × repeats × rows `roles`. `data` and `design` must have been validated. */
smx_status smx_draw_splits(const smx_data *data, const smx_design *design, uint64_t seed,
                           uint8_t *roles, smx_error *error);

#endif
