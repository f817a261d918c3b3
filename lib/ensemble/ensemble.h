/* The classifier: a parameter average, refined discriminatively, joined by a local model and
 * calibrated. Out-of-fold predictions decide each of those steps. */
#ifndef SMX_ENSEMBLE_ENSEMBLE_H
#define SMX_ENSEMBLE_ENSEMBLE_H

#include "pipeline/solution.h"

/* Compares the unlabelled rows with the labelled ones, before selection. It sets `has_novel_rows`
 * if a class would have to absorb a distant group. It sets the class priors if the rows clearly
 * have other proportions than the labels, as they do where people label rare classes on purpose. */
smx_stage smx_detect_shift;

/* Turns the solution's validation, if it has one, into a final EM run and an ensemble plan. */
smx_stage smx_plan_ensemble;

/* The same from the default candidate and the labelled rows alone, after a cancelled validation. */
smx_stage smx_plan_fallback;

/* Whether labels are held out to check the new classes that a criterion selects. */
static inline bool smx_validates_new_classes(const smx_config *config, size_t class_count)
{
    const smx_options *options = &config->options;
    return class_count > 0 && options->new_classes.most > 0 && !options->plain && !options->noise;
}

/* Counts the new classes of the solution that held-out labels confirm. */
smx_status smx_count_new_classes(const smx_context *context, const smx_dataset *dataset,
                                 const smx_solution *solution, size_t *count, smx_error *error);

/* Gives a solution with new classes its calibration and its error. */
smx_stage smx_calibrate_new_classes;

/* Sets `*refined` to `model` after the refinement steps of `plan`, or to NULL. Collective. */
smx_status smx_refine_model(smx_pool *pool, const smx_context *context, const smx_dataset *dataset,
                            const smx_ensemble_plan *plan, const smx_model *model,
                            const smx_model **refined, smx_error *error);

/* Applies the plan to the result of the final run. `*model` and `*classifier` may point into
 * `pool`. Collective. */
smx_status smx_build_ensemble(smx_pool *pool, const smx_context *context,
                              const smx_dataset *dataset, const smx_solution *solution,
                              const smx_model **model, smx_classifier *classifier,
                              smx_error *error);

#endif
