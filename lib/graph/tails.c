/* Distances between components are squared, and in the metric of the sum of their covariances. Two
 * equal Gaussians have a valley between them from 2 on. */
#include "graph/tails.h"

#include <string.h>

constexpr double VALLEY_DISTANCE = 2;
constexpr double CONCENTRIC_DISTANCE = VALLEY_DISTANCE / 4;

/* A tail has at most this many times its parent's variance. Wider is noise. */
constexpr double MAX_TAIL_VARIANCE = 100;

/* A tail with less than this fraction of its parent's weight is a few outliers, which may lie to
 * one side. */
constexpr double MAX_OUTLIER_FRACTION = 0.1;

/* The mean of two shapes of volume 1 has this volume if they cross with axes of 2.6 to 1. */
constexpr double CROSSING_VOLUME = 1.5;

typedef struct comparison {
    const smx_model *mixture;
    smx_storage storage;
    double *sum;
    double *factors; /* two padded covariances */
    double *offset;
} comparison;

static comparison create_comparison(smx_pool *pool, const smx_model *mixture)
{
    const smx_storage storage = smx_model_storage(mixture);
    return (comparison){mixture, storage, SMX_ALLOCATE(pool, double, storage.size),
                        SMX_ALLOCATE(pool, double, smx_multiply_sizes(2, storage.padded_size)),
                        SMX_ALLOCATE(pool, double, smx_padded(mixture->features))};
}

static const double *get_covariance(const comparison *state, size_t k)
{
    return state->mixture->covariances + k * state->storage.size;
}

static double get_mean_offset(const smx_model *mixture, size_t a, size_t b, size_t j)
{
    return mixture->means[a * mixture->features + j] - mixture->means[b * mixture->features + j];
}

static double compute_distance(const comparison *state, size_t a, size_t b)
{
    const smx_storage *storage = &state->storage;
    const size_t d = storage->features;
    double *whitener = state->factors + storage->padded_size;
    smx_scale(state->sum, get_covariance(state, a), 1, storage->size);
    smx_add_scaled(state->sum, get_covariance(state, b), 1, storage->size);
    memset(whitener, 0, storage->size * sizeof *whitener);
    for (size_t j = 0; j < d; j++)
        state->offset[j] = get_mean_offset(state->mixture, a, b, j);
    if (storage->ops->factor(smx_choose_kernels(), d, state->sum, state->factors, whitener) < d)
        return INFINITY;
    double distance = 0;
    for (size_t j = 0; j < d; j++)
        distance += pow(storage->ops->whiten(d, whitener, state->offset, j), 2);
    return distance;
}

/* The distance is at least what any one feature shows, which is far cheaper to find. */
static bool is_within(const comparison *state, size_t a, size_t b, double distance)
{
    for (size_t j = 0; j < state->storage.features; j++) {
        const size_t index = j * state->storage.step;
        if (pow(get_mean_offset(state->mixture, a, b, j), 2) >
            distance * (get_covariance(state, a)[index] + get_covariance(state, b)[index]))
            return false;
    }
    return compute_distance(state, a, b) < distance;
}

static double compute_volume(const comparison *state, const double *covariance)
{
    return state->storage.ops->volume(smx_choose_kernels(), state->storage.features, covariance,
                                      state->factors);
}

static bool have_one_shape(const comparison *state, const double *volumes, size_t a, size_t b)
{
    smx_scale(state->sum, get_covariance(state, a), 0.5 / volumes[a], state->storage.size);
    smx_add_scaled(state->sum, get_covariance(state, b), 0.5 / volumes[b], state->storage.size);
    return compute_volume(state, state->sum) < CROSSING_VOLUME;
}

size_t *smx_attach_tails(smx_pool *pool, const smx_model *mixture)
{
    const size_t count = mixture->components;
    const comparison state = create_comparison(pool, mixture);
    double *volumes = SMX_ALLOCATE(pool, double, count);
    size_t *parents = SMX_ALLOCATE(pool, size_t, count);
    if (pool->failed_bytes)
        return nullptr;
    for (size_t k = 0; k < count; k++) {
        volumes[k] = compute_volume(&state, get_covariance(&state, k));
        parents[k] = k;
    }
    for (size_t k = 0; k < count; k++) {
        double variance_limit = volumes[k] / MAX_TAIL_VARIANCE;
        for (size_t parent = 0; parent < count; parent++)
            if (volumes[parent] > variance_limit && volumes[parent] < volumes[k] &&

                is_within(&state, k, parent,
                          mixture->weights[k] < MAX_OUTLIER_FRACTION * mixture->weights[parent]
                              ? VALLEY_DISTANCE
                              : CONCENTRIC_DISTANCE) &&
                have_one_shape(&state, volumes, k, parent)) {
                variance_limit = volumes[parent];
                parents[k] = parent;
            }
    }
    return parents;
}
