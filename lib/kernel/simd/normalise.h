/* Log-sum-exp over the active components: γ = exp(score − max) / Σ exp(score − max). */
#include "kernel/simd/elementary.h"

constexpr size_t CACHE_LINE = 64;

/* Prefetches the next tile's rows a few cache lines at a time, to overlap with arithmetic. */
typedef struct prefetcher {
    const char *rows;
    size_t offset;
    size_t total_bytes;
    size_t step_bytes;
} prefetcher;

INLINE void prefetch_step(prefetcher *prefetch)
{
    for (const size_t end = smx_min(prefetch->offset + prefetch->step_bytes, prefetch->total_bytes);
         prefetch->offset < end; prefetch->offset += CACHE_LINE)
        __builtin_prefetch(prefetch->rows + prefetch->offset, 0, 2);
}

/* Leaves each row's maximum score in `log_densities` and its sum of exponentials in `scratch`. */
INLINE void exponentiate(const smx_tile *tile, size_t first, size_t width, prefetcher *prefetch)
{
    const size_t *active = tile->active, active_count = tile->active_count;
    real *scores = REALS(tile->scores) + first;
    vector maximum[2 * WIDTH], sum[2 * WIDTH];
    UNROLLED (v, width) {
        maximum[v] = AT(scores + active[0] * TILE_ROWS, v);
        sum[v] = splat(0);
    }
    for (size_t a = 1; a < active_count; a++) {
        const real *component_scores = scores + active[a] * TILE_ROWS;
        UNROLLED (v, width)
            maximum[v] = max_lanes(maximum[v], AT(component_scores, v));
    }
    for (size_t a = 0; a < active_count; a++) {
        real *component_scores = scores + active[a] * TILE_ROWS;
        vector terms[2 * WIDTH];
        UNROLLED (v, width)
            terms[v] = AT(component_scores, v) - maximum[v];
        prefetch_step(prefetch);
        exp_of_negatives(terms, width);
        UNROLLED (v, width) {
            AT(component_scores, v) = terms[v];
            sum[v] += terms[v];
        }
    }
    UNROLLED (v, width) {
        AT(REALS(tile->log_densities) + first, v) = maximum[v];
        AT(REALS(tile->scratch) + first, v) = sum[v];
    }
}

INLINE smx_tile_sums compute_row_logs(const smx_tile *tile)
{
    real *log_densities = REALS(tile->log_densities);
    const real *weights = REALS(tile->weights), *sums = REALS(tile->scratch);
    vector log_density = splat(0), log_confidence = splat(0);
    for (size_t v = 0, vector_count = tile->span / LANES; v < vector_count; v++) {
        const vector log_sum = log_of_positive(AT(sums, v));
        AT(log_densities, v) += log_sum;
        log_density += AT(weights, v) * AT(log_densities, v);
        log_confidence -= AT(weights, v) * log_sum;
    }
    return (smx_tile_sums){reduce_vector(log_density), reduce_vector(log_confidence)};
}

/* Each sum lies between 1 and the number of components, so a product of several cannot overflow,
 * and needs one log. */
INLINE smx_tile_sums compute_summed_logs(const smx_tile *tile)
{
    const size_t span = tile->span, batch_rows = (SINGLE ? 2 : 8) * PANEL;
    vector maxima = splat(0), logs = splat(0);
    for (size_t first = 0; first < span;) {
        vector product = splat(1);
        for (const size_t end = smx_min(first + batch_rows, span); first < end; first += PANEL) {
            const real *maximum = REALS(tile->log_densities) + first,
                       *sum = REALS(tile->scratch) + first;
            maxima += AT(maximum, 0) + AT(maximum, 1) + AT(maximum, 2);
            product *= AT(sum, 0) * AT(sum, 1) * AT(sum, 2);
        }
        logs += log_of_positive(product);
    }
    const double weight = REALS(tile->weights)[0];
    return (smx_tile_sums){weight * reduce_vector(maxima + logs), -weight * reduce_vector(logs)};
}

static smx_tile_sums normalise_scores(const smx_tile *tile)
{
    const size_t span = tile->span, vector_count = span / LANES;
    const size_t step_count = tile->active_count * (TILE_ROWS / (2 * PANEL));
    prefetcher prefetch = {tile->upcoming, 0, tile->upcoming_bytes,
                           tile->upcoming_bytes / step_count};
    size_t first = 0;
    for (; first + 2 * PANEL <= span; first += 2 * PANEL)
        exponentiate(tile, first, 2 * WIDTH, &prefetch);
    if (span == LANES)
        exponentiate(tile, 0, 1, &prefetch);
    else if (first < span)
        exponentiate(tile, first, WIDTH, &prefetch);

    const smx_tile_sums sums = tile->sums_only ? compute_summed_logs(tile) : compute_row_logs(tile);
    real *factors = REALS(tile->scratch);
    for (size_t v = 0; v < vector_count; v++)
        AT(factors, v) = AT(REALS(tile->weights), v) / AT(factors, v);
    for (size_t a = 0; a < tile->active_count; a++) {
        real *component_scores = REALS(tile->scores) + tile->active[a] * TILE_ROWS;
        _Pragma("GCC unroll 3") for (size_t v = 0; v < vector_count; v++) AT(component_scores, v) *=
            AT(factors, v);
    }
    return sums;
}
