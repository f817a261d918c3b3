#include "em/engine.h"

#include "model/family.h"

#include <math.h>
#include <stdio.h>

/* Components that become empty more often than this are too many for the rows. */
constexpr size_t MAX_REINITIALISATIONS_PER_COMPONENT = 10;

constexpr size_t PARTIAL_SWEEPS = 5;

#define SWAP(a, b)                                                                                 \
    do {                                                                                           \
        typeof(a) kept = (a);                                                                      \
        (a) = (b);                                                                                 \
        (b) = kept;                                                                                \
    } while (0)

static smx_status report_singular_covariance(const smx_rows *rows, const smx_density *density,
                                             smx_error *error)
{
    const smx_gaussians *gaussians = &density->gaussians;
    size_t k = 0;
    while (k + 1 < gaussians->components && density->singular_features[k] == gaussians->features)
        k++;
    const size_t c = density->term_class[k], j = density->singular_features[k];
    char subject[128], feature[128];
    if (rows->class_names && c < rows->mask.class_count)
        snprintf(subject, sizeof subject, "class '%.100s'", rows->class_names[c]);
    else
        snprintf(subject, sizeof subject, "component %zu", k + 1);
    if (rows->feature_names)
        snprintf(feature, sizeof feature, "'%.100s'", rows->feature_names[j]);
    else
        snprintf(feature, sizeof feature, "%zu", j + 1);
    return SMX_FAIL(error, SMX_DEGENERATE,
                    "the covariance of %s is singular: among its rows, feature %s is constant or a "
                    "linear combination of the preceding features",
                    subject, feature);
}

static smx_status set_density(smx_engine *engine, const smx_model *model, smx_error *error)
{
    const bool is_regular = smx_density_set(&engine->density, model, engine->config.rounding,
                                            engine->config.thread_count);
    return is_regular ? SMX_OK : report_singular_covariance(engine->rows, &engine->density, error);
}

/* Runs the M-step into `trial`, and sets the density to the result. */
static smx_status run_mstep(smx_engine *engine, const smx_statistics *moments, smx_error *error)
{
    if (!smx_mstep_run(&engine->mstep, moments, engine->model, engine->trial))
        return SMX_FAIL(error, SMX_DEGENERATE,
                        "a covariance is singular: one of the %zu components has too few distinct "
                        "rows for family %s in %zu features",
                        engine->model->components, smx_family_code(engine->config.family),
                        engine->model->features);
    if (engine->logit.patterns)
        smx_update_logit(&engine->logit, moments, engine->model, engine->trial);
    return set_density(engine, engine->trial, error);
}

/* Runs the E-step at `model`, which the density must match. Fixed rows contribute their cached
 * statistics, from which their log-likelihood is computed. */
static smx_status run_estep(smx_engine *engine, const smx_model *model, smx_statistics *moments,
                            smx_pass_sums *sums, smx_error *error)
{
    const smx_pass_request request = {.filter = SMX_LATENT_ROWS,
                                      .unlabelled_weight = engine->config.unlabelled_weight,
                                      .needs_only_mean_covariance =
                                          engine->config.family == SMX_TIED,
                                      .single = engine->config.single,
                                      .stop = engine->stop_requested};
    *sums = (smx_pass_sums){};
    engine->estep_count++;
    if (!engine->closed_form) {
        SMX_TRY(smx_pass_run(engine->pass, &request, model, moments, sums, error));
        if (engine->fixed_moments)
            smx_statistics_add(moments, engine->fixed_moments, engine->scratch);
    }
    engine->stop_agreed |= sums->stop_count > 0;
    if (engine->fixed_moments)
        sums->log_density += smx_statistics_likelihood(engine->fixed_moments, model,
                                                       &engine->density, engine->scratch);
    if (engine->logit.patterns) {
        const double normaliser = smx_compute_log_normaliser(&engine->logit, model);
        sums->log_density -= normaliser;
        sums->log_mask -= normaliser;
    }
    if (!isfinite(sums->log_density))
        return SMX_FAIL(error, SMX_DEGENERATE,
                        "the log-likelihood is %g: a row has zero density under all %zu components",
                        sums->log_density, model->components);
    return SMX_OK;
}

