/* The Louvain method (Blondel and others 2008) cuts the graph into small communities. The graph of
 * those is small enough for a thorough search, whose result is then refined node by node. */
#include "graph/communities.h"

#include "base/random.h"

#include <math.h>

/* Two communities of average size stay apart if less than this fraction of their edge weight joins
 * them. That makes the resolution proportional to their number, so none is too small to find. */
constexpr double MAX_COUPLING = 0.05;

/* Gives communities that are several times smaller than the final ones. */
constexpr double FINE_RESOLUTION = 6;

/* Of the searches on the contracted graph. More no longer raise the modularity. */
constexpr size_t RESTARTS = 16;
constexpr size_t PERTURBATIONS_PER_NODE = 8;

/* Arrays with an entry for each node of the largest graph, which every level reuses. */
typedef struct workspace {
    gsl_rng *random;
    double *volumes;
    double *links;    /* from the current node to each community; zero between nodes */
    uint32_t *linked; /* the communities whose entry in `links` is set */
    size_t linked_count;
    uint32_t *queue;
    bool *is_queued;
} workspace;

static void add_links(workspace *work, const smx_adjacency *graph, size_t node,
                      const uint32_t *communities)
{
    for (size_t edge = graph->offsets[node]; edge < graph->offsets[node + 1]; edge++) {
        const uint32_t community = communities[graph->targets[edge]];
        if (work->links[community] == 0)
            work->linked[work->linked_count++] = community;
        work->links[community] += graph->weights[edge];
    }
}

/* Moves nodes to adjacent communities until no move raises the modularity. If `keeps_count`, no
 * community loses its last node. */
static void move_nodes(workspace *work, const smx_adjacency *graph, double resolution,
                       bool keeps_count, uint32_t *communities)
{
    const size_t n = graph->node_count;
    double *volumes = memset(work->volumes, 0, n * sizeof *volumes), total = 0;
    for (uint32_t node = 0; node < n; node++) {
        volumes[communities[node]] += graph->degrees[node];
        total += graph->degrees[node];
        const size_t position = gsl_rng_uniform_int(work->random, node + 1);
        work->queue[node] = work->queue[position];
        work->queue[position] = node;
        work->is_queued[node] = true;
    }
    for (size_t head = 0, tail = n; head < tail; head++) {
        const uint32_t node = work->queue[head % n], current = communities[node];
        const double degree = graph->degrees[node], penalty = resolution * degree / total;
        const double margin = 1e-6 * degree; /* so that rounding error cannot cause a cycle */
        work->is_queued[node] = false;
        if (keeps_count && volumes[current] < degree + 1e-9 * total)
            continue;
        add_links(work, graph, node, communities);
        volumes[current] -= degree;
        double best_gain = work->links[current] - penalty * volumes[current] + margin;
        while (work->linked_count > 0) {
            const uint32_t community = work->linked[--work->linked_count];
            const double gain = work->links[community] - penalty * volumes[community];
            work->links[community] = 0;
            if (gain > best_gain) {
                best_gain = gain;
                communities[node] = community;
            }
        }
        volumes[communities[node]] += degree;
        if (communities[node] == current)
            continue;
        for (size_t edge = graph->offsets[node]; edge < graph->offsets[node + 1]; edge++) {
            const uint32_t other = graph->targets[edge];
            if (!work->is_queued[other] && communities[other] != communities[node]) {
                work->is_queued[other] = true;
                work->queue[tail++ % n] = other;
            }
        }
    }
}

/* Numbers the communities in order of their first node, and returns their count. */
static size_t renumber_communities(const workspace *work, size_t node_count, uint32_t *communities)
{
    uint32_t *numbers = memset(work->queue, 0, node_count * sizeof *numbers), count = 0;
    for (size_t node = 0; node < node_count; node++) {
        if (numbers[communities[node]] == 0)
            numbers[communities[node]] = ++count;
        communities[node] = numbers[communities[node]] - 1;
    }
    return count;
}

