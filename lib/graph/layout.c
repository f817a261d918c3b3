/* Stochastic gradient descent with negative sampling, as in LargeVis (Tang and others 2016). Nodes
 * at distance d are linked with probability 1 / (1 + d²). */
#include "graph/layout.h"

#include "base/random.h"

#include <math.h>

constexpr size_t EPOCHS = 100;
constexpr size_t NEGATIVE_SAMPLES = 3; /* for each sampled edge */

/* Bounds the repulsion of nodes that almost coincide. */
constexpr double MIN_SQUARED_DISTANCE = 0.05;

static void move_node(double *positions, size_t node, size_t other, bool attracts, double rate)
{
    double *position = positions + 2 * node;
    const double dx = position[0] - positions[2 * other],
                 dy = position[1] - positions[2 * other + 1];
    const double square = dx * dx + dy * dy;
    const double step = rate / (1 + square) * (attracts ? -1 : 1 / (MIN_SQUARED_DISTANCE + square));
    position[0] += step * dx;
    position[1] += step * dy;
}

void smx_lay_out_graph(const smx_adjacency *graph, double *positions)
{
    uint64_t draw_count = 0;
    for (size_t epoch = 0; epoch < EPOCHS; epoch++) {
        const double rate = 1 - (double)epoch / EPOCHS;
        for (size_t node = 0; node < graph->node_count; node++)
            for (size_t edge = graph->offsets[node]; edge < graph->offsets[node + 1]; edge++) {
                /* An edge is sampled with a probability of its weight, up to 1. */
                if ((double)smx_mix_seed(0, draw_count++) * 0x1p-64 > graph->weights[edge])
                    continue;
                move_node(positions, node, graph->targets[edge], true, rate);
                move_node(positions, graph->targets[edge], node, true, rate);
                for (size_t i = 0; i < NEGATIVE_SAMPLES; i++)
                    move_node(positions, node, smx_mix_seed(0, draw_count++) % graph->node_count,
                              false, rate);
            }
    }
}
