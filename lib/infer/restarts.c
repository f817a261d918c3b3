#include "infer/restarts.h"

#include "base/random.h"
#include "base/threads.h"
#include "select/compare.h"
#include "select/init/split_merge.h"

#include <float.h>
#include <gsl/gsl_statistics_double.h>

/* A round runs the best `survivor_count` starts, and any other within `max_gap` of the best
 * log-likelihood. A round with no steps ends a schedule. */
typedef struct round_spec {
    size_t survivor_count;
    double max_gap;
    size_t steps;
    double tolerance; /* per row */
} round_spec;

/* The last tolerance gives three decimals of a class's proportion on a flat likelihood. */
static const round_spec FULL_SCHEDULE[] = {
    {SIZE_MAX, 0, 60, 1e-5}, {3, 1, 200, 1e-7}, {1, 0, 1000, 1e-10}, {}};
static const round_spec QUICK_SCHEDULE[] = {
    {SIZE_MAX, 0, 5, 1e-5}, {2, 0, 10, 1e-5}, {1, 0, 40, 1e-5}, {}};

/* Starts whose log-likelihoods differ by less than this have reached the same optimum. */
constexpr double REPLICATION_GAP = 0.01;

/* Of the pseudo-row that smooths each item's probabilities. A whole one moves the classes of a flat
 * likelihood by several percent, and a small one still keeps an unseen answer possible. */
constexpr double LEVEL_PRIOR_FRACTION = 0.05;

smx_em_config smx_weaken_level_prior(const smx_dataset *dataset, smx_em_config config)
{
    if (smx_count_gaussian_features(dataset) == 0)
        config.shrinkage.row_weight *= LEVEL_PRIOR_FRACTION;
    return config;
}

typedef struct restart_state {
    const smx_context *context;
    const smx_dataset *dataset;
    const smx_restart_request *request;
    smx_trial *trials;
    size_t *order;
    const round_spec *round;
    size_t thread_count; /* for each trial */
} restart_state;

/* Each component has its mean at a random row, and level probabilities that are the pooled ones
 * times exponential variates. */
static smx_model *create_random_start(smx_pool *pool, const smx_restart_request *request,
                                      size_t index)
{
    const smx_model *pooled = request->pooled;
    const smx_batch *rows = &request->rows->local;
    const size_t count = request->component_count, d = pooled->features;
    const size_t *starts = pooled->multinomials.starts;
    smx_model *model = smx_mixture_create_like(pool, pooled, count, count, pooled->family);
    gsl_rng *random = smx_random_create(pool, smx_mix_seed(request->seed, index));
    for (size_t k = 0; k < count && !pool->failed_bytes; k++) {
        smx_component_copy(model, k, pooled, 0);
        model->component_class[k] = k;
        model->weights[k] = 1 / (double)count;
        const double *row = rows->x + gsl_rng_uniform_int(random, rows->count) * rows->stride;
        for (size_t j = 0; j < d; j++)
            model->means[k * d + j] = isnan(row[j]) ? pooled->means[j] : row[j];
        for (size_t c = 0;
             c + (request->rows->covariates != nullptr) < model->multinomials.categories; c++) {
            double *probabilities = smx_get_level_probabilities(model, k) + starts[c];
            const size_t level_count = starts[c + 1] - starts[c];
            for (size_t l = 0; l < level_count; l++)
                probabilities[l] *= -log(gsl_rng_uniform_pos(random));
            smx_scale(probabilities, probabilities, 1 / smx_sum(probabilities, level_count),
                      level_count);
        }
    }
    return model;
}

static const smx_model *create_start(smx_pool *pool, const restart_state *state, size_t index)
{
    const smx_restart_request *request = state->request;
    if (index == request->start_count)
        return request->extra;
    if (request->smaller && index < smx_min(request->smaller->components, request->start_count / 2))
        return smx_split_cluster(pool, request->smaller, state->dataset->units->robust_scales,
                                 index, false);
    return create_random_start(pool, request, index);
}

static smx_status continue_trial(const restart_state *state, size_t index, smx_trial *next,
                                 smx_engine **engine)
{
    const smx_config *config = state->context->config;
    const smx_model *pooled = state->request->pooled, *previous = state->trials[index].model;
    const smx_model *start = previous ? previous : create_start(&next->pool, state, index);
    SMX_TRY(SMX_POOL_STATUS(&next->pool, &next->error));
    smx_model initial = *start;
    initial.scales = pooled->scales;
    smx_em_config em = smx_weaken_level_prior(
        state->dataset, smx_make_search_config(config, state->dataset, pooled->family));
    em.thread_count = state->thread_count;
    em.single = false;
    const smx_em_run run = {.rows = state->request->rows,
                            .initial = &initial,
                            .config = &em,
                            .steps = state->round->steps,
                            .tolerance = state->round->tolerance};
    SMX_TRY(smx_run_em(state->context, state->dataset, &run, engine, &next->error));
    next->model = smx_mixture_clone(&next->pool, (*engine)->model, pooled->family);
    next->candidate = smx_score_candidate(config, state->dataset, *engine);
    next->candidate.iterations = (*engine)->step.iteration;
    next->candidate.smallest_class =
        gsl_stats_min((*engine)->moments->counts, 1, initial.components) /
        smx_statistics_total((*engine)->moments);
    next->score = -(*engine)->step.log_likelihood;
    return SMX_POOL_STATUS(&next->pool, &next->error);
}

