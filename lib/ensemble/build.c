#include "em/discriminative.h"
#include "ensemble/average.h"
#include "ensemble/ensemble.h"

/* The model with more components absorbs the other. */
static smx_status average_with_final(smx_pool *pool, const smx_solution *solution,
                                     const smx_model **model, smx_error *error)
{
    const smx_model *final = *model, *average = solution->ensemble.average;
    const double average_weight = solution->ensemble.average_weight;
    const bool is_final_larger = final->components >= average->components;
    smx_model *result = smx_mixture_clone(pool, is_final_larger ? final : average, average->family);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    smx_interpolate_models(result, is_final_larger ? average : final,
                           is_final_larger ? average_weight : 1 - average_weight);
    *model = result;
    return smx_project_onto_family(result, error);
}

/* Refinement would spoil the densities, so it works on a copy, which is dropped if it degenerates.
 */
smx_status smx_refine_model(smx_pool *pool, const smx_context *context, const smx_dataset *dataset,
                            const smx_ensemble_plan *plan, const smx_model *model,
                            const smx_model **refined, smx_error *error)
{
    smx_model *copy = smx_mixture_clone(pool, model, model->family);
    smx_refiner *refiner =
        copy ? smx_refiner_create(pool, &dataset->rows, copy, plan->refinement_power,
                                  dataset->thread_count, context->config->searches_in_single)
             : nullptr;
    smx_status status = SMX_GROUP_POOL_STATUS(dataset->rows.group, pool, error);
    if (status == SMX_OK)
        smx_refiner_set_past(refiner, plan->past_counts);
    for (size_t step = 0; status == SMX_OK && step < plan->refinement_steps; step++)
        status = smx_refiner_step(refiner, error);
    *refined = status == SMX_OK && smx_refiner_density(refiner) ? copy : nullptr;
    return smx_ignore_degeneracy(status);
}

smx_status smx_build_ensemble(smx_pool *pool, const smx_context *context,
                              const smx_dataset *dataset, const smx_solution *solution,
                              const smx_model **model, smx_classifier *classifier, smx_error *error)
{
    const smx_ensemble_plan *plan = &solution->ensemble;
    *classifier = plan->classifier;
    if (plan->average)
        SMX_TRY(smx_allreduce_status(dataset->rows.group,
                                     average_with_final(pool, solution, model, error), error));
    if (plan->refinement_steps == 0)
        return SMX_OK;
    return smx_refine_model(pool, context, dataset, plan, *model, &classifier->mixtures[0], error);
}
