/* The mean posterior probabilities of the rows assigned to each cluster. */
#include "analyse/blocks.h"
#include "base/arrays.h"

#include <math.h>
#include <semimix/clusters.h>

/* Each cluster accumulates its rows' posteriors, its row count and its count of uncertain rows. */
static size_t get_sums_width(size_t classes)
{
    return classes + 2;
}

static void add_block(smx_scored_block *block, void *context)
{
    const size_t classes = block->posteriors.size2;
    for (size_t i = 0; i < block->posteriors.size1; i++) {
        const double *p = block->posteriors.data + i * classes;
        const size_t best = smx_find_argmax(p, classes);
        double *sums = (double *)context + best * get_sums_width(classes);
        smx_add_scaled(sums, p, 1, classes);
        sums[classes]++;
        sums[classes + 1] += p[best] < SMX_CERTAIN;
    }
}

static smx_separation summarise_cluster(const double *sums, size_t cluster, size_t classes)
{
    const double rows = sums[classes];
    smx_separation result = {.rows = (size_t)rows,
                             .uncertain_rows = (size_t)sums[classes + 1],
                             .certainty = rows > 0 ? sums[cluster] / rows : NAN,
                             .nearest = cluster};
    for (size_t c = 0; c < classes; c++)
        if (c != cluster && sums[c] > result.overlap * rows) {
            result.nearest = c;
            result.overlap = sums[c] / rows;
        }
    return result;
}

smx_status smx_measure_separation(const smx_model *model, const smx_data *data,
                                  const smx_analysis_options *options, smx_separation *clusters,
                                  smx_error *error)
{
    SMX_REQUIRE(error, model && data && clusters);
    const size_t classes = model->classes, width = get_sums_width(classes);
    smx_pool pool = {};
    double *sums = SMX_ALLOCATE(&pool, double, smx_multiply_sizes(classes, width));
    smx_status status = SMX_POOL_STATUS(&pool, error);
    if (status == SMX_OK)
        status = smx_check_inputs(model, data, error);
    if (status == SMX_OK)
        status = smx_visit_predictions(model, data, options ? options->threads : 0, add_block, sums,
                                       error);
    status = smx_group_agree(data->group, status, error);
    if (status == SMX_OK && data->group)
        data->group->sum(data->group->context, sums, classes * width);
    for (size_t c = 0; sums && status == SMX_OK && c < classes; c++)
        clusters[c] = summarise_cluster(sums + c * width, c, classes);
    smx_pool_free(&pool);
    return status;
}
