#include "graph/spreading.h"

#include <float.h>
#include <gsl/gsl_statistics_double.h>

/* A label ties its component to its class as firmly as this many rows tie two components. The
 * result hardly changes between 3 and 300. */
constexpr double LABEL_WEIGHT = 30;

/* Counts the labels of each class that fall in each component. */
static void count_labels(const smx_rows *rows, double row_weight, smx_estep *estep, double *counts)
{
    const size_t classes = rows->mask.class_count,
                 node_count = estep->density->gaussians.components;
    while (smx_estep_next(estep))
        for (size_t i = 0; i < estep->tile.count; i++) {
            const size_t row = estep->row_indices[i];
            const int label = smx_get_label(&rows->local, row);
            if (label == SMX_UNLABELLED)
                continue;
            const bool soft = (size_t)label >= classes;
            const double *pattern =
                soft ? rows->mask.log_soft + ((size_t)label - classes) * classes : nullptr;
            double total = !soft;
            for (size_t c = 0; soft && c < classes; c++)
                total += exp(pattern[c]);
            const double weight = smx_get_weight(&rows->local, row) / row_weight / total;
            for (size_t c = soft ? 0 : (size_t)label; c < (soft ? classes : (size_t)label + 1); c++)
                for (size_t k = 0; k < node_count; k++)
                    counts[k * classes + c] += weight * (soft ? exp(pattern[c]) : 1) *
                                               estep->tile.scores[k * SMX_TILE_ROWS + i];
        }
}

/* The probability that a walk from each node ends in each class. A row of `walk` holds a node's
 * weights to the classes and then to the nodes, and its first part is replaced by those
 * probabilities. Nodes are taken out one by one (Grassmann, Taksar and Heyman 1985). That never
 * subtracts, so an island that barely touches the rest still goes to its nearest class. */
static void solve_walk(double *walk, size_t node_count, size_t classes)
{
    const size_t width = classes + node_count;
    for (size_t k = node_count; k-- > 0;) {
        double *row = walk + k * width;
        smx_scale(row, row, 1 / smx_sum(row, classes + k), classes + k);
        for (size_t other = 0; other < k; other++)
            smx_add_scaled(walk + other * width, row, walk[other * width + classes + k],
                           classes + k);
    }
    for (size_t k = 1; k < node_count; k++)
        for (size_t other = 0; other < k; other++)
            smx_add_scaled(walk + k * width, walk + other * width,
                           walk[k * width + classes + other], classes);
}

static void set_walk(const smx_component_graph *graph, const double *counts, size_t classes,
                     double *walk)
{
    const size_t width = classes + graph->node_count;
    for (size_t k = 0; k < graph->node_count; k++) {
        smx_add_scaled(walk + k * width, counts + k * classes, LABEL_WEIGHT, classes);
        for (size_t other = 0; other < graph->node_count; other++)
            walk[k * width + classes + other] = smx_get_component_edge(graph, k, other)->weight;
    }
}

/* Sets `fractions` to the probabilities where a copy is needed, and counts those: in a component's
 * likeliest class, in the class of any label that it holds, and wherever a class has its highest
 * probability. */
static size_t choose_copies(const double *walk, const double *counts, size_t node_count,
                            size_t classes, double *fractions)
{
    const size_t width = classes + node_count;
    size_t copies = 0;
    for (size_t c = 0; c < classes; c++) {
        const size_t best = gsl_stats_max_index(walk + c, width, node_count);
        for (size_t k = 0; k < node_count; k++)
            if (k == best || counts[k * classes + c] >= 0.5 ||
                gsl_stats_max_index(walk + k * width, 1, classes) == c) {
                fractions[k * classes + c] = fmax(walk[k * width + c], DBL_EPSILON);
                copies++;
            }
    }
    return copies;
}

static smx_status create_spread_model(smx_pool *pool, smx_pool *scratch,
                                      const smx_component_graph *graph, const smx_rows *rows,
                                      double row_weight, smx_model **model, size_t *best_classes,
                                      smx_error *error)
{
    const smx_model *mixture = graph->mixture;
    const size_t node_count = graph->node_count, classes = rows->mask.class_count;
    double *counts = SMX_ALLOCATE(scratch, double, smx_multiply_sizes(node_count, classes));
    double *fractions = SMX_ALLOCATE(scratch, double, smx_multiply_sizes(node_count, classes));
    double *walk =
        SMX_ALLOCATE(scratch, double, smx_multiply_sizes(node_count, classes + node_count));
    smx_estep estep;
    SMX_TRY(smx_begin_unmasked_estep(scratch, rows, mixture, &estep, error));
    count_labels(rows, row_weight, &estep, counts);
    set_walk(graph, counts, classes, walk);
    solve_walk(walk, node_count, classes);
    for (size_t k = 0; best_classes && k < node_count; k++)
        best_classes[k] = gsl_stats_max_index(walk + k * (classes + node_count), 1, classes);

    const size_t copies = choose_copies(walk, counts, node_count, classes, fractions);
    *model = smx_mixture_create_like(pool, mixture, classes, copies, mixture->family);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    smx_mixture_copy_scales_and_noise(*model, mixture);
    for (size_t c = 0, index = 0; c < classes; c++)
        for (size_t k = 0; k < node_count; k++) {
            const double *row = fractions + k * classes;
            if (row[c] == 0)
                continue;
            smx_component_copy(*model, index, mixture, k);
            (*model)->component_class[index] = c;
            (*model)->weights[index++] *= row[c] / smx_sum(row, classes);
        }
    return SMX_OK;
}

smx_status smx_spread_labels(smx_pool *pool, const smx_component_graph *graph, const smx_rows *rows,
                             size_t labelled, double row_weight, smx_model **model,
                             size_t *best_classes, smx_error *error)
{
    smx_rows first = *rows;
    first.local.count = labelled;
    smx_pool scratch = {};
    const smx_status status =
        create_spread_model(pool, &scratch, graph, &first, row_weight, model, best_classes, error);
    smx_pool_free(&scratch);
    return status;
}
