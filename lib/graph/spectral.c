/* The leading eigenvectors of D^−½ W D^−½ give each node a point, and the points of a group lie
 * along one direction (Ng, Jordan and Weiss 2002). The directions start at the pivots of a QR
 * factorisation, which needs no random draws (Damle, Minden and Ying 2019). */
#include "graph/spectral.h"

#include "base/eigen.h"
#include "graph/merge.h"

constexpr size_t KMEANS_STEPS = 10;

typedef struct embedding {
    const smx_component_graph *graph;
    size_t count;
    double *roots;      /* of the nodes' volumes */
    double *points;     /* a row of `count` for each node */
    double *directions; /* likewise, for each group */
    size_t *pivots;     /* a node that stays in each group */
    size_t *groups;
} embedding;

static bool embed_nodes(smx_pool *pool, const embedding *state)
{
    const size_t node_count = state->graph->node_count, size = node_count * node_count;
    double *matrix = SMX_ALLOCATE(pool, double, 2 * size + 5 * node_count),
           *vectors = matrix + size;
    if (!matrix)
        return false;
    for (size_t i = 0; i < size; i++)
        matrix[i] = state->graph->edges[i].weight;
    for (size_t k = 0; k < node_count; k++)
        state->roots[k] = sqrt(smx_sum(matrix + k * node_count, node_count) + SMX_CUT_PSEUDO_ROWS);
    for (size_t i = 0; i < size; i++)
        matrix[i] /= state->roots[i / node_count] * state->roots[i % node_count];
    if (!smx_compute_eigenvectors(matrix, node_count, vectors + size, vectors,
                                  vectors + size + node_count))
        return false;
    for (size_t k = 0; k < node_count; k++)
        for (size_t c = 0; c < state->count; c++)
            state->points[k * state->count + c] = vectors[c * node_count + k];
    return true;
}

/* Each is the node whose point has most left, once those before are projected out. */
static bool find_pivots(const embedding *state, double *residuals)
{
    const size_t node_count = state->graph->node_count, count = state->count;
    for (size_t c = 0; c < count; c++) {
        double maximum = 0;
        for (size_t k = 0; k < node_count; k++) {
            const double square = smx_dot(residuals + k * count, residuals + k * count, count);
            state->pivots[c] = square > maximum ? k : state->pivots[c];
            maximum = fmax(maximum, square);
        }
        if (maximum < 1e-12)
            return false;
        double *unit = state->directions + c * count;
        smx_scale(unit, residuals + state->pivots[c] * count, 1 / sqrt(maximum), count);
        for (double *residual = residuals; residual < residuals + node_count * count;
             residual += count)
            smx_add_scaled(residual, unit, -smx_dot(residual, unit, count), count);
        smx_scale(unit, state->points + state->pivots[c] * count, 1, count);
    }
    return true;
}

static void run_kmeans_step(const embedding *state)
{
    const size_t node_count = state->graph->node_count, count = state->count;
    for (double *direction = state->directions; direction < state->directions + count * count;
         direction += count)
        smx_scale(direction, direction, 1 / sqrt(smx_dot(direction, direction, count)), count);
    for (size_t k = 0; k < node_count; k++) {
        double maximum = -INFINITY;
        for (size_t c = 0; c < count; c++) {
            const double projection =
                state->pivots[c] == k
                    ? INFINITY
                    : smx_dot(state->points + k * count, state->directions + c * count, count);
            state->groups[k] = projection > maximum ? c : state->groups[k];
            maximum = fmax(maximum, projection);
        }
    }
    smx_scale(state->directions, state->directions, 0, count * count);
    for (size_t k = 0; k < node_count; k++)
        smx_add_scaled(state->directions + state->groups[k] * count, state->points + k * count,
                       state->roots[k], count);
}

smx_model *smx_group_spectrally(smx_pool *pool, const smx_component_graph *graph, size_t count)
{
    const size_t node_count = graph->node_count;
    const embedding state = {
        .graph = graph,
        .count = count,
        .roots = SMX_ALLOCATE(pool, double, node_count),
        .points = SMX_ALLOCATE(pool, double, smx_multiply_sizes(node_count, count)),
        .directions = SMX_ALLOCATE(pool, double, smx_multiply_sizes(count, count)),
        .pivots = SMX_ALLOCATE(pool, size_t, count),
        .groups = SMX_ALLOCATE(pool, size_t, node_count)};
    if (pool->failed_bytes || count > node_count || !embed_nodes(pool, &state))
        return nullptr;
    double *residuals = smx_pool_copy(pool, state.points, node_count * count, sizeof *residuals);
    if (!residuals || !find_pivots(&state, residuals))
        return nullptr;
    for (size_t step = 0; step < KMEANS_STEPS; step++)
        run_kmeans_step(&state);
    size_t *parents = state.groups;
    for (size_t k = 0; k < node_count; k++)
        parents[k] = state.pivots[state.groups[k]];
    return smx_group_components(pool, graph->mixture, parents);
}
