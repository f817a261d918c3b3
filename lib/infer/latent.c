#include "infer/latent.h"

#include "base/random.h"
#include "infer/lrt.h"
#include "select/compare.h"
#include "select/select.h"

/* The default number of starts is what the budget affords, within these limits. 50 starts miss an
 * optimum that attracts one in eight with a probability of 0.1%. */
constexpr size_t MAX_START_COUNT = 50;
constexpr size_t MIN_START_COUNT = 4;

typedef struct latent_search {
    const smx_context *context;
    const smx_dataset *dataset;
    smx_pool pool;
    smx_rows patterns;
    smx_family family;
    smx_range range;
    const smx_model *screened; /* NULL, or the winner of smx_select_by_criterion */
    smx_trial *fits;           /* by number of components */
} latent_search;

bool smx_is_latent_analysis(const smx_config *config, const smx_dataset *dataset)
{
    const smx_options *options = &config->options;
    return dataset->class_count == 0 && !options->noise && !options->init &&
           (smx_count_gaussian_features(dataset) == 0 || options->lrt_replicates > 0 ||
            (options->plain && (dataset->multinomials.levels > 0 || options->starts > 1)));
}

static smx_status enlarge_sample(const smx_config *config, smx_dataset *dataset, smx_error *error)
{
    const smx_sampling sampling = {
        .stratum_row_counts = dataset->profile.stratum_row_counts,
        .lower_rank_row_counts = dataset->profile.lower_rank_row_counts,
        .screen = &dataset->screen,
        .unlabelled_count = smx_min(SMX_TUNABLES.max_sample_rows,
                                    SMX_TUNABLES.max_sample_cells / dataset->rows.feature_count),
        .seed = smx_mix_seed(config->options.seed, 0)};
    if (dataset->sampled_row_count >= smx_min(dataset->row_count, sampling.unlabelled_count))
        return SMX_OK;
    SMX_TRY(smx_subset_draw(&dataset->pool, &dataset->rows, &sampling, &dataset->sample, error));
    dataset->sampled_row_count = dataset->sample.rows.local.count;
    return SMX_OK;
}

/* An open range ends two past the lowest criterion of the screening search. It starts from 1 unless
 * there are many clusters. */
static smx_range choose_range(const latent_search *search, const smx_selection_log *log)
{
    if (search->dataset->components.most > 0 || !search->screened)
        return search->dataset->components;
    const smx_criterion criterion = search->context->config->options.criterion;
    const smx_candidate *lowest = log->candidates;
    if (log->candidate_count > 1 && !lowest[1].failure &&
        lowest[1].criteria[criterion] < lowest->criteria[criterion])
        lowest++; /* the winner is listed first, even if it won only by having fewer components */
    const size_t size = lowest->components;
    return (smx_range){size <= SMX_TUNABLES.exhaustive_cluster_count ? 1 : size - 1, size + 2};
}

static size_t choose_start_count(const latent_search *search)
{
    const smx_options *options = &search->context->config->options;
    double cost = 0;
    for (size_t size = search->range.least; size <= search->range.most; size++)
        cost += smx_estimate_start_cost(search->dataset, &search->patterns, search->family, size);
    const size_t affordable_count =
        (size_t)fmin(SMX_TUNABLES.budget / cost, (double)MAX_START_COUNT);
    return options->starts > 0 ? options->starts : smx_max(affordable_count, MIN_START_COUNT);
}

/* The start of the fit with one component: each column's mean and variance. */
static smx_model *create_pooled_start(latent_search *search)
{
    const smx_dataset *dataset = search->dataset;
    smx_model *model = smx_dataset_create_model(&search->pool, dataset, 1, 1, search->family);
    double *scales =
        smx_create_family_scales(&search->pool, search->context->config, dataset, search->family);
    if (search->pool.failed_bytes)
        return nullptr;
    model->weights[0] = 1;
    model->scales = scales;
    for (size_t j = 0; j < model->features; j++) {
        model->means[j] = dataset->units->means[j];
        model->covariances[j * smx_variance_step(model)] = pow(dataset->units->robust_scales[j], 2);
    }
    return model;
}

