/* The kernels of the neighbour graph. Include once per instruction set, in single precision. */
#include "kernel/graph.h"
#include "kernel/simd/elementary.h"

#include <string.h>

constexpr size_t QUERY_BLOCK = 4;
constexpr size_t PREFETCH_EDGES = 48;
constexpr size_t POINT_VECTORS = SMX_POINT_BLOCK / LANES;

/* One bit for each lane in which a ≤ b. */
INLINE uint32_t compare_lanes(vector a, vector b)
{
#if VECTOR_BYTES == 64
    return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
#elif VECTOR_BYTES == 32
    return (uint32_t)_mm256_movemask_ps((vector)(a <= b));
#else
    const bits flags = (bits)(a <= b) & (bits){1, 2, 4, 8};
    return flags[0] | flags[1] | flags[2] | flags[3];
#endif
}

/* Inserts into a sorted list of `count` those of a block's points that precede its last entry. */
INLINE void insert_nearer_points(const vector distances[POINT_VECTORS], const uint32_t *indices,
                                 smx_neighbour *list, size_t count)
{
    const vector limit = splat(smx_get_neighbour_distance(list[count - 1]));
    uint32_t lanes = 0;
    UNROLLED (v, POINT_VECTORS)
        lanes |= compare_lanes(distances[v], limit) << (v * LANES);
    if (lanes == 0)
        return;
    float values[SMX_POINT_BLOCK];
    UNROLLED (v, POINT_VECTORS)
        memcpy(values + v * LANES, &distances[v], sizeof(vector));
    for (; lanes != 0; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        const smx_neighbour entry = smx_make_neighbour(values[lane], indices[lane]);
        /* A pass of compare-exchange steps has no branch to mispredict. */
        smx_neighbour previous = 0;
        for (size_t i = 0; i < count; i++) {
            const smx_neighbour current = list[i], lower = entry < current ? entry : current;
            list[i] = lower > previous ? lower : previous;
            previous = current;
        }
    }
}

/* Differences are squared directly, as |a|² + |b|² − 2a·b would cancel for close points. */
static void scan_points(const smx_point_scan *scan)
{
    const size_t d = scan->dimensions, count = scan->neighbour_count, last = scan->query_count - 1;
    for (size_t first = 0; first <= last; first += QUERY_BLOCK) {
        const float *queries[QUERY_BLOCK];
        UNROLLED (q, QUERY_BLOCK) {
            queries[q] = scan->queries + scan->query_indices[smx_min(first + q, last)] * d;
            const size_t next = scan->query_indices[smx_min(first + QUERY_BLOCK + q, last)];
            for (size_t j = 0; j < d; j += WIDEST_LANES)
                __builtin_prefetch(scan->queries + next * d + j);
            __builtin_prefetch(scan->neighbours + next * count + count - 1);
        }
        for (size_t block = 0; block < scan->block_count; block++) {
            const float *points = scan->blocks + block * d * SMX_POINT_BLOCK;
            vector sums[QUERY_BLOCK][POINT_VECTORS] = {};
            for (size_t j = 0; j < d; j++)
                UNROLLED (q, QUERY_BLOCK)
                    UNROLLED (v, POINT_VECTORS) {
                        const vector offset = AT(points, j * POINT_VECTORS + v) - queries[q][j];
                        sums[q][v] += offset * offset;
                    }
            UNROLLED (q, QUERY_BLOCK)
                if (first + q <= last)
                    insert_nearer_points(sums[q], scan->point_indices + block * SMX_POINT_BLOCK,
                                         scan->neighbours + scan->query_indices[first + q] * count,
                                         count);
        }
    }
}

static void propagate_scores(const smx_propagation *step, size_t first, size_t end)
{
    const size_t stride = step->stride, last_edge = step->offsets[end] - 1;
    for (size_t node = first; node < end; node++)
        for (size_t left = 0; left < stride; left += SMX_POINT_BLOCK) {
            const size_t index = node * stride + left;
            vector sums[POINT_VECTORS] = {};
            for (size_t edge = step->offsets[node]; edge < step->offsets[node + 1]; edge++) {
                __builtin_prefetch(
                    step->from + step->targets[smx_min(edge + PREFETCH_EDGES, last_edge)] * stride +
                    left);
                UNROLLED (v, POINT_VECTORS)
                    sums[v] += step->weights[edge] *
                               AT(step->from + step->targets[edge] * stride + left, v);
            }
            const float gain = step->gain / step->degrees[node];
            UNROLLED (v, POINT_VECTORS)
                AT(step->to + index, v) = gain * sums[v] - step->momentum * AT(step->to + index, v);
        }
}

static void exponentiate_scores(float *scores, size_t row_count, size_t stride, size_t class_count,
                                float sharpness)
{
    for (float *row = scores; row < scores + row_count * stride; row += stride) {
        float maximum = row[0];
        for (size_t c = 1; c < class_count; c++)
            maximum = row[c] > maximum ? row[c] : maximum;
        for (size_t left = 0; left < stride; left += SMX_POINT_BLOCK) {
            vector terms[POINT_VECTORS];
            UNROLLED (v, POINT_VECTORS)
                terms[v] = -max_lanes(sharpness * (maximum - AT(row + left, v)), splat(0));
            exp_of_negatives(terms, POINT_VECTORS);
            memcpy(row + left, terms, sizeof terms);
        }
    }
}

#define GRAPH_KERNELS                                                                              \
    {.scan = scan_points, .propagate = propagate_scores, .exponentiate = exponentiate_scores}
