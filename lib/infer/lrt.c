/* The observed rows are fitted again by the replicates' quick search. Comparing the result of the
 * thorough search with theirs would reject too often. */
#include "infer/lrt.h"

#include "base/random.h"
#include "base/threads.h"

#include <gsl/gsl_randist.h>
#include <string.h>

constexpr size_t REPLICATE_START_COUNT = 6;

typedef struct lrt_state {
    const smx_context *context;
    smx_dataset dataset; /* a view with one thread, as the replicates run in parallel */
    const smx_restart_request *request;
    smx_trial *outcomes; /* `score` is the statistic; the last is that of the observed rows */
    size_t replicate_count;
} lrt_state;

smx_status smx_check_lrt_rows(const smx_dataset *dataset, smx_error *error)
{
    const smx_rows *rows = &dataset->sample.rows;
    bool are_counts = dataset->row_weight == 1;
    for (size_t i = 0; rows->local.weights && i < rows->local.count; i++)
        are_counts &= rows->local.weights[i] == rint(rows->local.weights[i]);
    if (rows->row_groups || !are_counts)
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "the likelihood-ratio test needs independent rows, but these have %s",
                        rows->row_groups ? "groups of replicates"
                                         : "duplicates, or weights that are not counts");
    const double max_case_count =
        (double)smx_max(SMX_TUNABLES.max_sample_cells / rows->feature_count, rows->local.count);
    if (dataset->sample.unlabelled_weight > max_case_count)
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "the weights sum to %.0f; the likelihood-ratio test simulates at most %.0f "
                        "rows of this width",
                        dataset->sample.unlabelled_weight, max_case_count);
    return SMX_OK;
}

/* Draws the class of a row whose last `term_count` cells are covariates. */
static size_t draw_class(const smx_model *model, size_t term_count, const double *observed,
                         gsl_rng *random, double *odds)
{
    const double *z = observed + smx_mixture_width(model) - term_count;
    for (size_t k = 0; k < model->components; k++) {
        odds[k] = model->weights[k];
        for (size_t t = 0; t < term_count; t++)
            odds[k] *= pow(smx_get_odds_ratios(model, k, term_count)[t], z[t]);
    }
    return smx_random_sample_index(random, odds, model->components,
                                   smx_sum(odds, model->components));
}

/* Draws a row of class k that has the same missing cells as `observed`. `roots` are the Cholesky
 * factors. */
static void simulate_row(const smx_model *model, size_t k, size_t term_count, const double *roots,
                         const double *observed, gsl_rng *random, double *row)
{
    const smx_storage storage = smx_model_storage(model);
    const size_t d = model->features, *starts = model->multinomials.starts;
    const size_t item_width = smx_mixture_width(model) - term_count;
    memcpy(row + item_width, observed + item_width, term_count * sizeof *row);
    memcpy(row, model->means + k * d, d * sizeof *row);
    for (size_t j = 0; j < d; j++)
        storage.ops->add_root_row(d, roots + k * storage.padded_size, j,
                                  gsl_ran_gaussian_ziggurat(random, 1), row);
    for (size_t j = 0; j < d; j++)
        row[j] = isnan(observed[j]) ? NAN : row[j];
    for (size_t c = 0; c + (term_count > 0) < model->multinomials.categories; c++) {
        const size_t level_count = starts[c + 1] - starts[c];
        const size_t level = smx_random_sample_index(
            random, smx_get_level_probabilities(model, k) + starts[c], level_count, 1);
        row[d + starts[c] + level] = smx_sum(observed + d + starts[c], level_count);
    }
}

