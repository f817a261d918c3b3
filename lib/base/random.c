#include "base/random.h"

gsl_rng *smx_random_create(smx_pool *pool, uint64_t seed)
{
    gsl_rng *random = SMX_ALLOCATE(pool, gsl_rng, 1);
    void *state = smx_pool_allocate(pool, 1, gsl_rng_taus2->size);
    if (!random || !state)
        return nullptr;
    *random = (gsl_rng){.type = gsl_rng_taus2, .state = state};
    gsl_rng_set(random, smx_mix_seed(seed, 0) >> 32); /* taus2 uses 32 bits, so hash all 64 */
    return random;
}

size_t smx_random_sample_index(gsl_rng *random, const double *weights, size_t count, double total)
{
    double remaining_weight = gsl_rng_uniform(random) * total;
    size_t index = 0;
    for (size_t i = 0; i < count && remaining_weight >= 0; i++) {
        if (weights[i] > 0)
            index = i;
        remaining_weight -= weights[i];
    }
    return index;
}