/* Builds the graph that has a node for each of the `count` communities. */
static smx_status contract_graph(smx_pool *pool, workspace *work, const smx_adjacency *graph,
                                 const uint32_t *communities, size_t count,
                                 smx_adjacency *contracted, smx_error *error)
{
    const size_t capacity = smx_min(graph->offsets[graph->node_count], count * count);
    uint32_t *starts = SMX_ALLOCATE(pool, uint32_t, count + 1), edge = 0;
    *contracted = (smx_adjacency){
        count, SMX_ALLOCATE(pool, uint32_t, count + 1), SMX_ALLOCATE(pool, uint32_t, capacity),
        SMX_ALLOCATE(pool, float, capacity), SMX_ALLOCATE(pool, float, count)};
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    smx_group_by_key(communities, graph->node_count, count, starts, work->queue);
    for (size_t community = 0; community < count; community++) {
        for (size_t i = starts[community]; i < starts[community + 1]; i++) {
            add_links(work, graph, work->queue[i], communities);
            contracted->degrees[community] += graph->degrees[work->queue[i]];
        }
        while (work->linked_count > 0) {
            const uint32_t other = work->linked[--work->linked_count];
            if (other != community) {
                contracted->targets[edge] = other;
                contracted->weights[edge++] = (float)work->links[other];
            }
            work->links[other] = 0;
        }
        contracted->offsets[community + 1] = edge;
    }
    return SMX_OK;
}

/* Replaces each node's community by that community's entry of `merged`, and refines the result. */
static size_t expand_communities(workspace *work, const smx_adjacency *graph,
                                 const uint32_t *merged, double resolution, bool keeps_count,
                                 uint32_t *communities)
{
    for (size_t node = 0; node < graph->node_count; node++)
        communities[node] = merged[communities[node]];
    move_nodes(work, graph, resolution, keeps_count, communities);
    return renumber_communities(work, graph->node_count, communities);
}

static smx_status run_louvain(workspace *work, const smx_adjacency *graph, double resolution,
                              size_t *count, uint32_t *communities, smx_error *error)
{
    for (uint32_t node = 0; node < graph->node_count; node++)
        communities[node] = node;
    move_nodes(work, graph, resolution, false, communities);
    *count = renumber_communities(work, graph->node_count, communities);
    if (*count == graph->node_count)
        return SMX_OK;
    smx_pool pool = {};
    smx_adjacency contracted;
    uint32_t *merged = SMX_ALLOCATE(&pool, uint32_t, *count);
    smx_status status = contract_graph(&pool, work, graph, communities, *count, &contracted, error);
    if (status == SMX_OK)
        status = run_louvain(work, &contracted, resolution, count, merged, error);
    if (status == SMX_OK)
        *count = expand_communities(work, graph, merged, resolution, false, communities);
    smx_pool_free(&pool);
    return status;
}

/* Copies `trial` to `best` if its modularity exceeds `*best_modularity`. */
static void keep_best(const workspace *work, const smx_adjacency *graph, double resolution,
                      const uint32_t *trial, uint32_t *best, double *best_modularity)
{
    const double chance = smx_compute_volumes(graph, trial, graph->node_count, work->volumes);
    const double modularity = 1 - smx_compute_cut(graph, trial) - resolution * chance;
    if (modularity > *best_modularity) {
        *best_modularity = modularity;
        memcpy(best, trial, graph->node_count * sizeof *best);
    }
}

/* Iterated local search from `best`: merges two communities, starts a new one at a random node, and
 * keeps the result if it is better after local moves. */
