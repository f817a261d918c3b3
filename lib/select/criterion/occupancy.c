/* If more clusters are requested than the rows support, the surplus components coincide with others
 * or lie inside them, and are no row's most probable cluster. */
#include "model/split.h"
#include "select/select.h"

/* Splits the component with the largest weighted scatter, among those of occupied clusters. One
 * half replaces component `target`. `scratch` holds two rows. */
static void split_widest(const smx_dataset *dataset, smx_model *model, const double *fractions,
                         size_t target, double *scratch)
{
    size_t source = target;
    double max_scatter = 0;
    for (size_t k = 0; k < model->components; k++) {
        double variance = model->features == 0;
        for (size_t j = 0; j < model->features; j++)
            variance +=
                smx_model_covariance(model, k, j, j) / pow(dataset->units->deviations[j], 2);
        const double scatter =
            variance * fmin(model->weights[k], fractions[model->component_class[k]]);
        source = scatter > max_scatter ? k : source;
        max_scatter = fmax(scatter, max_scatter);
    }
    if (source == target)
        return;
    model->weights[source] += model->weights[target];
    smx_split_component(&(smx_components){smx_model_storage(model), model->weights, model->means,
                                          model->covariances, model->multinomials},
                        source, target, dataset->units->deviations, scratch);
}

/* Sets `*result` to the model that the final run would reach on the sample. */
static smx_status preview_final_run(smx_pool *pool, const smx_context *context,
                                    const smx_dataset *dataset, const smx_solution *solution,
                                    smx_model **result, smx_error *error)
{
    const bool is_short = solution->tolerance > 0;
    const smx_em_run run = {
        .rows = &dataset->sample.rows,
        .initial = solution->model,
        .config = &solution->em,
        .steps = !is_short && smx_has_single_candidate(context->config, dataset)
                     ? 0
                     : SMX_TUNABLES.first_round_steps << SMX_TUNABLES.final_rounds,
        .tolerance = is_short ? solution->tolerance : SMX_TUNABLES.search_tolerance};
    smx_engine *engine = nullptr;
    const smx_status status = smx_run_em(context, dataset, &run, &engine, error);
    *result =
        status == SMX_OK ? smx_mixture_clone(pool, engine->model, engine->model->family) : nullptr;
    smx_engine_free(engine);
    SMX_TRY(status);
    return SMX_POOL_STATUS(pool, error);
}

static smx_status fill_clusters(smx_pool *pool, const smx_context *context,
                                const smx_dataset *dataset, smx_solution *solution,
                                smx_error *error)
{
    const size_t count = solution->model->components;
    double *scratch = SMX_ALLOCATE(pool, double, 2 * dataset->rows.feature_count);
    double *fractions = SMX_ALLOCATE(pool, double, solution->model->classes);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t attempt = 0; attempt < 2 * solution->model->classes; attempt++) {
        smx_model *model;
        SMX_TRY(preview_final_run(pool, context, dataset, solution, &model, error));
        SMX_TRY(smx_measure_occupancy(&dataset->sample.rows, model, fractions, error));
        size_t empty = 0;
        while (empty < count && fractions[model->component_class[empty]] > 0)
            empty++;
        if (empty == count)
            break;
        split_widest(dataset, model, fractions, empty, scratch);
        const smx_model *refilled = smx_mixture_clone(context->pool, model, model->family);
        SMX_TRY(SMX_POOL_STATUS(context->pool, error));
        solution->model = refilled;
        /* A long or dequantised run would merge the two halves again. */
        solution->tolerance = 1;
        solution->em = smx_make_default_config(context->config, dataset, model->family);
    }
    return SMX_OK;
}

smx_status smx_fill_empty_clusters(const smx_context *context, const smx_dataset *dataset,
                                   smx_solution *solution, smx_error *error)
{
    const smx_options *options = &context->config->options;
    if (options->plain || dataset->class_count > 0 || options->clusters.least < 2)
        return SMX_OK;
    smx_pool pool = {};
    const smx_status status = fill_clusters(&pool, context, dataset, solution, error);
    smx_pool_free(&pool);
    return smx_ignore_degeneracy(status);
}
