/* One component's weighted sums and cross products, about its mean. */
#include "kernel/simd/scatter_features.h"
#include "kernel/simd/scatter_rows.h"

/* Past this many features, packed columns no longer fit in the L1 and L2 caches. */
constexpr size_t MAX_FEATURES_BY_ROWS = 5 * (size_t)VECTOR_BYTES / sizeof(double);

/* With features in lanes each row costs slightly more, as vectors on the diagonal are partly
 * unused. */
static void accumulate_scatter(const smx_tile *tile, const double *gammas, const double *means,
                               double *sums, double *squares)
{
    const real *gamma = REALS(gammas), *mean = REALS(means);
    real *sum = REALS(sums), *square = REALS(squares);
    const size_t d = tile->features;
    if (d <= SMX_FEW_FEATURES) {
        /* With very many components, most have no significant row in the tile. */
        if (tile->active_count < SMX_TILE_ROWS / 4 || count_significant_rows(tile, gamma) > 0)
            scatter_few_features(tile, gamma, mean, sum, square);
        return;
    }
    const size_t count = count_significant_rows(tile, gamma);
    if (d <= MAX_FEATURES_BY_ROWS && count * (d + (size_t)2 * LANES - 2) > tile->span * (d + 4))
        scatter_by_rows(tile, gamma, mean, sum, square);
    else if (count > 0)
        scatter_by_features(tile, gamma, count, mean, sum, square);
}
