#include "graph/adjacency.h"

#include "base/arrays.h"

#include <math.h>

/* Gives a recall of about 0.9, beyond which the labels no longer improve. */
constexpr size_t PROBE_COUNT = 5;

/* Keeps a weight positive where a point's neighbours are all duplicates of it. */
constexpr float MAX_EXPONENT = 20;

typedef struct neighbour_lists {
    size_t length; /* a list usually holds its own point too */
    smx_neighbour *entries;
    float *radii;
    float decay;
} neighbour_lists;

static bool is_listed(const neighbour_lists *lists, size_t node, size_t other)
{
    bool is_found = false;
    for (size_t i = 0; i < lists->length; i++)
        is_found |= smx_get_neighbour_index(lists->entries[node * lists->length + i]) == other;
    return is_found;
}

/* Dividing by both radii weakens the edges into hubs, which would short-circuit the classes. */
static float compute_weight(const neighbour_lists *lists, size_t node, smx_neighbour entry)
{
    const float distance = lists->decay * smx_get_neighbour_distance(entry);
    const float scale = lists->radii[node] * lists->radii[smx_get_neighbour_index(entry)];
    return expf(distance < MAX_EXPONENT * scale ? -distance / scale
                : distance > 0                  ? -MAX_EXPONENT
                                                : 0);
}

/* Edges are written from the end of each node's range, which leaves `offsets` at the starts. */
static void add_edge(const smx_adjacency *graph, size_t from, size_t to, float weight)
{
    const size_t edge = --graph->offsets[from];
    graph->targets[edge] = (uint32_t)to;
    graph->weights[edge] = weight;
    graph->degrees[from] += weight;
}

static smx_status link(smx_pool *pool, smx_pool *scratch, const smx_point_set *points,
                       smx_link_config links, size_t thread_count, smx_adjacency *graph,
                       smx_error *error)
{
    const size_t n = points->count, length = smx_min(links.neighbour_count + 1, n);
    const neighbour_lists lists = {length, SMX_ALLOCATE(scratch, smx_neighbour, n * length),
                                   SMX_ALLOCATE(scratch, float, n), links.decay};
    uint8_t *link_counts = SMX_ALLOCATE(scratch, uint8_t, n *length); /* 2 if mutual, 0 if void */
    *graph = (smx_adjacency){.node_count = n,
                             .offsets = SMX_ALLOCATE(pool, uint32_t, n + 1),
                             .degrees = SMX_ALLOCATE(pool, float, n)};
    SMX_TRY(SMX_POOL_STATUS(scratch, error));
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    const smx_nearest_config config = {length, PROBE_COUNT, thread_count};
    SMX_TRY(smx_find_nearest(points, points, &config, lists.entries, error));

    for (size_t i = 0; i < n * length; i++) {
        const size_t node = i / length, other = smx_get_neighbour_index(lists.entries[i]);
        if (other == node || other == SMX_NO_NEIGHBOUR)
            continue;
        lists.radii[node] = sqrtf(smx_get_neighbour_distance(lists.entries[i]));
        link_counts[i] = 1 + is_listed(&lists, other, node);
        graph->offsets[node]++;
        graph->offsets[other] += link_counts[i] == 1;
    }
    for (size_t node = 0; node < n; node++)
        graph->offsets[node + 1] += graph->offsets[node];
    graph->targets = SMX_ALLOCATE(pool, uint32_t, graph->offsets[n]);
    graph->weights = SMX_ALLOCATE(pool, float, graph->offsets[n]);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t i = 0; i < n * length; i++) {
        if (link_counts[i] == 0)
            continue;
        const size_t node = i / length, other = smx_get_neighbour_index(lists.entries[i]);
        const float weight = (float)link_counts[i] * compute_weight(&lists, node, lists.entries[i]);
        add_edge(graph, node, other, weight);
        if (link_counts[i] == 1)
            add_edge(graph, other, node, weight);
    }
    /* The search may find no neighbour for a point, and degrees are used as divisors. */
    for (size_t node = 0; node < n; node++)
        graph->degrees[node] = fmaxf(graph->degrees[node], expf(-MAX_EXPONENT));
    return SMX_OK;
}

smx_status smx_build_adjacency(smx_pool *pool, const smx_point_set *points, smx_link_config links,
                               size_t thread_count, smx_adjacency *graph, smx_error *error)
{
    smx_pool scratch = {};
    const smx_status status = link(pool, &scratch, points, links, thread_count, graph, error);
    smx_pool_free(&scratch);
    return status;
}

double smx_compute_cut(const smx_adjacency *graph, const uint32_t *parts)
{
    double cut = 0, total = 0;
    for (size_t node = 0; node < graph->node_count; node++) {
        for (size_t edge = graph->offsets[node]; edge < graph->offsets[node + 1]; edge++)
            if (parts[graph->targets[edge]] != parts[node])
                cut += graph->weights[edge];
        total += graph->degrees[node];
    }
    return cut / total;
}

double smx_compute_volumes(const smx_adjacency *graph, const uint32_t *parts, size_t part_count,
                           double *volumes)
{
    memset(volumes, 0, part_count * sizeof *volumes);
    for (size_t node = 0; node < graph->node_count; node++)
        volumes[parts[node]] += graph->degrees[node];
    smx_scale(volumes, volumes, 1 / smx_sum(volumes, part_count), part_count);
    return smx_dot(volumes, volumes, part_count);
}

double smx_compute_relative_cut(const smx_adjacency *graph, const uint32_t *parts,
                                size_t part_count, double *volumes)
{
    /* One edge is added to both, so that cuts of 0 compare as equal. */
    const double edge = 1 / (double)graph->offsets[graph->node_count];
    return (smx_compute_cut(graph, parts) + edge) /
           (1 - smx_compute_volumes(graph, parts, part_count, volumes) + edge);
}