static double compute_objective(const smx_engine *engine, const smx_model *model, double likelihood)
{
    return likelihood + smx_prior_penalty(&engine->prior, model, &engine->density);
}

static void record_sums(smx_engine *engine, const smx_pass_sums *sums)
{
    engine->step.log_likelihood = sums->log_density;
    engine->step.objective = compute_objective(engine, engine->model, sums->log_density);
    engine->log_confidence = sums->log_confidence;
    engine->log_mask = sums->log_mask;
    engine->single = sums->row_count > 0 && smx_pass_was_single(engine->pass);
}

static void allocate_members(smx_engine *engine, const smx_rows *rows,
                             const smx_model *initial_model)
{
    smx_pool *pool = &engine->pool;
    const smx_em_config *config = &engine->config;
    smx_model *model = engine->model = smx_mixture_clone(pool, initial_model, config->family);
    if (!model)
        return;
    engine->trial = smx_mixture_clone(pool, model, model->family);
    engine->moments = smx_statistics_create(pool, model);
    engine->fixed_moments = rows->mask.class_count > 0 || config->past_moments
                                ? smx_statistics_create(pool, model)
                                : nullptr;
    for (size_t i = 0; config->accelerate && i < 2; i++)
        engine->history[i] = smx_statistics_create(pool, model);
    engine->scratch = SMX_ALLOCATE(pool, double, 2 * model->features);
    smx_density_create(pool, model, rows->has_missing, &engine->density);
    engine->pass =
        smx_pass_create(pool, rows, &engine->density, config->thread_count, config->single);
    if (config->shrinkage.units)
        smx_prior_create(pool, model, &engine->prior);
    engine->prior.past_counts = config->past_moments ? config->past_moments->counts : nullptr;
    engine->mstep = (smx_mstep){.kernels = engine->density.kernels,
                                .prior = &engine->prior,
                                .rounding = config->rounding,
                                .fixed = config->fixed,
                                .solves_exactly = config->solves_mstep_exactly};
    smx_mstep_create(pool, model, &engine->mstep);
    smx_logit_step_create(pool, rows->covariates, model->components, &engine->logit);
}

/* An iterative fit needs few sweeps per M-step, because later M-steps refine the shared
 * eigenvectors further. */
static size_t choose_sweep_count(const smx_engine *engine)
{
    if (engine->closed_form)
        return engine->config.solves_mstep_exactly ? SMX_ALL_SWEEPS : PARTIAL_SWEEPS;
    if (!engine->config.solves_mstep_exactly)
        return 1;
    return engine->config.accelerate ? PARTIAL_SWEEPS : SMX_ALL_SWEEPS;
}

static smx_status run_first_estep(smx_engine *engine, smx_error *error)
{
    smx_pass_sums sums;
    engine->closed_form = false;
    SMX_TRY(run_estep(engine, engine->model, engine->moments, &sums, error));
    engine->closed_form = sums.row_count == 0;
    engine->mstep.max_sweeps = choose_sweep_count(engine);
    engine->step = (smx_step){};
    engine->reinitialisation_count = 0;
    record_sums(engine, &sums);
    smx_engine_update_prior(engine);
    return SMX_OK;
}

static smx_status initialise_engine(smx_engine *engine, smx_error *error)
{

    SMX_TRY(set_density(engine, engine->model, error));
    if (engine->fixed_moments) {
        const smx_pass_request request = {.filter = SMX_FIXED_ROWS};
        smx_pass_sums sums;
        SMX_TRY(smx_pass_run(engine->pass, &request, engine->model, engine->fixed_moments, &sums,
                             error));
        if (engine->config.past_moments)
            smx_statistics_add(engine->fixed_moments, engine->config.past_moments, engine->scratch);
        else if (sums.row_count == 0)
            engine->fixed_moments = nullptr;
    }
    return run_first_estep(engine, error);
}

static void set_config(smx_engine *engine, const smx_em_config *config)
{
    engine->config = *config;
    engine->model->family = engine->trial->family = config->family;
}

void smx_engine_reconfigure(smx_engine *engine, const smx_em_config *config)
{
    set_config(engine, config);
    smx_engine_update_prior(engine);
}

