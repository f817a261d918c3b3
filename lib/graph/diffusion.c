#include "graph/diffusion.h"

#include "base/threads.h"

#include <gsl/gsl_statistics_float.h>
#include <math.h>

/* The walk's mean length is the square of this many times the longest path to a label, in edges. */
constexpr size_t RANGE_PER_HOP = 2;
constexpr size_t MIN_RANGE = 12;
constexpr size_t MAX_RANGE = 200;

/* Each round diffuses class probabilities, then sharpens them (Merriman, Bence and Osher 1992). */
constexpr size_t ROUNDS = 6;
constexpr size_t QUICK_ROUNDS = 2;
constexpr size_t STEPS_PER_ROUND = 8;
constexpr float INITIAL_SHARPNESS = 5; /* per standard deviation of the Poisson scores */
constexpr float SHARPNESS = 20;

/* Classes may be drawn toward the labels' proportions, by this fraction of the log ratio. That is
 * rejected if it multiplies the cut by more than MAX_CUT_RATIO, as it does for unequal classes. */
constexpr float BALANCE = 0.8F;
constexpr double MAX_CUT_RATIO = 1.5;
constexpr size_t BALANCE_STEPS = 12;
constexpr size_t BALANCE_NODES = 4096; /* enough to estimate the class sizes */

constexpr size_t TASK_NODES = 2048;

typedef struct diffusion {
    const smx_labelled_graph *problem;
    size_t stride;
    float *scores; /* [node][stride] */
    float *previous;
    uint32_t *hops;  /* 1 + the edges to the nearest label, or 0 if there is no path */
    uint32_t *queue; /* starts with the labelled nodes */
    size_t labelled_count;
    float *proportions; /* of the labels */
    float *factors;     /* multiply each class's probability */
    float *sizes;
    smx_propagation step;
    float sharpness;
} diffusion;

static void run_tasks(diffusion *work, smx_task *task)
{
    smx_parallel_for((work->problem->graph->node_count + TASK_NODES - 1) / TASK_NODES,
                     work->problem->thread_count, task, nullptr, work);
}

static size_t get_task_end(const diffusion *work, size_t task)
{
    return smx_min((task + 1) * TASK_NODES, work->problem->graph->node_count);
}

static void propagate_task(void *context, size_t task, size_t)
{
    const diffusion *work = context;
    smx_choose_graph_kernels()->propagate(&work->step, task * TASK_NODES, get_task_end(work, task));
}

static void propagate(diffusion *work, float gain, float momentum)
{
    const smx_adjacency *graph = work->problem->graph;
    work->step = (smx_propagation){graph->offsets, graph->targets, graph->weights,
                                   graph->degrees, work->scores,   work->previous,
                                   work->stride,   gain,           momentum};
    run_tasks(work, propagate_task);
    work->previous = work->scores;
    work->scores = work->step.to;
}

/* Breadth-first search from the labelled nodes. Returns the largest entry of `hops`. */
static size_t measure_hops(diffusion *work)
{
    const smx_labelled_graph *problem = work->problem;
    const smx_adjacency *graph = problem->graph;
    size_t tail = 0;
    for (uint32_t node = 0; node < graph->node_count; node++)
        if (problem->labels[node] < problem->class_count) {
            work->hops[node] = 1;
            work->queue[tail++] = node;
        }
    work->labelled_count = tail;
    for (size_t head = 0; head < tail; head++) {
        const size_t node = work->queue[head];
        for (size_t edge = graph->offsets[node]; edge < graph->offsets[node + 1]; edge++)
            if (work->hops[graph->targets[edge]] == 0) {
                work->hops[graph->targets[edge]] = work->hops[node] + 1;
                work->queue[tail++] = graph->targets[edge];
            }
    }
    return tail > 0 ? work->hops[work->queue[tail - 1]] : 0;
}

/* Solves u = b + (1 − 1/range²) P u, where b holds the centred labels over their degrees. Momentum
 * brings the steps down from a multiple of range² to one of range. */
static smx_status solve_poisson(smx_pool *pool, const smx_labelled_graph *problem, diffusion *work,
                                smx_error *error)
{
    const size_t n = problem->graph->node_count, class_count = problem->class_count;
    const size_t stride = smx_round_up(class_count, SMX_POINT_BLOCK);
    *work = (diffusion){.problem = problem,
                        .stride = stride,
                        .scores = SMX_ALLOCATE(pool, float, smx_multiply_sizes(n, stride)),
                        .previous = SMX_ALLOCATE(pool, float, smx_multiply_sizes(n, stride)),
                        .hops = SMX_ALLOCATE(pool, uint32_t, n),
                        .queue = SMX_ALLOCATE(pool, uint32_t, n),
                        .proportions = SMX_ALLOCATE(pool, float, class_count),
                        .factors = SMX_ALLOCATE(pool, float, class_count),
                        .sizes = SMX_ALLOCATE(pool, float, class_count)};
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    const size_t range = smx_min(smx_max(RANGE_PER_HOP * measure_hops(work), MIN_RANGE), MAX_RANGE);
    for (size_t i = 0; i < work->labelled_count; i++)
        work->proportions[problem->labels[work->queue[i]]] += 1 / (float)work->labelled_count;
    const float survival = 1 - 1 / (float)(range * range);
    const float relaxation = 2 / (1 + sqrtf(1 - survival * survival));
    for (size_t step = 0; step < 5 * range / 2; step++) {
        propagate(work, relaxation * survival, relaxation - 1);
        for (size_t i = 0; i < work->labelled_count; i++) {
            const size_t node = work->queue[i];
            for (size_t c = 0; c < class_count; c++)
                work->scores[node * stride + c] +=
                    ((float)(problem->labels[node] == c) - work->proportions[c]) /
                    problem->graph->degrees[node];
        }
    }
    return SMX_OK;
}

