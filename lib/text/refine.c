#include "text/refine.h"

#include <math.h>

/* Naive Bayes is overconfident, so its log probabilities are first multiplied by this. */
constexpr double INITIAL_POWER = 0.075;
constexpr double LEARNING_RATE = 0.375;
constexpr double MOMENTUM = 0.8;
/* A pseudo-count, in rows, that damps the updates of rare terms. */
constexpr double DAMPING = 12;

static void update_density(smx_term_refiner *refiner)
{
    const size_t term_count = refiner->model->multinomials.levels;
    for (size_t k = 0; k < refiner->model->components; k++) {
        double *probabilities = smx_get_level_probabilities(refiner->model, k);
        smx_scale(probabilities, probabilities, 1 / smx_sum(probabilities, term_count), term_count);
    }
    (void)smx_density_set(&refiner->density, refiner->model, nullptr, 1); /* it has no covariance */
}

smx_status smx_term_refiner_start(smx_pool *pool, const smx_engine *engine,
                                  smx_term_refiner *refiner, smx_error *error)
{
    const smx_model *initial = engine->model;
    const size_t count = initial->components * initial->multinomials.levels;
    *refiner = (smx_term_refiner){.model = smx_mixture_clone(pool, initial, initial->family),
                                  .engine = engine,
                                  .unmasked_rows = *engine->rows,
                                  .unmasked = smx_statistics_create(pool, initial),
                                  .velocities = SMX_ALLOCATE(pool, double, count)};
    refiner->unmasked_rows.mask = (smx_mask){}; /* a label now only marks its row as included */
    smx_density_create(pool, initial, false, &refiner->density);
    refiner->pass = smx_pass_create(pool, &refiner->unmasked_rows, &refiner->density,
                                    engine->config.thread_count, false);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    double *probabilities = refiner->model->multinomials.shares;
    for (size_t i = 0; i < count; i++)
        probabilities[i] = exp(INITIAL_POWER * log(probabilities[i]));
    update_density(refiner);
    return SMX_OK;
}

static void update_component(const smx_term_refiner *refiner, size_t k)
{
    const smx_statistics *masked = refiner->engine->moments, *unmasked = refiner->unmasked;
    const size_t term_count = masked->multinomials.levels;
    const double damping = DAMPING * refiner->engine->config.shrinkage.row_weight;
    const double masked_count = masked->counts[k], unmasked_count = unmasked->counts[k];
    double *probabilities = refiner->model->multinomials.shares, *velocities = refiner->velocities;
#pragma omp simd
    for (size_t i = k * term_count; i < (k + 1) * term_count; i++) {
        const double observed = masked_count * masked->multinomials.shares[i],
                     expected = unmasked_count * unmasked->multinomials.shares[i];
        velocities[i] = MOMENTUM * velocities[i] +
                        LEARNING_RATE * (observed - expected) / (observed + expected + damping);
        /* Padé's approximation of exp. A velocity is below LEARNING_RATE / (1 − MOMENTUM) < 2. */
        probabilities[i] *= (2 + velocities[i]) / (2 - velocities[i]);
    }
}

smx_status smx_term_refiner_run(smx_term_refiner *refiner, size_t step_count, smx_error *error)
{
    for (size_t step = 0; step < step_count; step++) {
        smx_pass_sums sums;
        SMX_TRY(smx_pass_run(refiner->pass, &(smx_pass_request){.filter = SMX_ALL_ROWS},
                             refiner->model, refiner->unmasked, &sums, error));
        for (size_t k = 0; k < refiner->model->components; k++)
            update_component(refiner, k);
        update_density(refiner);
    }
    return SMX_OK;
}