smx_status smx_engine_restart(smx_engine *engine, const smx_model *initial_model,
                              const smx_em_config *config, smx_error *error)
{
    set_config(engine, config);
    if (initial_model) {
        smx_mixture_copy(engine->model, initial_model);
        SMX_TRY(set_density(engine, engine->model, error));
    }
    return run_first_estep(engine, error);
}

smx_status smx_engine_start(const smx_rows *rows, const smx_model *initial_model,
                            const smx_em_config *config, smx_engine **engine, smx_error *error)
{
    smx_pool pool = {};
    smx_engine *created = SMX_ALLOCATE(&pool, smx_engine, 1);
    if (created) {
        *created = (smx_engine){.pool = pool, .rows = rows, .config = *config};
        allocate_members(created, rows, initial_model);
    }
    smx_status status = SMX_GROUP_POOL_STATUS(rows->group, created ? &created->pool : &pool, error);
    if (status == SMX_OK)
        status = initialise_engine(created, error);
    if (status != SMX_OK)
        smx_engine_free(created);
    *engine = status == SMX_OK ? created : nullptr;
    return status;
}

static void reset_history(smx_engine *engine)
{
    engine->acceleration = smx_acceleration_start();
    engine->history_length = 0;
}

void smx_engine_update_prior(smx_engine *engine)
{
    if (engine->prior.scatters) {
        smx_prior_set_targets(&engine->prior, &engine->config.shrinkage, engine->moments);
        engine->step.objective =
            compute_objective(engine, engine->model, engine->step.log_likelihood);
    }
    reset_history(engine);
}

/* Accepts an extrapolation only if it increases the objective. */
static smx_status try_extrapolation(smx_engine *engine, smx_error *error)
{
    smx_statistics **history = engine->history;
    engine->history_length = 0;
    if (!smx_extrapolate(&engine->acceleration, history[0], history[1], engine->moments,
                         engine->model))
        return SMX_OK;
    smx_pass_sums sums = {};
    smx_status status = run_mstep(engine, history[0], nullptr);
    if (status == SMX_OK)
        status = run_estep(engine, engine->trial, history[1], &sums, error);
    if (status != SMX_OK && status != SMX_DEGENERATE)
        return status;
    const double gain =
        status == SMX_OK
            ? compute_objective(engine, engine->trial, sums.log_density) - engine->step.objective
            : 0;
    smx_acceleration_record(&engine->acceleration, gain);
    if (!(gain > 0))
        return set_density(engine, engine->model, error);
    SWAP(engine->model, engine->trial);
    SWAP(engine->moments, history[1]);
    record_sums(engine, &sums);
    return SMX_OK;
}

/* Returns EM's Q function for `moments` at the current model. */
static double compute_expected_likelihood(const smx_engine *engine)
{
    return engine->log_mask + smx_statistics_likelihood(engine->moments, engine->model,
                                                        &engine->density, engine->scratch);
}

static smx_status reinitialise_empty(smx_engine *engine, bool *has_reinitialised, smx_error *error)
{
    const size_t max_count = MAX_REINITIALISATIONS_PER_COMPONENT * engine->model->components;
    *has_reinitialised = false;
    if (engine->config.fixed) /* a split would move parts of another component */
        return SMX_OK;
    const size_t count = smx_statistics_reinitialise_empty(
        engine->moments, engine->reinitialisation_count > max_count / 4,
        engine->config.robust_scales, engine->scratch);
    engine->reinitialisation_count += count;
    *has_reinitialised = count > 0;
    if (engine->reinitialisation_count > max_count &&
        !engine->prior.scatters) /* a prior prevents singular covariances */
        return SMX_FAIL(
            error, SMX_DEGENERATE,
            "empty components were reinitialised %zu times; use fewer than %zu components",
            engine->reinitialisation_count, engine->model->components);
    return SMX_OK;
}

/* Runs the M-step. If single-precision statistics give a model that is unsafe in single precision,
 * repeats both steps in double precision. */
