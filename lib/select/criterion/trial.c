#include "select/criterion/trial.h"

#include "base/threads.h"
#include "select/compare.h"

#include <gsl/gsl_statistics_double.h>

/* Larger than any criterion, so that every sound fit beats every nearly degenerate one. */
constexpr double DEGENERACY_PENALTY = 1e11;

/* Without a prior, the likelihood rewards a component that collapses onto a few rows, or onto a few
 * values of a rounded column. */
static bool is_nearly_degenerate(const smx_config *config, const smx_dataset *dataset,
                                 const smx_engine *engine)
{
    const smx_model *model = engine->model;
    const size_t d = model->features;
    const bool is_plain = config->options.plain,
               has_axes = smx_family_code(model->family)[2] == 'V';
    const double min_row_count = is_plain && has_axes ? (double)(2 * d + 1) : is_plain ? 3 : 1.5;
    for (size_t k = 0; k < model->components; k++) {
        if (model->component_class[k] < dataset->class_count)
            continue;
        if (engine->moments->counts[k] < min_row_count * dataset->row_weight)
            return true;
        for (size_t j = 0; is_plain && j < d; j++)
            if (smx_density_precision(&engine->density, k, j) >
                1 / smx_get_min_variance(dataset->units, j))
                return true;
    }
    return false;
}

/* The log-likelihood of which rows have a label, if each class has its own probability of one and a
 * new class has none. A region with many rows and no label is then evidence for a new class. */
static double compute_labelling_likelihood(const smx_rows *rows, const smx_statistics *moments)
{
    const smx_batch *batch = &rows->local;
    double sum = 0, labelled = 0;
    for (size_t i = 0; i < batch->count && (size_t)smx_get_label(batch, i) < rows->mask.class_count;
         i++) {
        labelled += smx_get_weight(batch, i);
        if (i + 1 < batch->count && batch->labels[i + 1] == batch->labels[i])
            continue; /* a sample's rows are sorted by class */
        const double total = smx_statistics_class_count(moments, (size_t)batch->labels[i]);
        if (labelled < total)
            sum += labelled * log(labelled / total) + (total - labelled) * log1p(-labelled / total);
        labelled = 0;
    }
    return sum;
}

/* The Jacobian is summed over the table, and a sample has its fraction of that sum. */
static double estimate_log_jacobian(const smx_dataset *dataset, const smx_engine *engine)
{
    const smx_batch *batch = &engine->rows->local;
    const double total = smx_get_log_jacobian(dataset, engine->config.unlabelled_weight);
    if (engine->rows == &dataset->rows)
        return total;
    const double weight =
        batch->weights ? smx_sum(batch->weights, batch->count) : (double)batch->count;
    return total * weight / smx_get_total_weight(dataset);
}

smx_candidate smx_make_candidate(const smx_dataset *dataset, smx_family family,
                                 size_t component_count, const char *failure)
{
    const bool has_noise = dataset->noise_lower != nullptr;
    return (smx_candidate){.family = family,
                           .components = component_count,
                           .parameters =
                               smx_count_parameters(dataset, family, component_count, has_noise),
                           .failure = failure,
                           .entropy = NAN,
                           .sabic = NAN,
                           .smallest_class = NAN,
                           .g_squared = NAN,
                           .lrt = NAN,
                           .lrt_p = NAN};
}

smx_candidate smx_score_candidate(const smx_config *config, const smx_dataset *dataset,
                                  const smx_engine *engine)
{
    smx_candidate candidate = smx_make_candidate(
        dataset, engine->model->family, engine->model->components,
        is_nearly_degenerate(config, dataset, engine) ? "a component has too few rows or values"
                                                      : nullptr);
    const double weight = smx_statistics_total(engine->moments);
    candidate.log_likelihood = engine->step.log_likelihood + estimate_log_jacobian(dataset, engine);
    double log_likelihood = candidate.log_likelihood;
    if (config->options.new_classes.least < config->options.new_classes.most)
        log_likelihood += compute_labelling_likelihood(engine->rows, engine->moments);
    for (smx_criterion criterion = SMX_BIC; criterion <= SMX_AIC; criterion++)
        candidate.criteria[criterion] = smx_compute_criterion(
            dataset, criterion,
            log_likelihood + (criterion == SMX_ICL ? engine->log_confidence : 0),
            candidate.parameters, weight);
    const double n = fmax(weight / dataset->row_weight, 1);
    candidate.sabic =
        candidate.criteria[SMX_BIC] + (double)candidate.parameters * log((n + 2) / (24 * n));
    candidate.entropy = smx_engine_compute_relative_entropy(engine);
    candidate.smallest_class = gsl_stats_min(engine->model->weights, 1, candidate.components);
    return candidate;
}

