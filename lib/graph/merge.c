#include "graph/merge.h"

#include "graph/tails.h"
#include "model/family.h"

/* A row that is this far above a saddle, in log density, is as clear of it as a row can be. */
constexpr double MAX_HEIGHT = 4;

/* Chance and the ripple of a row of Gaussians raise false valleys, and the deepest is deeper the
 * more components a group has. So a group needs this prominence for each component of the average
 * group, up to a limit. */
constexpr double PROMINENCE_PER_COMPONENT = 0.4;
constexpr double MAX_REQUIRED_PROMINENCE = 2;

typedef struct boundary {
    double saddle;
    double row_count; /* that support it: those of the two components that meet there */
} boundary;

typedef struct merging {
    const smx_component_graph *graph;
    size_t *groups;       /* of each node; a point mass's is never its own */
    boundary *boundaries; /* between groups */
    size_t *neighbours;
    double *prominences;
} merging;

static void join_groups(size_t *groups, size_t node_count, size_t from, size_t into)
{
    for (size_t k = 0; k < node_count; k++)
        groups[k] = groups[k] == from ? into : groups[k];
}

/* r − 1 + exp(−r) is what a row at height r loses in log-likelihood if the density is levelled to
 * the saddle. Its mean is weighted by the root of the rows that support the saddle. A
 * component overstates the log density of its rows by half its parameters over their number. */
static void measure_prominence(const merging *state, size_t group)
{
    const smx_component_graph *graph = state->graph;
    const boundary *boundaries = state->boundaries + group * graph->node_count;
    size_t best = group;
    for (size_t k = 0; k < graph->node_count; k++)
        if (k != group && state->groups[k] == k &&
            (best == group || boundaries[k].saddle > boundaries[best].saddle))
            best = k;
    const double parameters =
        (double)smx_family_parameters(graph->mixture->family, graph->mixture->features, 1, false);
    double loss = 0, row_count = 0;
    for (size_t row = 0; row < graph->rows->local.count; row++)
        if (state->groups[graph->assignments[row]] == group) {
            const double log_density = graph->log_densities[row] -
                                       parameters / 2 / graph->row_counts[graph->assignments[row]];
            const double height = fmin(fmax(log_density - boundaries[best].saddle, 0), MAX_HEIGHT);
            loss += graph->weights[row] * (height + expm1(-height));
            row_count += graph->weights[row];
        }
    state->neighbours[group] = best;
    state->prominences[group] =
        row_count > 0 ? loss / row_count * sqrt(fmin(row_count, boundaries[best].row_count)) : 0;
}

/* Components that lie end to end leave a dip between them even where the rows do not, and the
 * thinner they are the deeper it is. Their rows count for that much less. */
static void find_boundaries(const merging *state)
{
    const smx_component_graph *graph = state->graph;
    for (size_t a = 0; a < graph->node_count; a++)
        for (size_t b = 0; b < graph->node_count; b++) {
            const smx_component_edge *edge = smx_get_component_edge(graph, a, b);
            state->boundaries[a * graph->node_count + b] =
                (boundary){edge->saddle, (graph->row_counts[a] + graph->row_counts[b]) *
                                             pow(edge->transverse_ratio, 2)};
        }
}

void smx_merge_by_valleys(smx_pool *pool, const smx_component_graph *graph,
                          smx_hierarchy *hierarchy)
{
    const size_t node_count = graph->node_count;
    merging state = {.graph = graph,
                     .groups = SMX_ALLOCATE(pool, size_t, node_count),
                     .boundaries =
                         SMX_ALLOCATE(pool, boundary, smx_multiply_sizes(node_count, node_count)),
                     .neighbours = SMX_ALLOCATE(pool, size_t, node_count),
                     .prominences = SMX_ALLOCATE(pool, double, node_count)};
    *hierarchy = (smx_hierarchy){graph, SMX_ALLOCATE(pool, smx_join, node_count)};
    if (pool->failed_bytes)
        return;
    find_boundaries(&state);
    for (size_t k = 0; k < node_count; k++)
        state.groups[k] = k;
    for (size_t k = 0; k < node_count; k++)
        measure_prominence(&state, k);
    for (size_t step = 0; step + 1 < node_count; step++) {
        size_t from = SIZE_MAX;
        for (size_t k = 0; k < node_count; k++)
            if (state.groups[k] == k &&
                (from == SIZE_MAX || state.prominences[k] < state.prominences[from]))
                from = k;
        const size_t into = state.groups[state.neighbours[from]];
        hierarchy->joins[step] = (smx_join){from, into, state.prominences[from]};
        join_groups(state.groups, node_count, from, into);
        for (size_t k = 0; k < node_count; k++)
            if (state.boundaries[from * node_count + k].saddle >
                state.boundaries[into * node_count + k].saddle)
                state.boundaries[into * node_count + k] = state.boundaries[k * node_count + into] =
                    state.boundaries[from * node_count + k];
        measure_prominence(&state, into);
    }
}

size_t smx_count_prominent_groups(const smx_hierarchy *hierarchy, double threshold_factor)
{
    size_t groups = hierarchy->graph->node_count;
    for (const smx_join *next = hierarchy->joins; groups > 1; next++, groups--) {
        const double components = (double)hierarchy->graph->node_count / (double)groups;
        if (next->prominence >
            threshold_factor * fmin(PROMINENCE_PER_COMPONENT * components, MAX_REQUIRED_PROMINENCE))
            break;
    }
    return groups;
}

smx_model *smx_group_components(smx_pool *pool, const smx_model *mixture, const size_t *parents)
{
    smx_model *grouped = smx_mixture_clone(pool, mixture, mixture->family);
    if (!grouped)
        return nullptr;
    size_t classes = 0;
    for (size_t k = 0; k < mixture->components; k++)
        if (parents[k] == k)
            grouped->component_class[k] = classes++;
    for (size_t k = 0; k < mixture->components; k++)
        grouped->component_class[k] = grouped->component_class[smx_find_root(parents, k)];
    grouped->classes = classes + (mixture->noise_weight > 0);
    return grouped;
}

smx_model *smx_cut_hierarchy(smx_pool *pool, const smx_hierarchy *hierarchy, size_t groups)
{
    const smx_component_graph *graph = hierarchy->graph;
    size_t *parents = SMX_ALLOCATE(pool, size_t, graph->node_count);
    if (!parents)
        return nullptr;
    for (size_t k = 0; k < graph->node_count; k++)
        parents[k] = k;
    for (size_t step = 0; step + groups < graph->node_count; step++)
        parents[hierarchy->joins[step].from] = hierarchy->joins[step].into;
    return smx_group_components(pool, graph->mixture, parents);
}
