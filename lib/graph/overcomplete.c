/* The search doubles the number of components until they are too many, and then merges
 * them. Starting from too many, it leaves no component lying across a gap. */
#include "graph/overcomplete.h"

#include "base/random.h"
#include "select/init/split_merge.h"

#include <gsl/gsl_statistics_double.h>

constexpr size_t FIRST_SIZE = 8;
constexpr size_t MAX_SIZE = 256;
constexpr double MAX_PASS_COST = 1e8; /* rows × components × features² */

/* A component is priced as if it had at least two features. Any few close values would pay for one
 * that had a single feature. */
constexpr size_t MIN_PARAMETERS = 6;

/* Each round of merging removes one component in this many. */
constexpr size_t COMPONENTS_PER_MERGE = 8;
constexpr size_t STEPS = 12;

/* Merging ends after this many rounds that bring no gain. */
constexpr size_t MAX_ROUNDS_WITHOUT_GAIN = 3;

typedef struct search {
    const smx_context *context;
    const smx_dataset *dataset;
    const smx_rows *rows;
    smx_pool pool;
    smx_model *current;
    double score; /* of that: the penalised log-likelihood */
    const smx_model *best;
    double best_score;
} search;

smx_status smx_draw_graph_rows(smx_pool *pool, const smx_config *config, const smx_dataset *dataset,
                               smx_rows *rows, smx_error *error)
{
    smx_subset sample = dataset->sample;
    const size_t count = sample.rows.local.count, labelled = sample.labelled_row_count;
    if (count > SMX_TUNABLES.max_graph_rows) {
        const size_t labelled_quota =
            smx_min(labelled,
                    SMX_TUNABLES.max_graph_rows * dataset->labelled_row_count / dataset->row_count);
        SMX_TRY(smx_draw_subsample(pool, config, dataset, labelled_quota,
                                   SMX_TUNABLES.max_graph_rows - labelled_quota, 2, &sample,
                                   error));
    }
    *rows = sample.rows;
    rows->local.labels = nullptr;
    rows->mask = (smx_mask){};
    return SMX_OK;
}

static double get_effective_size(const smx_dataset *dataset, const smx_rows *rows)
{
    const smx_batch *block = &rows->local;
    return (block->weights ? smx_sum(block->weights, block->count) : (double)block->count) /
           dataset->row_weight;
}

double smx_compute_overcomplete_penalty(const smx_dataset *dataset, const smx_rows *rows,
                                        const smx_model *mixture, double min_per_parameter)
{
    const size_t parameters = smx_family_parameters(mixture->family, mixture->features,
                                                    mixture->components, mixture->noise_weight > 0);
    const double per_parameter = fmax(
        SMX_OVERCOMPLETE_PENALTY * log(get_effective_size(dataset, rows)) / 2, min_per_parameter);
    return per_parameter * (double)smx_max(parameters, MIN_PARAMETERS * mixture->components - 1);
}

/* A copy without the components that hold less than a row, which only the prior keeps alive.
 * Beside uniform noise, one with fewer rows than parameters is a chance clump in it, and is removed
 * too.
 */
static smx_model *prune_components(smx_pool *pool, const smx_engine *engine, double row_weight)
{
    const smx_model *model = engine->model;
    const size_t parameters = smx_family_parameters(SMX_FULL, model->features, 1, false) + 1;
    const double min_count = fmin(row_weight * (model->noise_weight > 0 ? (double)parameters : 1),
                                  gsl_stats_max(engine->moments->counts, 1, model->components));
    size_t kept = 0;
    for (size_t k = 0; k < model->components; k++)
        kept += engine->moments->counts[k] >= min_count;
    smx_model *pruned =
        smx_mixture_create_like(pool, model, kept + (model->noise_weight > 0), kept, model->family);
    if (!pruned)
        return nullptr;
    for (size_t k = 0, index = 0; k < model->components; k++)
        if (engine->moments->counts[k] >= min_count) {
            smx_component_copy(pruned, index, model, k);
            pruned->component_class[index] = index;
            index++;
        }
    smx_mixture_copy_scales_and_noise(pruned, model);
    smx_scale(pruned->weights, pruned->weights,
              (1 - model->noise_weight) / smx_sum(pruned->weights, kept), kept);
    return pruned;
}