/* Returns Σ n ln(n / N) over the patterns, or NaN unless they are complete and categorical. */
static double compute_saturated_likelihood(const latent_search *search)
{
    const smx_batch *rows = &search->patterns.local;
    const smx_multinomials *multinomials = &search->dataset->multinomials;
    if (smx_count_gaussian_features(search->dataset) > 0 || search->patterns.covariates)
        return NAN;
    const double total = search->dataset->sample.unlabelled_weight;
    double sum = 0;
    for (size_t i = 0; i < rows->count; i++) {
        if (smx_sum(rows->x + i * rows->stride, multinomials->levels) !=
            (double)multinomials->categories)
            return NAN;
        sum += smx_get_weight(rows, i) * log(smx_get_weight(rows, i) / total);
    }
    return sum;
}

/* For rows with missing Gaussian cells, from which the engine cannot compute it. */
static smx_status measure_entropy(latent_search *search, smx_trial *fit, smx_error *error)
{
    const smx_batch *rows = &search->patterns.local;
    const size_t size = fit->model->components;
    double *cells = SMX_ALLOCATE(&fit->pool, double, smx_multiply_sizes(rows->count, size));
    SMX_TRY(SMX_POOL_STATUS(&fit->pool, error));
    gsl_matrix posteriors = {.size1 = rows->count, .size2 = size, .tda = size, .data = cells};
    SMX_TRY(smx_predict_rows(fit->model, &search->patterns, 0,
                             &(smx_predictions){.posteriors = &posteriors}, error));
    double sum = 0;
    for (size_t i = 0; i < rows->count * size; i++)
        sum += cells[i] > 0 ? smx_get_weight(rows, i / size) * cells[i] * log(cells[i]) : 0;
    fit->candidate.entropy =
        1 + sum / search->dataset->sample.unlabelled_weight / log((double)size);
    return SMX_OK;
}

static smx_status fit_size(latent_search *search, smx_restart_request request, smx_error *error)
{
    const size_t size = request.component_count;
    const double row_weight = search->dataset->row_weight;
    smx_trial *fit = &search->fits[size];
    const smx_trial *smaller = fit - 1;
    request.seed = smx_mix_seed(search->context->config->options.seed, size);
    request.smaller = smaller->model;
    SMX_TRY(smx_run_restarts(search->context, search->dataset, &request, fit, error));
    if (!fit->model) {
        fit->candidate = smx_make_candidate(search->dataset, search->family, size,
                                            "a covariance is singular, or a component is empty");
        return SMX_OK;
    }
    fit->candidate.g_squared = 2 * (compute_saturated_likelihood(search) + fit->score) / row_weight;
    if (search->patterns.has_missing && size > 1)
        SMX_TRY(measure_entropy(search, fit, error));
    if (search->context->config->options.lrt_replicates == 0 || size < search->range.least ||
        !smaller->model || smaller->candidate.failure || fit->candidate.failure)
        return SMX_OK;
    fit->candidate.lrt = fmax(2 * (smaller->score - fit->score), 0);
    return smx_run_lrt(search->context, search->dataset, &request, &fit->candidate.lrt_p, error);
}

static smx_status fit_sizes(latent_search *search, smx_error *error)
{
    const bool is_tested = search->context->config->options.lrt_replicates > 0;
    SMX_TRY(smx_merge_patterns(&search->pool, search->dataset->sample, &search->patterns, error));
    const smx_model *start = create_pooled_start(search);
    SMX_TRY(SMX_POOL_STATUS(&search->pool, error));
    smx_restart_request request = {
        .rows = &search->patterns, .component_count = 1, .pooled = start, .extra = start};
    SMX_TRY(fit_size(search, request, error));
    request.pooled = search->fits[1].model;
    if (!request.pooled)
        return smx_forward_error(error, search->fits[1].status, &search->fits[1].error);
    request.start_count = choose_start_count(search);
    for (size_t size = smx_max(search->range.least - is_tested, 2); size <= search->range.most;
         size++) {
        request.component_count = size;
        request.extra =
            search->screened && search->screened->components == size ? search->screened : nullptr;
        SMX_TRY(fit_size(search, request, error));
    }
    return SMX_OK;
}

static double get_criterion(const smx_config *config, const smx_candidate *candidate)
{
    return candidate->failure ? INFINITY : candidate->criteria[config->options.criterion];
}

/* Lists the new candidates, the winner first, with those of the screening search that they do not
 * replace. */
