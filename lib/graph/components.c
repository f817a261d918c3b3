#include "graph/components.h"

#include "graph/metric.h"

/* What a shared row counts for beside a linked one. Links see gaps that are sharper than a
 * Gaussian's tail; shared rows vary less by chance. */
constexpr double SHARED_WEIGHT = 0.3;

/* What a link that is not mutual counts for: enough to say where an island belongs, and too little
 * to tie a sparse group to a dense one. */
constexpr double ONE_SIDED_WEIGHT = 0.03;

/* Pairs of responsibilities that are both below this add nothing worth the time. */
constexpr double MIN_SHARED_RESPONSIBILITY = 1e-3;

/* Responsibilities below this may have underflowed, so distances between means take over. */
constexpr double MIN_RESPONSIBILITY = 1e-200;

smx_status smx_begin_unmasked_estep(smx_pool *pool, const smx_rows *rows, const smx_model *model,
                                    smx_estep *estep, smx_error *error)
{
    smx_density *density = SMX_ALLOCATE(pool, smx_density, 1);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    smx_density_create(pool, model, rows->has_missing, density);
    smx_estep_create(pool, density, &(smx_mask){}, rows->local.count, false, estep);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    if (!smx_density_set(density, model, nullptr, 1))
        return SMX_FAIL(error, SMX_DEGENERATE, "a covariance is singular");
    smx_batch unlabelled = rows->local;
    unlabelled.labels = nullptr;
    unlabelled.weights = nullptr;
    smx_estep_begin(estep, &unlabelled, SMX_ALL_ROWS, 1);
    return SMX_OK;
}

static size_t find_best_term(const smx_estep *estep, size_t row)
{
    const double *scores = estep->tile.scores + row;
    size_t best = 0;
    for (size_t k = 1; k < estep->density->term_count; k++)
        best = scores[k * SMX_TILE_ROWS] > scores[best * SMX_TILE_ROWS] ? k : best;
    return best;
}

/* Gives each row to a component, whose mean stands in for its missing cells in `filled`. */
static void assign_rows(smx_component_graph *graph, double row_weight, smx_estep *estep,
                        double *filled)
{
    const smx_batch *block = &graph->rows->local;
    const size_t d = graph->rows->feature_count;
    while (smx_estep_next(estep))
        for (size_t i = 0; i < estep->tile.count; i++) {
            const size_t row = estep->row_indices[i], term = find_best_term(estep, i);
            const size_t assignment = graph->assignments[row] = term < graph->node_count ? term : 0;
            const bool is_counted = assignment == term;
            graph->weights[row] = is_counted ? smx_get_weight(block, row) / row_weight : 0;
            for (size_t j = 0; j < d; j++) {
                const double cell = block->x[row * block->stride + j];
                filled[row * d + j] =
                    isnan(cell) ? graph->mixture->means[assignment * d + j] : cell;
            }
        }
}

static void raise_saddle(const smx_component_graph *graph, size_t a, size_t b, double log_density)
{
    smx_component_edge *edge = smx_get_component_edge(graph, a, b);
    edge->saddle = smx_get_component_edge(graph, b, a)->saddle = fmax(edge->saddle, log_density);
}

/* A row of one component meets another at twice the density that the other gives it. */
static void add_shared_row(const smx_component_graph *graph, const smx_estep *estep, size_t i)
{
    const size_t row = estep->row_indices[i];
    const double *scores = estep->tile.scores + i, weight = graph->weights[row];
    const double log_density = graph->log_densities[row] = estep->tile.log_densities[i];
    for (size_t a = 0; weight > 0 && a < graph->node_count; a++) {
        const double responsibility = scores[a * SMX_TILE_ROWS];
        if (responsibility < MIN_RESPONSIBILITY)
            continue;
        graph->row_counts[a] += weight * responsibility;
        graph->mean_log_densities[a] += weight * responsibility * log_density;
        raise_saddle(graph, graph->assignments[row], a, log_density + log(2 * responsibility));
        for (size_t b = 0; responsibility > MIN_SHARED_RESPONSIBILITY && b < graph->node_count;
             b++) {
            const double other = scores[b * SMX_TILE_ROWS];
            const double shared = SHARED_WEIGHT * weight * responsibility * other;
            smx_get_component_edge(graph, a, b)->weight += shared;
            smx_get_component_edge(graph, b, a)->weight +=
                other > MIN_SHARED_RESPONSIBILITY ? 0 : shared;
        }
    }
}