/* Makes the fit from `start` the current mixture. */
static smx_status fit_mixture(search *state, const smx_model *start, smx_error *error)
{
    const smx_dataset *dataset = state->dataset;
    smx_em_config em = smx_make_search_config(state->context->config, dataset, SMX_FULL);
    em.unlabelled_weight = 1;
    em.thread_count = dataset->thread_count;
    const smx_em_run run = {.rows = state->rows,
                            .initial = start,
                            .config = &em,
                            .warm_up_steps = 2,
                            .steps = STEPS,
                            .tolerance = SMX_OVERCOMPLETE_TOLERANCE};
    smx_engine *engine = nullptr;
    const smx_status status = smx_run_em(state->context, dataset, &run, &engine, error);
    if (status == SMX_OK) {
        state->current = prune_components(&state->pool, engine, dataset->row_weight);
        state->score = engine->step.log_likelihood / dataset->row_weight -
                       smx_compute_overcomplete_penalty(dataset, state->rows, engine->model, 0);
    }
    smx_engine_free(engine);
    smx_report_progress(state->context, 0);
    SMX_TRY(status);
    if (state->score > state->best_score) {
        state->best = state->current;
        state->best_score = state->score;
    }
    return SMX_POOL_STATUS(&state->pool, error);
}

/* A component needs twice as many rows as give it a covariance. */
static size_t get_max_size(const search *state)
{
    const double n = (double)state->rows->local.count, d = (double)state->rows->feature_count;
    const double supported =
        fmin(n, get_effective_size(state->dataset, state->rows)) / (2 * (d + 1));
    return (size_t)fmin(fmin(supported, MAX_PASS_COST / (n * d * d)), MAX_SIZE);
}

/* In the components' mean covariance, noise columns shrink beside those that hold the shape. */
static smx_status whiten_by_current(search *state, smx_points *points, smx_error *error)
{
    const smx_model *current = state->current;
    const size_t size = smx_covariance_size(current);
    smx_model *whitener = smx_mixture_create_like(&state->pool, current, 1, 1, SMX_FULL);
    SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
    smx_scale(whitener->means, state->dataset->units->means, 1, current->features);
    for (size_t k = 0; k < current->components; k++)
        smx_add_scaled(whitener->covariances, current->covariances + k * size, current->weights[k],
                       size);
    *points = smx_whiten_rows(&state->pool, state->rows, whitener);
    return SMX_POOL_STATUS(&state->pool, error);
}

/* Fine detail, such as the turns of a spiral, may only pay at the second doubling. */
static smx_status grow_mixture(search *state, smx_error *error)
{
    const smx_dataset *dataset = state->dataset;
    const size_t max_size = get_max_size(state);
    smx_points points = smx_standardise_rows(&state->pool, state->rows, dataset->units->means,
                                             dataset->units->deviations);
    SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
    for (size_t size = FIRST_SIZE; size <= max_size; size = smx_min(2 * size, max_size)) {
        smx_model *start;
        const smx_kmeans_request request = {
            &points, state->rows, &size, smx_mix_seed(state->context->config->options.seed, size),
            SMX_TUNABLES.kmeans_steps};
        SMX_TRY(smx_run_kmeans(&state->pool, state->context, dataset, &request, &start, error));
        smx_add_noise(dataset, start);
        SMX_TRY(fit_mixture(state, start, error));
        if (size == max_size || (state->best != state->current && size >= 4 * FIRST_SIZE))
            break;
        SMX_TRY(whiten_by_current(state, &points, error));
    }
    return SMX_OK;
}

static smx_status shrink_mixture(search *state, smx_error *error)
{
    double max_score = state->score;
    for (size_t rounds_without_gain = 0;
         rounds_without_gain < MAX_ROUNDS_WITHOUT_GAIN && state->current->components > 1;) {
        const size_t pairs =
            (state->current->components + COMPONENTS_PER_MERGE - 1) / COMPONENTS_PER_MERGE;
        const smx_model *start = smx_merge_clusters(&state->pool, state->current, pairs);
        SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
        SMX_TRY(fit_mixture(state, start, error));
        rounds_without_gain = state->score > max_score ? 0 : rounds_without_gain + 1;
        max_score = fmax(max_score, state->score);
    }
    return SMX_OK;
}

/* A size that the rows cannot support ends that part of the search, and is no failure. */
smx_status smx_fit_overcomplete_mixture(smx_pool *pool, const smx_context *context,
                                        const smx_dataset *dataset, const smx_rows *rows,
                                        const smx_model **overcomplete, smx_error *error)
{
    search state = {.context = context, .dataset = dataset, .rows = rows, .best_score = -INFINITY};
    smx_status status = grow_mixture(&state, error);
    if (state.best && (status == SMX_OK || status == SMX_DEGENERATE))
        status = shrink_mixture(&state, error);
    *overcomplete = state.best ? smx_mixture_clone(pool, state.best, SMX_FULL) : nullptr;
    smx_pool_free(&state.pool);
    SMX_TRY(smx_ignore_degeneracy(status));
    return SMX_POOL_STATUS(pool, error);
}
