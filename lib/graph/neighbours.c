#include "graph/neighbours.h"

#include "base/threads.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* The points that are measured together, and that one task finds neighbours for. */
constexpr size_t BLOCK_SIZE = 32;

typedef struct nearest {
    double distances[SMX_NEIGHBOURS]; /* squared, and rising */
    uint32_t indices[SMX_NEIGHBOURS];
} nearest;

/* The points are sorted along their widest coordinate, so that a scan can stop early. */
typedef struct scan {
    size_t count;
    size_t d;
    size_t sort_axis;
    double *blocks; /* [block][coordinate][point], with infinities to fill the last */
    nearest *result;
} scan;

static double *get_coordinate(const scan *state, size_t index, size_t j)
{
    return state->blocks + (index / BLOCK_SIZE * state->d + j) * BLOCK_SIZE + index % BLOCK_SIZE;
}

static void insert_neighbour(nearest *result, double distance, size_t index)
{
    size_t rank = SMX_NEIGHBOURS - 1;
    for (; rank > 0 && distance < result->distances[rank - 1]; rank--) {
        result->distances[rank] = result->distances[rank - 1];
        result->indices[rank] = result->indices[rank - 1];
    }
    result->distances[rank] = distance;
    result->indices[rank] = (uint32_t)index;
}

/* False if the block, and so any beyond it, is too far along the widest coordinate to matter. */
static bool scan_block(const scan *state, size_t index, size_t block)
{
    nearest *result = &state->result[index];
    const double *max_distance = &result->distances[SMX_NEIGHBOURS - 1];
    const size_t first = block * BLOCK_SIZE;
    const size_t closest = smx_min(smx_max(index, first), first + BLOCK_SIZE - 1);
    const double gap = *get_coordinate(state, closest, state->sort_axis) -
                       *get_coordinate(state, index, state->sort_axis);
    if (gap * gap > *max_distance)
        return false;
    double distances[BLOCK_SIZE] = {};
    for (size_t j = 0; j < state->d; j++) {
        const double value = *get_coordinate(state, index, j),
                     *others = get_coordinate(state, first, j);
#pragma GCC unroll 32
        for (size_t i = 0; i < BLOCK_SIZE; i++)
            distances[i] += (others[i] - value) * (others[i] - value);
    }
    for (size_t i = 0; i < BLOCK_SIZE; i++)
        if (distances[i] < *max_distance && first + i != index)
            insert_neighbour(result, distances[i], first + i);
    return true;
}

static void find_nearest(void *context, size_t block, size_t)
{
    const scan *state = context;
    const size_t end = smx_min((block + 1) * BLOCK_SIZE, state->count);
    for (size_t index = block * BLOCK_SIZE; index < end; index++) {
        for (size_t rank = 0; rank < SMX_NEIGHBOURS; rank++) {
            state->result[index].distances[rank] = INFINITY;
            state->result[index].indices[rank] = (uint32_t)index;
        }
        bool up = true, down = true;
        for (size_t step = 0; up || down; step++) {
            up = up && (block + step) * BLOCK_SIZE < state->count &&
                 scan_block(state, index, block + step);
            down = down && step < block && scan_block(state, index, block - step - 1);
        }
    }
}

static bool has_neighbour(const nearest *result, size_t index)
{
    bool listed = false;
    for (size_t rank = 0; rank < SMX_NEIGHBOURS; rank++)
        listed |= result->indices[rank] == index;
    return listed;
}

size_t smx_link_neighbours(smx_pool *pool, const double *points, size_t count, size_t d,
                           size_t threads, smx_link *links)
{
    const size_t padded = smx_round_up(count, BLOCK_SIZE);
    scan state = {.count = count,
                  .d = d,
                  .blocks = SMX_ALLOCATE(pool, double, smx_multiply_sizes(padded, d)),
                  .result = SMX_ALLOCATE(pool, nearest, count)};
    size_t *order = SMX_ALLOCATE(pool, size_t, count);
    double *variances = SMX_ALLOCATE(pool, double, d);
    if (pool->failed_bytes || count < 2)
        return 0;
    for (size_t j = 0; j < d; j++)
        variances[j] = gsl_stats_variance(points + j, d, count);
    state.sort_axis = gsl_stats_max_index(variances, 1, d);
    gsl_sort_index(order, points + state.sort_axis, d, count);
    for (size_t index = 0; index < padded; index++)
        for (size_t j = 0; j < d; j++)
            *get_coordinate(&state, index, j) =
                index < count ? points[order[index] * d + j] : INFINITY;
    smx_parallel_for(padded / BLOCK_SIZE, threads, find_nearest, nullptr, &state);

    size_t linked = 0;
    for (size_t index = 0; index < count; index++)
        for (size_t rank = 0; rank < SMX_NEIGHBOURS; rank++) {
            const size_t other = state.result[index].indices[rank];
            const bool mutual = has_neighbour(&state.result[other], index);
            if (other > index || !mutual)
                links[linked++] =
                    (smx_link){{(uint32_t)order[index], (uint32_t)order[other]}, mutual};
        }
    return linked;
}
