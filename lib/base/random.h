/* Seeded random streams on GSL, which do not depend on the order in which threads use them. */
#ifndef SMX_BASE_RANDOM_H
#define SMX_BASE_RANDOM_H

#include "base/memory.h"

#include <gsl/gsl_rng.h>

/* Derives the seed of an independent stream from `seed` and `stream_index` (the SplitMix64
 * finaliser). */
static inline uint64_t smx_mix_seed(uint64_t seed, uint64_t stream_index)
{
    uint64_t z = seed + 0x9e3779b97f4a7c15U * (stream_index + 1);
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
}

/* Creates a seeded generator in `pool`, because GSL's allocator may abort. Returns NULL if
 * allocation fails. */
gsl_rng *smx_random_create(smx_pool *pool, uint64_t seed);

/* Samples an index with probability weights[index] / total. */
size_t smx_random_sample_index(gsl_rng *random, const double *weights, size_t count, double total);

#endif
