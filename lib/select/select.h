/* The stages that select a model's structure. */
#ifndef SMX_SELECT_SELECT_H
#define SMX_SELECT_SELECT_H

#include "pipeline/solution.h"

/* For a dataset on which smx_is_closed_form holds. */
smx_stage smx_select_closed_form;

/* Selects the family, and the number of clusters or new classes, by an information criterion. A
 * model that `solution` already has competes as one more start. */
smx_stage smx_select_by_criterion;

/* Scores families, components per class, shrinkages and weights of the unlabelled rows by
 * cross-validation. It sets `validation`, from which the ensemble stage builds the model. */
smx_stage smx_select_by_validation;

/* Makes each requested cluster the most probable one for some row, by splitting others. */
smx_stage smx_fill_empty_clusters;

/* Inserts clusters that are too rare for the sample to show, at the rows of the whole table that
 * have the lowest density. Collective. */
smx_stage smx_add_rare_clusters;

#endif