static smx_status simulate_rows(smx_pool *pool, const lrt_state *state, uint64_t seed,
                                smx_rows *rows, smx_error *error)
{
    const smx_model *model = state->request->smaller;
    const smx_storage storage = smx_model_storage(model);
    const smx_batch observed = rows->local;
    const size_t count = (size_t)state->dataset.sample.unlabelled_weight,
                 width = rows->feature_count;
    const size_t size = storage.padded_size;
    double *x = SMX_ALLOCATE(pool, double, smx_multiply_sizes(count, width));
    double *roots = SMX_ALLOCATE(pool, double, smx_multiply_sizes(model->components + 1, size));
    const size_t term_count = rows->covariates ? rows->covariates->stride - 1 : 0;
    double *odds = SMX_ALLOCATE(pool, double, model->components);
    gsl_rng *random = smx_random_create(pool, seed);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t k = 0; k < model->components; k++)
        storage.ops->factor(smx_choose_kernels(), model->features,
                            model->covariances + k * storage.size, roots + k * size,
                            roots + model->components * size);
    for (size_t i = 0, row = 0; i < observed.count; i++)
        for (size_t copy = 0; copy < (size_t)smx_get_weight(&observed, i); copy++) {
            const double *source = observed.x + i * observed.stride;
            simulate_row(model, draw_class(model, term_count, source, random, odds), term_count,
                         roots, source, random, x + row++ * width);
        }
    rows->local = (smx_batch){.count = count, .x = x, .stride = width};
    if (2 * observed.count > count || term_count > 0) /* a sort would find few duplicates */
        return SMX_OK;
    const smx_sampling sampling = {.stratum_row_counts = (size_t[]){0, count},
                                   .screen = &state->dataset.screen,
                                   .unlabelled_count = count};
    smx_subset sorted;
    SMX_TRY(smx_subset_draw(pool, rows, &sampling, &sorted, error));
    return smx_merge_patterns(pool, sorted, rows, error);
}

static smx_status compute_statistic(const lrt_state *state, size_t index, smx_trial fits[static 2],
                                    smx_trial *outcome)
{
    const smx_context context = {state->context->config, &outcome->pool, &(smx_monitor){}};
    smx_restart_request request = *state->request;
    smx_rows rows = *request.rows;
    request.seed = smx_mix_seed(request.seed, index);
    if (index < state->replicate_count)
        SMX_TRY(simulate_rows(&outcome->pool, state, request.seed, &rows, &outcome->error));
    request.rows = &rows;
    request.is_quick = true;
    request.start_count = 0;
    request.extra = request.smaller;
    SMX_TRY(smx_run_restarts(&context, &state->dataset, &request, &fits[0], &outcome->error));
    if (!fits[0].model)
        return SMX_OK;
    request.start_count = REPLICATE_START_COUNT;
    request.smaller = fits[0].model;
    request.extra = nullptr;
    SMX_TRY(smx_run_restarts(&context, &state->dataset, &request, &fits[1], &outcome->error));
    if (fits[1].model && !fits[1].candidate.failure)
        outcome->score = 2 * (fits[0].score - fits[1].score);
    return SMX_OK;
}

static void run_replicate(void *argument, size_t index, size_t thread)
{
    const lrt_state *state = argument;
    smx_trial fits[2] = {}, *outcome = &state->outcomes[index];
    outcome->score = NAN;
    if (!state->context->monitor->is_cancelled)
        outcome->status = compute_statistic(state, index, fits, outcome);
    smx_trial_clear(&fits[0]);
    smx_trial_clear(&fits[1]);
    smx_pool_free(&outcome->pool);
    smx_report_progress(state->context, thread);
}

smx_status smx_run_lrt(const smx_context *context, const smx_dataset *dataset,
                       const smx_restart_request *request, double *p_value, smx_error *error)
{
    const size_t count = context->config->options.lrt_replicates;
    smx_pool pool = {};
    lrt_state state = {context, *dataset, request, SMX_ALLOCATE(&pool, smx_trial, count + 1),
                       count};
    SMX_TRY(SMX_POOL_STATUS(&pool, error));
    state.dataset.thread_count = 1;
    context->monitor->planned_count += count + 1;
    smx_parallel_for(count + 1, context->config->options.threads, run_replicate, nullptr, &state);

    smx_status status = smx_poll_cancellation(context, error);
    const double observed = state.outcomes[count].score;
    double valid_count = 0, extreme_count = 0; /* both include the observed rows */
    for (const smx_trial *outcome = state.outcomes; outcome <= state.outcomes + count; outcome++) {
        if (outcome->status != SMX_OK)
            status = smx_forward_error(error, outcome->status, &outcome->error);
        valid_count += !isnan(outcome->score);
        extreme_count += outcome->score >= observed;
    }
    *p_value =
        status == SMX_OK && !isnan(observed) && valid_count > 1 ? extreme_count / valid_count : NAN;
    smx_pool_free(&pool);
    return status;
}