static void get_classes(const diffusion *work, uint32_t *classes)
{
    const smx_labelled_graph *problem = work->problem;
    for (size_t node = 0; node < problem->graph->node_count; node++)
        classes[node] = work->hops[node] <= 1
                            ? problem->labels[node]
                            : (uint32_t)gsl_stats_float_max_index(
                                  work->scores + node * work->stride, 1, problem->class_count);
}

static void exponentiate_task(void *context, size_t task, size_t)
{
    const diffusion *work = context;
    smx_choose_graph_kernels()->exponentiate(work->scores + task * TASK_NODES * work->stride,
                                             get_task_end(work, task) - task * TASK_NODES,
                                             work->stride, work->problem->class_count,
                                             work->sharpness);
}

/* Writes a node's exponentiated scores, times `factors`, as probabilities. */
static void normalise_scores(const diffusion *work, size_t node, float *probabilities)
{
    const float *scores = work->scores + node * work->stride;
    float total = 0;
    for (size_t c = 0; c < work->problem->class_count; c++)
        total += scores[c] * work->factors[c];
    const float scale = 1 / total;
    for (size_t c = 0; c < work->problem->class_count; c++)
        probabilities[c] = scores[c] * work->factors[c] * scale;
}

static void normalise_task(void *context, size_t task, size_t)
{
    const diffusion *work = context;
    for (size_t node = task * TASK_NODES; node < get_task_end(work, task); node++)
        normalise_scores(work, node, work->scores + node * work->stride);
}

/* One damped Sinkhorn step, on evenly spaced nodes. It overwrites the start of `previous`. */
static void balance_factors(const diffusion *work)
{
    const size_t n = work->problem->graph->node_count, class_count = work->problem->class_count;
    const size_t count = smx_min(n, BALANCE_NODES);
    for (size_t c = 0; c < class_count; c++)
        work->sizes[c] = 1 / (float)count;
    for (size_t i = 0; i < count; i++) {
        normalise_scores(work, i * n / count, work->previous);
        for (size_t c = 0; c < class_count; c++)
            work->sizes[c] += work->previous[c] / (float)count;
    }
    for (size_t c = 0; c < class_count; c++)
        work->factors[c] = powf(work->factors[c] * work->proportions[c] / work->sizes[c], BALANCE);
}

static void sharpen_classes(diffusion *work, bool balances, size_t round_count, uint32_t *classes)
{
    const smx_labelled_graph *problem = work->problem;
    const size_t n = problem->graph->node_count, class_count = problem->class_count;
    double squares = 0;
    for (size_t i = 0; i < n * work->stride; i++)
        squares += work->scores[i] * work->scores[i];
    work->sharpness = INITIAL_SHARPNESS / (float)sqrt(squares / (double)(n * class_count));
    for (size_t round = 0;; round++) {
        run_tasks(work, exponentiate_task);
        for (size_t c = 0; c < class_count; c++)
            work->factors[c] = 1;
        for (size_t step = 0; balances && step < BALANCE_STEPS; step++)
            balance_factors(work);
        run_tasks(work, normalise_task);
        if (round == round_count)
            break;
        work->sharpness = SHARPNESS;
        for (size_t step = 0; step < STEPS_PER_ROUND; step++) {
            for (size_t i = 0; i < work->labelled_count; i++)
                for (size_t c = 0, node = work->queue[i]; c < class_count; c++)
                    work->scores[node * work->stride + c] = (float)(problem->labels[node] == c);
            propagate(work, 1, 0);
        }
    }
    get_classes(work, classes);
}

smx_status smx_diffuse_labels(const smx_labelled_graph *problem, uint32_t *classes,
                              smx_error *error)
{
    smx_pool pool = {};
    diffusion work;
    const smx_status status = solve_poisson(&pool, problem, &work, error);
    if (status == SMX_OK)
        sharpen_classes(&work, problem->is_balanced, QUICK_ROUNDS, classes);
    smx_pool_free(&pool);
    return status;
}

static smx_status partition(smx_pool *pool, smx_labelled_graph *problem, uint32_t *classes,
                            smx_error *error)
{
    const smx_adjacency *graph = problem->graph;
    diffusion work;
    SMX_TRY(solve_poisson(pool, problem, &work, error));
    float *poisson =
        smx_pool_copy(pool, work.scores, graph->node_count * work.stride, sizeof(float));
    uint32_t *balanced = SMX_ALLOCATE(pool, uint32_t, graph->node_count);
    const size_t part_count = problem->class_count + 1;
    double *volumes = SMX_ALLOCATE(pool, double, part_count);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    sharpen_classes(&work, false, ROUNDS, classes);
    work.scores = poisson;
    sharpen_classes(&work, true, ROUNDS, balanced);
    problem->is_balanced =
        smx_compute_relative_cut(graph, balanced, part_count, volumes) <
        MAX_CUT_RATIO * smx_compute_relative_cut(graph, classes, part_count, volumes);
    if (problem->is_balanced)
        memcpy(classes, balanced, graph->node_count * sizeof *classes);
    return SMX_OK;
}

smx_status smx_partition_by_labels(smx_labelled_graph *problem, uint32_t *classes, smx_error *error)
{
    smx_pool pool = {};
    const smx_status status = partition(&pool, problem, classes, error);
    smx_pool_free(&pool);
    return status;
}