static void run_survivor(void *argument, size_t rank, size_t thread)
{
    const restart_state *state = argument;
    smx_trial *trial = &state->trials[state->order[rank]];
    smx_trial next = {.score = INFINITY};
    smx_engine *engine = nullptr;
    if (trial->status == SMX_OK) {
        next.status = continue_trial(state, state->order[rank], &next, &engine);
        smx_trial_clear(trial);
        *trial = next;
    }
    smx_engine_free(engine);
    smx_report_progress(state->context, thread);
}

/* Sorts the trials by score. The nearly degenerate ones follow the rest, as their likelihoods are
 * spurious. */
static smx_status rank_trials(const restart_state *state, size_t count, double *scores,
                              smx_error *error)
{
    for (size_t i = 0; i < count; i++) {
        const smx_trial *trial = &state->trials[i];
        if (smx_ignore_degeneracy(trial->status) != SMX_OK)
            return smx_forward_error(error, trial->status, &trial->error);
        scores[i] = trial->model && trial->candidate.failure ? DBL_MAX : trial->score;
    }
    smx_sort_by_score(state->order, count, scores);
    return SMX_OK;
}

static size_t count_within_gap(const restart_state *state, size_t count, const double *scores,
                               double gap)
{
    size_t within_count = 0;
    for (size_t i = 0; i < count; i++)
        within_count += scores[i] - scores[state->order[0]] < gap * state->dataset->row_weight;
    return within_count;
}

static smx_status run_schedule(restart_state *state, size_t count, double *scores, smx_trial *best,
                               smx_error *error)
{
    const size_t thread_count = state->dataset->thread_count;
    for (size_t i = 0; i < count; i++)
        state->order[i] = i;
    for (state->round = state->request->is_quick ? QUICK_SCHEDULE : FULL_SCHEDULE;
         state->round->steps > 0; state->round++) {
        const size_t survivor_count =
            smx_max(smx_min(state->round->survivor_count, count),
                    count_within_gap(state, count, scores, state->round->max_gap));
        state->thread_count = survivor_count == 1 ? thread_count : 1;
        state->context->monitor->planned_count += survivor_count;
        smx_parallel_for(survivor_count, survivor_count > 1 ? thread_count : 1, run_survivor,
                         nullptr, state);
        SMX_TRY(rank_trials(state, count, scores, error));
    }
    *best = state->trials[state->order[0]];
    state->trials[state->order[0]] = (smx_trial){};
    best->candidate.starts = count;
    best->candidate.replications = count_within_gap(state, count, scores, REPLICATION_GAP);
    return SMX_OK;
}

smx_status smx_run_restarts(const smx_context *context, const smx_dataset *dataset,
                            const smx_restart_request *request, smx_trial *best, smx_error *error)
{
    smx_config config = *context->config;
    if (config.options.tolerance == SMX_CHOOSE_TOLERANCE)
        config.min_tolerance = 0;
    const size_t count = request->start_count + (request->extra != nullptr);
    smx_pool pool = {};
    restart_state state = {.context = &(smx_context){&config, context->pool, context->monitor},
                           .dataset = dataset,
                           .request = request,
                           .trials = SMX_ALLOCATE(&pool, smx_trial, count),
                           .order = SMX_ALLOCATE(&pool, size_t, count)};
    double *scores = SMX_ALLOCATE(&pool, double, count);
    smx_status status = SMX_POOL_STATUS(&pool, error);
    if (status == SMX_OK)
        status = run_schedule(&state, count, scores, best, error);
    for (size_t i = 0; state.trials && i < count; i++)
        smx_trial_clear(&state.trials[i]);
    smx_pool_free(&pool);
    return status;
}

double smx_estimate_start_cost(const smx_dataset *dataset, const smx_rows *rows, smx_family family,
                               size_t component_count)
{
    return (double)FULL_SCHEDULE[0].steps *
           smx_estimate_step_cost(&dataset->shape, family, rows->local.count, component_count);
}

smx_status smx_merge_patterns(smx_pool *pool, smx_subset subset, smx_rows *patterns,
                              smx_error *error)
{
    const smx_batch *rows = &subset.rows.local;
    subset.rows.local.x = smx_pool_copy(pool, rows->x, rows->count * rows->stride, sizeof(double));
    subset.rows.row_groups = nullptr;
    subset.stratum_row_counts = SMX_ALLOCATE(pool, size_t, smx_count_strata(0));
    subset.stratum_starts = SMX_ALLOCATE(pool, size_t, smx_count_strata(0));
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    SMX_TRY(smx_subset_merge_copies(pool, &subset, error));
    *patterns = subset.rows;
    return SMX_OK;
}