static smx_status link_rows(smx_pool *pool, smx_component_graph *graph, const smx_metric *metric,
                            const double *filled, size_t threads, smx_error *error)
{
    const size_t d = graph->rows->feature_count, n = graph->rows->local.count;
    double *points = SMX_ALLOCATE(pool, double, smx_multiply_sizes(n, d));
    uint32_t *rows = SMX_ALLOCATE(pool, uint32_t, n);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    size_t count = 0;
    for (uint32_t row = 0; row < n; row++)
        if (graph->weights[row] > 0) {
            smx_metric_whiten(metric, filled + row * d, graph->mixture->means, points + count * d);
            rows[count++] = row;
        }
    graph->link_count = smx_link_neighbours(pool, points, count, d, threads, graph->links);
    for (size_t l = 0; l < graph->link_count; l++)
        for (size_t end = 0; end < 2; end++)
            graph->links[l].ends[end] = rows[graph->links[l].ends[end]];
    return SMX_POOL_STATUS(pool, error);
}

static double get_link_weight(const smx_component_graph *graph, const smx_link *link)
{
    return (link->mutual ? 1 : ONE_SIDED_WEIGHT) *
           (graph->weights[link->ends[0]] + graph->weights[link->ends[1]]) / (2 * SMX_NEIGHBOURS);
}

/* Leaves NaN in `transverse_ratio` wherever there is a link, for finish_edges to replace. */
static void add_links(const smx_component_graph *graph)
{
    for (size_t l = 0; l < graph->link_count; l++) {
        const uint32_t *ends = graph->links[l].ends;
        const size_t a = graph->assignments[ends[0]], b = graph->assignments[ends[1]];
        smx_get_component_edge(graph, a, b)->weight += get_link_weight(graph, &graph->links[l]);
        smx_get_component_edge(graph, b, a)->weight += get_link_weight(graph, &graph->links[l]);
        smx_get_component_edge(graph, a, b)->transverse_ratio =
            smx_get_component_edge(graph, b, a)->transverse_ratio = NAN;
        if (graph->links[l].mutual)
            raise_saddle(graph, a, b,
                         fmin(graph->log_densities[ends[0]], graph->log_densities[ends[1]]));
    }
}

/* Measures the linked pairs, and lets every pair touch a little, the nearer the more. */
static void finish_edges(const smx_component_graph *graph, const smx_metric *metric)
{
    const smx_model *mixture = graph->mixture;
    const size_t d = mixture->features;
    double *offset = metric->offset, min_log_density = INFINITY;
    for (size_t row = 0; row < graph->rows->local.count; row++)
        min_log_density = fmin(min_log_density, graph->log_densities[row]);
    for (size_t a = 0; a < graph->node_count; a++) {
        graph->mean_log_densities[a] /= fmax(graph->row_counts[a], MIN_RESPONSIBILITY);
        for (size_t b = 0; b < a; b++) {
            smx_component_edge *edge = smx_get_component_edge(graph, a, b);
            smx_metric_whiten(metric, mixture->means + a * d, mixture->means + b * d, offset);
            const double distance = smx_dot(offset, offset, d);
            edge->weight += MIN_RESPONSIBILITY / (1 + distance);
            edge->saddle =
                fmax(edge->saddle, min_log_density + log(MIN_RESPONSIBILITY / (1 + distance)));
            edge->transverse_ratio = isnan(edge->transverse_ratio)
                                         ? smx_compute_transverse_ratio(metric, a, b, offset)
                                         : 1;
            *smx_get_component_edge(graph, b, a) = *edge;
        }
    }
}

