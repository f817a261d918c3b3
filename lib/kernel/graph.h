/* The single-precision kernels of the neighbour graph, under the rules of kernel.h. */
#ifndef SMX_KERNEL_GRAPH_H
#define SMX_KERNEL_GRAPH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Floats in the widest vector. */
constexpr size_t SMX_POINT_BLOCK = 16;

/* A squared distance in the high half and a point's index in the low half. Integer order is then
 * a total order by distance, so a list of the nearest does not depend on the order of the search.
 */
typedef uint64_t smx_neighbour;

static inline smx_neighbour smx_make_neighbour(float squared_distance, uint32_t index)
{
    uint32_t distance_bits;
    memcpy(&distance_bits, &squared_distance, sizeof distance_bits);
    return (uint64_t)distance_bits << 32 | index;
}

static inline float smx_get_neighbour_distance(smx_neighbour neighbour)
{
    const uint32_t distance_bits = (uint32_t)(neighbour >> 32);
    float squared_distance;
    memcpy(&squared_distance, &distance_bits, sizeof squared_distance);
    return squared_distance;
}

static inline uint32_t smx_get_neighbour_index(smx_neighbour neighbour)
{
    return (uint32_t)neighbour;
}

/* Compares some queries with some points. */
typedef struct smx_point_scan {
    size_t dimensions;
    const float *blocks; /* [block][dimension][SMX_POINT_BLOCK points], padded with NaN */
    const uint32_t *point_indices;
    size_t block_count;
    const float *queries;          /* [query][dimension] */
    const uint32_t *query_indices; /* the queries to compare; at least one */
    size_t query_count;
    smx_neighbour *neighbours; /* [query][neighbour_count], sorted; updated in place */
    size_t neighbour_count;
} smx_point_scan;

/* to = gain × P from − momentum × to, where P is a sparse matrix in compressed rows, each divided
 * by its entry of `degrees`. */
typedef struct smx_propagation {
    const uint32_t *offsets;
    const uint32_t *targets;
    const float *weights;
    const float *degrees;
    const float *from;
    float *to;
    size_t stride; /* of `from` and `to`: a multiple of SMX_POINT_BLOCK */
    float gain;
    float momentum;
} smx_propagation;

typedef struct smx_graph_kernels {
    void (*scan)(const smx_point_scan *scan);

    /* Computes the rows from `first` to `end`. */
    void (*propagate)(const smx_propagation *step, size_t first, size_t end);

    /* Replaces each row's first `class_count` scores s by exp(sharpness × (s − their maximum)). The
     * rest of the row gets values from 0 to 1. */
    void (*exponentiate)(float *scores, size_t row_count, size_t stride, size_t class_count,
                         float sharpness);
} smx_graph_kernels;

extern const smx_graph_kernels smx_baseline_graph_kernels;
extern const smx_graph_kernels smx_avx2_graph_kernels;
extern const smx_graph_kernels smx_avx512_graph_kernels;

const smx_graph_kernels *smx_choose_graph_kernels(void);

#endif