static smx_status log_candidates(latent_search *search, size_t winner, smx_selection_log *log,
                                 smx_error *error)
{
    const smx_context *context = search->context;
    const size_t capacity = log->candidate_count + search->range.most;
    smx_candidate *unsorted = SMX_ALLOCATE(&search->pool, smx_candidate, capacity);
    double *scores = SMX_ALLOCATE(&search->pool, double, capacity);
    size_t count = 0, *order = SMX_ALLOCATE(&search->pool, size_t, capacity);
    smx_candidate *sorted = SMX_ALLOCATE(context->pool, smx_candidate, capacity);
    size_t *plausible = SMX_ALLOCATE(context->pool, size_t, capacity);
    SMX_TRY(SMX_POOL_STATUS(&search->pool, error));
    SMX_TRY(SMX_POOL_STATUS(context->pool, error));
    for (size_t size = search->range.least; size <= search->range.most; size++)
        if (search->fits[size].candidate.components > 0)
            unsorted[count++] = search->fits[size].candidate;
    const size_t new_count = count;
    for (size_t i = 0; i < log->candidate_count; i++) {
        const smx_candidate *old = &log->candidates[i];
        if (old->family != search->family || old->components < search->range.least ||
            old->components >= search->range.least + new_count)
            unsorted[count++] = *old;
    }
    for (size_t i = 0; i < count; i++) {
        order[i] = i;
        scores[i] = get_criterion(context->config, &unsorted[i]);
    }
    const double limit =
        scores[winner - search->range.least] + SMX_TUNABLES.plausible_criterion_gap;
    scores[winner - search->range.least] = -INFINITY;
    smx_sort_by_score(order, count, scores);
    *log = (smx_selection_log){sorted, count, plausible, .error_without_unlabelled = NAN,
                               .error_with_unlabelled = NAN};
    for (size_t i = 0; i < count; i++) {
        sorted[i] = unsorted[order[i]];
        if (i > 0 && order[i] < new_count && scores[order[i]] < limit)
            plausible[log->other_cluster_count++] = sorted[i].components;
    }
    return SMX_OK;
}

static smx_status export_winner(latent_search *search, smx_solution *solution, smx_error *error)
{
    const smx_context *context = search->context;
    const smx_trial *best = &search->fits[search->range.least];
    for (const smx_trial *fit = best; fit <= search->fits + search->range.most; fit++)
        if (fit->model && (!best->model || get_criterion(context->config, &fit->candidate) <
                                               get_criterion(context->config, &best->candidate)))
            best = fit;
    if (!best->model)
        return smx_forward_error(error, SMX_DEGENERATE, &best->error);
    solution->model = smx_mixture_clone(context->pool, best->model, search->family);
    solution->em = smx_weaken_level_prior(
        search->dataset, smx_make_final_config(context, search->dataset, best->model));
    return log_candidates(search, (size_t)(best - search->fits), &solution->log, error);
}

/* The screening search chooses the family and bounds an open range. Outside a plain fit, it also
 * supplies a start, as it is the better search for many clusters. */
static smx_status select_size(latent_search *search, smx_solution *solution, smx_error *error)
{
    const smx_dataset *dataset = search->dataset;
    const smx_options *options = &search->context->config->options;
    if (options->lrt_replicates > 0)
        SMX_TRY(smx_check_lrt_rows(dataset, error));
    if (!options->plain || dataset->components.most == 0 ||
        __builtin_popcount(dataset->families) > 1)
        SMX_TRY(smx_select_by_criterion(search->context, dataset, solution, error));
    search->screened = solution->model;
    search->family =
        solution->model ? solution->model->family : smx_get_first_family(dataset->families);
    search->range = choose_range(search, &solution->log);
    search->range.most =
        smx_max(smx_min(search->range.most, dataset->sample.rows.local.count), search->range.least);
    search->fits = SMX_ALLOCATE(&search->pool, smx_trial, search->range.most + 1);
    SMX_TRY(SMX_POOL_STATUS(&search->pool, error));
    const smx_status status = fit_sizes(search, error);
    if (status == SMX_CANCELLED && !search->screened)
        (void)export_winner(search, solution, nullptr);
    return status == SMX_OK ? export_winner(search, solution, error) : status;
}

smx_status smx_select_latent_classes(const smx_context *context, smx_dataset *dataset,
                                     smx_solution *solution, smx_error *error)
{
    const smx_options *options = &context->config->options;
    if (options->plain || options->lrt_replicates > 0)
        SMX_TRY(enlarge_sample(context->config, dataset, error));
    latent_search search = {.context = context, .dataset = dataset};
    const smx_status status = select_size(&search, solution, error);
    for (size_t size = 0; search.fits && size <= search.range.most; size++)
        smx_trial_clear(&search.fits[size]);
    smx_pool_free(&search.pool);
    return status;
}