static smx_status measure_edges(smx_pool *pool, const smx_dataset *dataset,
                                smx_component_graph *graph, smx_error *error)
{
    const size_t d = graph->rows->feature_count, n = graph->rows->local.count;
    double *filled = SMX_ALLOCATE(pool, double, smx_multiply_sizes(n, d));
    smx_estep estep;
    SMX_TRY(smx_begin_unmasked_estep(pool, graph->rows, graph->mixture, &estep, error));
    assign_rows(graph, dataset->row_weight, &estep, filled);

    const smx_rows complete = {.local = {.count = n, .x = filled, .stride = d}, .feature_count = d};
    SMX_TRY(smx_begin_unmasked_estep(pool, &complete, graph->mixture, &estep, error));
    while (smx_estep_next(&estep))
        for (size_t i = 0; i < estep.tile.count; i++)
            add_shared_row(graph, &estep, i);

    smx_metric metric;
    SMX_TRY(smx_metric_create(pool, graph->mixture, &metric, error));
    SMX_TRY(link_rows(pool, graph, &metric, filled, dataset->thread_count, error));
    add_links(graph);
    finish_edges(graph, &metric);
    return SMX_OK;
}

smx_status smx_build_component_graph(smx_pool *pool, const smx_dataset *dataset,
                                     const smx_rows *rows, const smx_model *mixture,
                                     smx_component_graph *graph, smx_error *error)
{
    const size_t node_count = mixture->components, n = rows->local.count;
    *graph = (smx_component_graph){
        .mixture = mixture,
        .node_count = node_count,

        .row_counts = SMX_ALLOCATE(pool, double, node_count),
        .mean_log_densities = SMX_ALLOCATE(pool, double, node_count),
        .edges = SMX_ALLOCATE(pool, smx_component_edge, smx_multiply_sizes(node_count, node_count)),
        .rows = rows,
        .weights = SMX_ALLOCATE(pool, double, n),
        .assignments = SMX_ALLOCATE(pool, size_t, n),
        .log_densities = SMX_ALLOCATE(pool, double, n),
        .links = SMX_ALLOCATE(pool, smx_link, smx_multiply_sizes(n, SMX_NEIGHBOURS))};
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t a = 0; a < node_count; a++) {
        for (size_t b = 0; b < node_count; b++)
            smx_get_component_edge(graph, a, b)->saddle = -INFINITY;
    }
    smx_pool scratch = {};
    const smx_status status = measure_edges(&scratch, dataset, graph, error);
    smx_pool_free(&scratch);
    return status;
}

static smx_status measure_cut(smx_pool *pool, const smx_component_graph *graph,
                              const smx_model *model, double *cut, smx_error *error)
{
    const size_t classes = model->classes - (model->noise_weight > 0);
    size_t *best_classes = SMX_ALLOCATE(pool, size_t, graph->rows->local.count);
    double *volumes = SMX_ALLOCATE(pool, double, classes),
           *cut_weights = SMX_ALLOCATE(pool, double, classes);
    smx_estep estep;
    SMX_TRY(smx_begin_unmasked_estep(pool, graph->rows, model, &estep, error));
    while (smx_estep_next(&estep))
        for (size_t i = 0; i < estep.tile.count; i++) {
            const size_t row = estep.row_indices[i];
            double max_responsibility = 0;
            for (size_t c = 0; c < classes; c++) {
                const double responsibility = smx_estep_class_score(&estep, i, c);
                volumes[c] += SHARED_WEIGHT * graph->weights[row] * responsibility;
                cut_weights[c] +=
                    SHARED_WEIGHT * graph->weights[row] * responsibility * (1 - responsibility);
                best_classes[row] = responsibility > max_responsibility ? c : best_classes[row];
                max_responsibility = fmax(max_responsibility, responsibility);
            }
        }
    for (size_t l = 0; l < graph->link_count; l++) {
        const uint32_t *ends = graph->links[l].ends;
        const double weight = get_link_weight(graph, &graph->links[l]);
        for (size_t end = 0; end < 2; end++) {
            volumes[best_classes[ends[end]]] += weight;
            cut_weights[best_classes[ends[end]]] +=
                best_classes[ends[0]] != best_classes[ends[1]] ? weight : 0;
        }
    }
    *cut = 0;
    for (size_t c = 0; c < classes; c++)
        *cut += (cut_weights[c] + SMX_CUT_PSEUDO_ROWS) / (volumes[c] + SMX_CUT_PSEUDO_ROWS) /
                (double)classes;
    return SMX_OK;
}

smx_status smx_compute_normalised_cut(const smx_component_graph *graph, const smx_model *model,
                                      double *cut, smx_error *error)
{
    smx_pool pool = {};
    const smx_status status = measure_cut(&pool, graph, model, cut, error);
    smx_pool_free(&pool);
    return status;
}