typedef struct tournament {
    const smx_context *context;
    const smx_dataset *dataset;
    const smx_rows *rows;
    smx_trial *trials;
    size_t round_count;

    /* Of the current round. */
    const size_t *survivors;
    size_t steps;
    size_t thread_count; /* for each trial */
} tournament;

static bool is_running(const smx_trial *trial)
{
    return trial->status == SMX_OK && !trial->has_converged;
}

static smx_status continue_trial(const tournament *state, smx_model initial, smx_trial *next,
                                 smx_engine **engine)
{
    const smx_config *config = state->context->config;
    const smx_family family = next->candidate.family;
    smx_em_config em = smx_make_search_config(config, state->dataset, family);
    em.thread_count = state->thread_count;
    initial.scales = smx_create_family_scales(&next->pool, config, state->dataset, family);
    SMX_TRY(SMX_POOL_STATUS(&next->pool, &next->error));
    const smx_em_run run = {.rows = state->rows,
                            .initial = &initial,
                            .config = &em,
                            .warm_up_steps = 2,
                            .steps = state->steps - 2,
                            .tolerance = SMX_TUNABLES.search_tolerance};
    SMX_TRY(smx_run_em(state->context, state->dataset, &run, engine, &next->error));
    next->model = smx_mixture_clone(&next->pool, (*engine)->model, family);
    next->has_converged = smx_engine_converged(*engine, run.tolerance);
    next->candidate = smx_score_candidate(config, state->dataset, *engine);
    next->score = next->candidate.criteria[config->options.criterion] +
                  (next->candidate.failure ? DEGENERACY_PENALTY : 0);
    return SMX_POOL_STATUS(&next->pool, &next->error);
}

static void run_survivor(void *argument, size_t index, size_t thread)
{
    const tournament *state = argument;
    smx_trial *trial = &state->trials[state->survivors[index]];
    if (!is_running(trial))
        return;
    const smx_model *initial = trial->model ? trial->model : trial->initial;
    smx_trial next = {.candidate = smx_make_candidate(
                          state->dataset, trial->candidate.family, initial->components,
                          "a covariance is singular, or a component is empty"),
                      .score = INFINITY};
    smx_engine *engine = nullptr;
    next.status = continue_trial(state, *initial, &next, &engine);
    smx_engine_free(engine);
    if (next.status == SMX_CANCELLED && trial->model) { /* it keeps its last result */
        smx_trial_clear(&next);
    } else {
        smx_trial_clear(trial);
        *trial = next;
    }
    smx_report_progress(state->context, thread);
}

static smx_status run_round(void *argument, smx_halving_round *round, smx_error *error)
{
    tournament *state = argument;
    size_t running_count = 0;
    for (size_t i = 0; i < round->survivor_count; i++)
        running_count += is_running(&state->trials[round->survivors[i]]);
    const size_t thread_count = state->dataset->thread_count;
    state->survivors = round->survivors;
    state->steps = SMX_TUNABLES.first_round_steps << round->index;
    state->thread_count = running_count == 1 ? thread_count : 1;
    state->context->monitor->planned_count += running_count;
    smx_parallel_for(round->survivor_count, running_count > 1 ? thread_count : 1, run_survivor,
                     nullptr, state);
    round->is_last = round->index + 1 == state->round_count;
    for (size_t i = 0; i < round->survivor_count; i++) {
        const smx_trial *trial = &state->trials[round->survivors[i]];
        round->scores[round->survivors[i]] = trial->score;
        if (smx_ignore_degeneracy(trial->status) != SMX_OK)
            return smx_forward_error(error, trial->status, &trial->error);
    }
    return smx_poll_cancellation(state->context, error);
}

smx_status smx_run_trials(const smx_context *context, const smx_dataset *dataset,
                          const smx_rows *rows, smx_trial *trials, size_t trial_count,
                          size_t round_count, smx_error *error)
{
    tournament state = {.context = context,
                        .dataset = dataset,
                        .rows = rows,
                        .trials = trials,
                        .round_count = round_count};
    return smx_run_halving(trial_count, run_round, &state, error);
}

bool smx_trial_is_better(const smx_trial *trial, const smx_trial *other)
{
    if (!trial->model || !other->model)
        return trial->model != nullptr;
    return trial->score < other->score - SMX_TUNABLES.tie;
}

void smx_trial_keep_better(smx_trial *best, smx_trial *challenger)
{
    if (best->candidate.components == 0 || smx_trial_is_better(challenger, best)) {
        smx_trial_clear(best);
        *best = *challenger;
        challenger->pool = (smx_pool){};
    }
    smx_trial_clear(challenger);
}

void smx_trial_clear(smx_trial *trial)
{
    smx_pool_free(&trial->pool);
    *trial = (smx_trial){};
}
