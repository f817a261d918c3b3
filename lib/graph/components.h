/* Which components of a mixture touch, as the rows show it. doc/maths.md has the formulas. */
#ifndef SMX_GRAPH_COMPONENTS_H
#define SMX_GRAPH_COMPONENTS_H

#include "graph/neighbours.h"
#include "pipeline/context.h"

/* Every class has this many rows' worth of weight added to its cut, so that a few outliers do not
 * make the cleanest class of all. */
constexpr double SMX_CUT_PSEUDO_ROWS = 1;

typedef struct smx_component_edge {
    double weight; /* the links between two components' rows, and the rows that they share */
    double saddle; /* the highest log density at which they meet */
    double transverse_ratio; /* 1, or less if they lie end to end: their relative spread across the
                                join */
} smx_component_edge;

/* The nodes are the components. */
typedef struct smx_component_graph {
    const smx_model *mixture;
    size_t node_count;
    double *row_counts;         /* in independent rows */
    double *mean_log_densities; /* the mean log density of each node's rows */
    smx_component_edge *edges;  /* nodes × nodes */

    const smx_rows *rows;
    double *weights;     /* in independent rows; 0 in the noise */
    size_t *assignments; /* each row's likeliest component */
    double *log_densities;
    smx_link *links;
    size_t link_count;
} smx_component_graph;

static inline smx_component_edge *smx_get_component_edge(const smx_component_graph *graph, size_t a,
                                                         size_t b)
{
    return &graph->edges[a * graph->node_count + b];
}

/* `rows` have no labels. They and the mixture must outlive the graph. */
smx_status smx_build_component_graph(smx_pool *pool, const smx_dataset *dataset,
                                     const smx_rows *rows, const smx_model *mixture,
                                     smx_component_graph *graph, smx_error *error);

/* The normalised cut of any model's classes: the mean fraction of a class's weight that leads out
 * of it. Low values mean that the boundaries run where there are few rows. */
smx_status smx_compute_normalised_cut(const smx_component_graph *graph, const smx_model *model,
                                      double *cut, smx_error *error);

/* Prepares an E-step that reads `rows` under `model`, whatever their labels say. */
smx_status smx_begin_unmasked_estep(smx_pool *pool, const smx_rows *rows, const smx_model *model,
                                    smx_estep *estep, smx_error *error);

#endif