static void search_fixed_count(workspace *work, const smx_adjacency *graph, double resolution,
                               size_t count, uint32_t *trial, uint32_t *best)
{
    const size_t n = graph->node_count;
    double best_modularity = -INFINITY;
    for (size_t node = 0; node < n; node++)
        trial[node] = (uint32_t)(best[node] % count);
    for (size_t step = 0; step < PERTURBATIONS_PER_NODE * n; step++) {
        for (size_t used; (used = renumber_communities(work, n, trial)) < count;)
            trial[gsl_rng_uniform_int(work->random, n)] = (uint32_t)used;
        move_nodes(work, graph, resolution, true, trial);
        keep_best(work, graph, resolution, trial, best, &best_modularity);
        const size_t source = gsl_rng_uniform_int(work->random, n);
        const size_t first = graph->offsets[source],
                     edge_count = graph->offsets[source + 1] - first;
        size_t target = gsl_rng_uniform_int(work->random, n);
        if (edge_count > 0 && step % 2 == 0)
            target = graph->targets[first + target % edge_count];
        for (size_t node = 0; node < n; node++)
            trial[node] = best[node] == best[source] ? best[target] : best[node];
    }
}

/* Raises `*resolution` to the least value that MAX_COUPLING gives for its own communities. Their
 * effective number is the reciprocal of the sum of their squared volumes. */
static smx_status search_open_count(workspace *work, const smx_adjacency *graph, double *resolution,
                                    uint32_t *trial, uint32_t *best, smx_error *error)
{
    for (double next = 2 * MAX_COUPLING; next > 1.05 * *resolution;) {
        *resolution = next;
        double best_modularity = -INFINITY;
        for (size_t restart = 0, count; restart < RESTARTS; restart++) {
            SMX_TRY(run_louvain(work, graph, *resolution, &count, trial, error));
            keep_best(work, graph, *resolution, trial, best, &best_modularity);
        }
        next = MAX_COUPLING / smx_compute_volumes(graph, best, graph->node_count, work->volumes);
    }
    return SMX_OK;
}

static smx_status find(smx_pool *pool, const smx_adjacency *graph, uint64_t seed, size_t *count,
                       uint32_t *communities, smx_error *error)
{
    const size_t n = graph->node_count, requested_count = *count;
    workspace work = {.random = smx_random_create(pool, seed),
                      .volumes = SMX_ALLOCATE(pool, double, n),
                      .links = SMX_ALLOCATE(pool, double, n),
                      .linked = SMX_ALLOCATE(pool, uint32_t, n),
                      .queue = SMX_ALLOCATE(pool, uint32_t, n),
                      .is_queued = SMX_ALLOCATE(pool, bool, n)};
    uint32_t *trial = SMX_ALLOCATE(pool, uint32_t, n), *best = SMX_ALLOCATE(pool, uint32_t, n);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    const double fine_resolution = fmax(FINE_RESOLUTION, (double)requested_count / 4);
    SMX_TRY(run_louvain(&work, graph, fine_resolution, count, communities, error));
    if (*count <= requested_count)
        return SMX_OK;

    smx_adjacency contracted;
    SMX_TRY(contract_graph(pool, &work, graph, communities, *count, &contracted, error));
    double resolution = 0;
    SMX_TRY(search_open_count(&work, &contracted, &resolution, trial, best, error));
    size_t open_count = renumber_communities(&work, *count, best);
    if (requested_count > 0 && open_count != requested_count) {
        /* Local moves cannot untangle long, thin communities, so the search starts from whole ones.
         */
        for (size_t step = 1; step <= RESTARTS && open_count > requested_count; step++)
            SMX_TRY(run_louvain(&work, &contracted, resolution * pow(0.75, (double)step),
                                &open_count, best, error));
        /* With the count fixed, a higher resolution keeps a few outliers from using up a community.
         */
        resolution = fmax(2 * resolution, fmin(2 * MAX_COUPLING * (double)requested_count, 1));
        search_fixed_count(&work, &contracted, resolution, requested_count, trial, best);
    }
    *count = expand_communities(&work, graph, best, resolution, requested_count > 0, communities);
    return SMX_OK;
}

smx_status smx_find_communities(const smx_adjacency *graph, uint64_t seed, size_t *count,
                                uint32_t *communities, smx_error *error)
{
    smx_pool pool = {};
    const smx_status status = find(&pool, graph, seed, count, communities, error);
    smx_pool_free(&pool);
    return status;
}
