#include "graph/shapes.h"

#include "graph/overcomplete.h"
#include "graph/tails.h"

/* Two or three Gaussians that overlap are as likely to be that many clusters as one shape. So the
 * groups that have several components must have this many on average, and more in all. */
constexpr size_t MIN_SUBCOMPONENTS = 3;

/* The subcomponents of a shape are about equally dense: their log densities differ by less than
 * this on average. In many dimensions, a tight cluster is far denser than its neighbour and hides
 * the valley. */
constexpr double MAX_DENSITY_STEP = 1;

/* A component that is placed where it helps most can gain this much log-likelihood for each of its
 * parameters by chance. On small tables that is more than the overcomplete mixture's penalty. */
constexpr double CHANCE_GAIN = 1.7;

smx_status smx_fits_better(const smx_dataset *dataset, const smx_component_graph *graph,
                           const smx_model *simpler, bool *better, smx_error *error)
{
    const smx_model *models[] = {graph->mixture, simpler};
    double scores[2];
    for (size_t i = 0; i < 2; i++) {
        SMX_TRY(smx_compute_log_likelihood(graph->rows, models[i], 1, dataset->thread_count,
                                           &scores[i], error));
        scores[i] = scores[i] / dataset->row_weight -
                    smx_compute_overcomplete_penalty(dataset, graph->rows, models[i], CHANCE_GAIN);
    }
    *better = scores[0] > scores[1];
    return SMX_OK;
}

static bool have_many_subcomponents(const smx_component_graph *graph, const size_t *groups)
{
    size_t subcomponent_count = 0, shapes = 0;
    for (size_t k = 0; k < graph->node_count; k++) {
        size_t earlier = 0;
        for (size_t other = 0; other < k; other++)
            earlier += groups[other] == groups[k];
        shapes += earlier == 1;
        subcomponent_count += earlier == 1 ? 2 : earlier > 1;
    }
    return subcomponent_count > MIN_SUBCOMPONENTS &&
           subcomponent_count >= MIN_SUBCOMPONENTS * shapes;
}

/* A heavy tail is far less dense than its core, and is not counted. */
static bool have_even_density(smx_pool *pool, const smx_component_graph *graph,
                              const size_t *groups)
{
    const size_t *cores = smx_attach_tails(pool, graph->mixture);
    if (!cores)
        return false;
    double steps = 0, weight = 0;
    for (size_t a = 0; a < graph->node_count; a++)
        for (size_t b = 0; b < a; b++)
            if (groups[a] == groups[b]) {
                const double edge_weight = smx_get_component_edge(graph, a, b)->weight;
                if (smx_find_root(cores, a) != smx_find_root(cores, b))
                    steps += edge_weight *
                             fabs(graph->mean_log_densities[a] - graph->mean_log_densities[b]);
                weight += edge_weight;
            }
    return steps < MAX_DENSITY_STEP * weight;
}

/* One Gaussian for each group. NULL if the pool is out of memory. */
static smx_model *merge_groups(smx_pool *pool, const smx_component_graph *graph,
                               const size_t *groups)
{
    const smx_model *mixture = graph->mixture;
    size_t *indices = SMX_ALLOCATE(pool, size_t, graph->node_count), count = 0;
    double *offset = SMX_ALLOCATE(pool, double, mixture->features);
    for (size_t k = 0; indices && k < graph->node_count; k++) {
        size_t first = 0;
        while (first < k && groups[first] != groups[k])
            first++;
        indices[k] = first < k ? indices[first] : count++;
    }
    smx_model *merged =
        smx_mixture_create_like(pool, mixture, mixture->classes, count, mixture->family);
    if (pool->failed_bytes)
        return nullptr;
    smx_mixture_copy_scales_and_noise(merged, mixture);
    for (size_t k = 0; k < graph->node_count; k++)
        if (merged->weights[indices[k]] == 0)
            smx_component_copy(merged, indices[k], mixture, k);
        else
            smx_component_merge(merged, indices[k], mixture, k, offset);
    return merged;
}

smx_status smx_are_shapes(const smx_dataset *dataset, const smx_component_graph *graph,
                          const size_t *groups, bool *shapes, smx_error *error)
{
    smx_pool pool = {};
    const smx_model *merged = merge_groups(&pool, graph, groups);
    *shapes =
        merged && have_many_subcomponents(graph, groups) && have_even_density(&pool, graph, groups);
    smx_status status = SMX_POOL_STATUS(&pool, error);
    if (status == SMX_OK && *shapes)
        status = smx_fits_better(dataset, graph, merged, shapes, error);
    smx_pool_free(&pool);
    return status;
}
