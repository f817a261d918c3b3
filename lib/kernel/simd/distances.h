/* Squared distances, for the seeding of k-means. */
#include "kernel/simd/vector.h"

static void compute_distances(const double *blocks, size_t count, const double *point, size_t d,
                              double *results)
{
    constexpr size_t block_vectors = SMX_MAX_LANES / LANES;
    for (size_t first = 0; first < count; first += SMX_MAX_LANES) {
        vector sums[block_vectors] = {};
        for (size_t j = 0; j < d; j++)
            UNROLLED (v, block_vectors) {
                const vector offset = AT(blocks + first * d, j * block_vectors + v) - point[j];
                sums[v] += offset * offset;
            }
        UNROLLED (v, block_vectors)
            AT(results + first, v) = sums[v];
    }
}
