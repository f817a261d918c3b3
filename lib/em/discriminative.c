#include "em/discriminative.h"

#include "em/mstep.h"

#include <math.h>
#include <string.h>

/* The current parameters get a pseudo-count of DAMPING times a component's count, which is doubled
 * until the updated covariance is positive definite. */
constexpr double DAMPING = 2;
constexpr size_t MAX_DOUBLINGS = 12;

struct smx_refiner {
    smx_model *model;
    double inverse_temperature;
    size_t threads;
    smx_rows unmasked;
    smx_density density;
    bool is_density_current; /* `density` matches `model` and is not tempered */
    smx_pass *passes[2];     /* masked, unmasked */
    smx_statistics *moments[2];
    smx_statistics *next;
    smx_model *previous;
    smx_prior no_prior;
    smx_mstep mstep;
    const double *past_counts;
    double *damping;
    double *scratch;
};

smx_refiner *smx_refiner_create(smx_pool *pool, const smx_rows *rows, smx_model *model,
                                double inverse_temperature, size_t threads, bool single)
{
    smx_refiner *refiner = SMX_ALLOCATE(pool, smx_refiner, 1);
    if (!refiner)
        return nullptr;
    *refiner = (smx_refiner){
        .model = model,
        .inverse_temperature = inverse_temperature,
        .threads = threads,
        .unmasked = *rows,
        .moments = {smx_statistics_create(pool, model), smx_statistics_create(pool, model)},
        .next = smx_statistics_create(pool, model),
        .previous = smx_mixture_clone(pool, model, model->family),
        .damping = SMX_ALLOCATE(pool, double, model->components),
        .scratch = SMX_ALLOCATE(pool, double, 2 * smx_model_storage(model).padded_size)};
    refiner->unmasked.mask = (smx_mask){}; /* a label now only marks its row as included */
    smx_density_create(pool, model, rows->has_missing, &refiner->density);
    refiner->passes[0] = smx_pass_create(pool, rows, &refiner->density, threads, single);
    refiner->passes[1] =
        smx_pass_create(pool, &refiner->unmasked, &refiner->density, threads, single);
    refiner->mstep = (smx_mstep){
        .kernels = refiner->density.kernels, .prior = &refiner->no_prior, .max_sweeps = 1};
    smx_mstep_create(pool, model, &refiner->mstep);
    return pool->failed_bytes ? nullptr : refiner;
}

void smx_refiner_set_past(smx_refiner *refiner, const double *counts)
{
    refiner->past_counts = counts;
}

/* Multiplies every log density by `inverse_temperature`. */
static void temper_density(const smx_density *density, double inverse_temperature)
{
    const smx_gaussians *gaussians = &density->gaussians;
    const size_t count = gaussians->components;
    smx_scale(gaussians->constants, gaussians->constants, inverse_temperature, count);
    smx_scale(gaussians->shifts, gaussians->shifts, sqrt(inverse_temperature),
              count * smx_padded(gaussians->features));
    smx_scale(gaussians->factors, gaussians->factors, sqrt(inverse_temperature),
              count * density->storage.padded_size);
}

/* Sets `next` to damping + masked − unmasked statistics, and doubles the damping of each component
 * whose covariance is not positive definite. Returns whether all are positive definite. */
static bool combine_statistics(const smx_refiner *refiner)
{
    const smx_model *model = refiner->model;
    const smx_storage *storage = &refiner->next->storage;
    const size_t count = model->components, d = model->features;
    smx_statistics *next = refiner->next;
    memcpy(next->counts, refiner->damping, count * sizeof(double));
    memcpy(next->means, model->means, count * d * sizeof(double));
    memcpy(next->covariances, model->covariances, count * storage->size * sizeof(double));
    smx_statistics_add(next, refiner->moments[0], refiner->scratch);
    smx_statistics_add(next, refiner->moments[1], refiner->scratch);
    bool is_positive_definite = true;
    for (size_t k = 0; k < count; k++)
        if (storage->ops->volume(refiner->density.kernels, d, next->covariances + k * storage->size,
                                 refiner->scratch) == 0) {
            refiner->damping[k] *= 2;
            is_positive_definite = false;
        }
    return is_positive_definite;
}

const smx_density *smx_refiner_density(smx_refiner *refiner)
{
    refiner->is_density_current =
        refiner->is_density_current ||
        smx_density_set(&refiner->density, refiner->model, nullptr, refiner->threads);
    return refiner->is_density_current ? &refiner->density : nullptr;
}

smx_status smx_refiner_step(smx_refiner *refiner, smx_error *error)
{
    smx_model *model = refiner->model;
    const size_t count = model->components;
    if (!smx_refiner_density(refiner))
        return SMX_FAIL(error, SMX_DEGENERATE,
                        "cannot refine the model: one of its %zu covariances is singular", count);
    temper_density(&refiner->density, refiner->inverse_temperature);
    refiner->is_density_current = false;
    smx_pass_sums sums;
    for (size_t i = 0; i < 2; i++)
        SMX_TRY(smx_pass_run(refiner->passes[i],
                             &(smx_pass_request){.filter = SMX_ALL_ROWS, .single = true}, model,
                             refiner->moments[i], &sums, error));
    double *unmasked_counts = refiner->moments[1]->counts;
    for (size_t k = 0; k < count; k++) {
        refiner->damping[k] = DAMPING * fmax(unmasked_counts[k], refiner->moments[0]->counts[k]) +
                              1e-9 * smx_sum(refiner->moments[0]->counts, count);
        refiner->damping[k] += refiner->past_counts ? DAMPING * refiner->past_counts[k] : 0;
        unmasked_counts[k] = -unmasked_counts[k];
    }
    size_t doubling_count = 0;
    while (!combine_statistics(refiner) && doubling_count < MAX_DOUBLINGS)
        doubling_count++;
    for (size_t k = 0; doubling_count > 0 && k < count; k++) /* margin from the singular boundary */
        refiner->damping[k] *= refiner->damping[k] > -DAMPING * 1.9 * unmasked_counts[k] ? 2 : 1;
    smx_mixture_copy(refiner->previous, model);
    if ((doubling_count > 0 && !combine_statistics(refiner)) ||
        !smx_mstep_run(&refiner->mstep, refiner->next, refiner->previous, model))
        return SMX_FAIL(error, SMX_DEGENERATE,
                        "a refined covariance is singular after %zu doublings of the damping",
                        doubling_count);
    memcpy(model->weights, refiner->previous->weights, count * sizeof(double));
    return SMX_OK;
}
