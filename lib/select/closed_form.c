#include "select/init/kmeans.h"
#include "select/select.h"

/* The initial model only gives each class a point about which to sum. */
smx_status smx_select_closed_form(const smx_context *context, const smx_dataset *dataset,
                                  smx_solution *solution, smx_error *error)
{
    const smx_rows *rows = &dataset->sample.rows;
    size_t *sizes = SMX_ALLOCATE(context->pool, size_t, dataset->class_count);
    const smx_points points = smx_standardise_rows(context->pool, rows, dataset->units->means,
                                                   dataset->units->deviations);
    SMX_TRY(SMX_POOL_STATUS(context->pool, error));
    for (size_t c = 0; c < dataset->class_count; c++)
        sizes[c] = 1;
    smx_model *model;
    SMX_TRY(smx_run_kmeans(context->pool, context, dataset,
                           &(smx_kmeans_request){.points = &points, .rows = rows, .sizes = sizes},
                           &model, error));
    solution->model = model;
    solution->em =
        smx_make_default_config(context->config, dataset, smx_get_first_family(dataset->families));
    return SMX_OK;
}