static smx_status run_checked_mstep(smx_engine *engine, bool *has_reinitialised, smx_error *error)
{
    SMX_TRY(reinitialise_empty(engine, has_reinitialised, error));
    const smx_status status = run_mstep(engine, engine->moments, error);
    if (!engine->single ||
        (status == SMX_OK && smx_allows_single_precision(&engine->density, engine->trial)))
        return status;
    smx_pass_sums sums;
    engine->config.single = false;
    SMX_TRY(set_density(engine, engine->model, error));
    SMX_TRY(run_estep(engine, engine->model, engine->moments, &sums, error));
    record_sums(engine, &sums);
    SMX_TRY(reinitialise_empty(engine, has_reinitialised, error));
    return run_mstep(engine, engine->moments, error);
}

smx_status smx_engine_step(smx_engine *engine, smx_error *error)
{
    smx_step *step = &engine->step;
    if (engine->history_length == 2)
        SMX_TRY(try_extrapolation(engine, error));
    const double previous_objective = step->objective;
    if (engine->config.solves_mstep_exactly) /* the E-step made the bound tight, so H = L − Q */
        step->entropy = step->log_likelihood - compute_expected_likelihood(engine);

    bool has_reinitialised;
    SMX_TRY(run_checked_mstep(engine, &has_reinitialised, error));
    SWAP(engine->model, engine->trial);
    if (engine->config.solves_mstep_exactly)
        step->q = compute_expected_likelihood(engine);
    if (engine->config.accelerate && !engine->closed_form) {
        SWAP(engine->moments, engine->history[engine->history_length]);
        engine->history_length++;
    }

    smx_pass_sums sums;
    SMX_TRY(run_estep(engine, engine->model, engine->moments, &sums, error));
    record_sums(engine, &sums);
    step->iteration++;
    if (has_reinitialised) { /* the statistics were modified, so recompute the bound */
        step->q = compute_expected_likelihood(engine);
        step->entropy = step->log_likelihood - step->q;
        reset_history(engine);
    } else {
        smx_acceleration_step(&engine->acceleration, previous_objective, step->objective);
    }
    step->bound = step->q + step->entropy;
    step->kl = fmax(step->log_likelihood - step->bound, 0); /* negative only by rounding */
    return SMX_OK;
}

smx_status smx_engine_maximise(smx_engine *engine, smx_error *error)
{
    bool has_reinitialised;
    SMX_TRY(run_checked_mstep(engine, &has_reinitialised, error));
    SWAP(engine->model, engine->trial);
    return SMX_OK;
}

bool smx_engine_converged(const smx_engine *engine, double tolerance)
{
    if (engine->config.step_count > 0 && !engine->closed_form)
        return tolerance > 0 && engine->step.iteration >= engine->config.step_count;
    const double remaining_gain = engine->closed_form ? 0 : engine->acceleration.remaining_gain;
    return engine->step.iteration > 0 &&
           remaining_gain < tolerance * smx_statistics_total(engine->moments);
}

double smx_engine_compute_relative_entropy(const smx_engine *engine)
{
    if (engine->rows->has_missing || engine->density.term_count == 1)
        return NAN;
    const double entropy =
        fmax(engine->step.log_likelihood - compute_expected_likelihood(engine), 0);
    return 1 - entropy / smx_statistics_total(engine->moments) /
                   log((double)engine->density.term_count);
}

void smx_engine_free(smx_engine *engine)
{
    if (engine)
        smx_pool_free(&engine->pool);
}

smx_status smx_compute_log_likelihood(const smx_rows *rows, const smx_model *model,
                                      double unlabelled_weight, size_t threads, double *likelihood,
                                      smx_error *error)
{
    const smx_pass_request request = {.filter = SMX_ALL_ROWS,
                                      .unlabelled_weight = unlabelled_weight};
    smx_pool pool = {};
    smx_density density;
    smx_pass_sums sums = {};
    smx_density_create(&pool, model, rows->has_missing, &density);
    smx_pass *pass = smx_pass_create(&pool, rows, &density, threads, false);
    smx_status status = SMX_GROUP_POOL_STATUS(rows->group, &pool, error);
    if (status == SMX_OK)
        status = smx_density_set(&density, model, nullptr, threads)
                     ? smx_pass_run(pass, &request, model, nullptr, &sums, error)
                     : report_singular_covariance(rows, &density, error);
    smx_pool_free(&pool);
    *likelihood = sums.log_density;
    return status;
}
