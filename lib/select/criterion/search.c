/* The search tries the small sizes in turn, probes ever larger ones, and then hill-climbs from the
 * best, one component at a time. */
#include "select/compare.h"
#include "select/criterion/families.h"
#include "select/select.h"

#include <stdlib.h>
#include <string.h>

typedef struct size_search {
    const smx_context *context;
    const smx_dataset *dataset;
    smx_pool pool;
    smx_start_generator generator;
    const smx_model *extra_start;
    smx_range range;
    size_t exhaustive_size; /* every size up to this one is tried */
    double work_limit;
    bool uses_one_se_rule;
    bool uses_position_rule;

    smx_size_result **results; /* by size, up to one past the range; NULL until tried */
    size_t best_size;
    bool is_out_of_budget;
    double score_gaps[SMX_FAMILY_COUNT]; /* to the best family, when each was last tried */
} size_search;

/* The effort of one look at a size. */
typedef struct effort {
    unsigned families;
    size_t random_count;
    size_t round_count;
    double allowance;
} effort;

static const smx_trial *get_trial(const size_search *search, size_t size)
{
    static const smx_trial empty;
    return size <= search->range.most + 1 && search->results[size] ? &search->results[size]->best
                                                                   : &empty;
}

static const smx_trial *get_best_trial(const size_search *search)
{
    return get_trial(search, search->best_size);
}

static double get_remaining_work(const size_search *search)
{
    return search->work_limit - smx_get_spent_work(search->context);
}

static bool has_budget_fraction(const size_search *search, double fraction)
{
    return get_remaining_work(search) > fraction * SMX_TUNABLES.budget;
}

/* Half of the allowance goes to the starts, and half to the families. */
static smx_status try_size(size_search *search, size_t size, effort effort, smx_error *error)
{
    if (!search->results[size])
        search->results[size] = SMX_ALLOCATE(&search->pool, smx_size_result, 1);
    SMX_TRY(SMX_POOL_STATUS(&search->pool, error));
    smx_size_result *result = search->results[size];
    const bool uses_extra_start =
        search->extra_start && search->extra_start->components == size && !result->best.model;
    const smx_family_request request = {.starts = {.size = size,
                                                   .smaller = get_trial(search, size - 1)->model,
                                                   .larger = get_trial(search, size + 1)->model,
                                                   .random_count = effort.random_count,
                                                   .allowance = effort.allowance / 2},
                                        .families = effort.families,
                                        .extra_start =
                                            uses_extra_start ? search->extra_start : nullptr,
                                        .round_count = effort.round_count,
                                        .score_gaps = search->score_gaps};
    const smx_status status = smx_compare_families(&search->generator, &request, result, error);
    for (size_t f = 0; f < SMX_FAMILY_COUNT && effort.families == search->dataset->families; f++)
        if (result->candidates[f].components > 0 && isfinite(result->scores[f]))
            search->score_gaps[f] = result->scores[f] - result->best.score;
    if (size >= search->range.least && size <= search->range.most &&
        smx_trial_is_better(&result->best, get_best_trial(search)))
        search->best_size = size;
    return status;
}

/* Surplus components shrink until the fit is nearly degenerate. If it has the best criterion all
 * the same, they are merged away one at a time. */
static smx_status remove_surplus_components(size_search *search, size_t size, smx_error *error)
{
    const smx_criterion criterion = search->context->config->options.criterion;
    for (; size > search->range.least && has_budget_fraction(search, 0.125); size--) {
        const smx_trial *trial = get_trial(search, size);
        if (!trial->model || !trial->candidate.failure ||
            trial->candidate.criteria[criterion] > get_best_trial(search)->score)
            break;
        const effort effort = {SMX_FAMILY(trial->candidate.family), 0,
                               SMX_TUNABLES.screening_rounds, get_remaining_work(search)};
        SMX_TRY(try_size(search, size - 1, effort, error));
    }
    return SMX_OK;
}

/* The families that go on to another round at a size. */
static unsigned list_surviving_families(const size_search *search, size_t size)
{
    const double *scores =
        size <= search->exhaustive_size ? search->results[size]->scores : search->score_gaps;
    size_t count = 0, order[SMX_FAMILY_COUNT];
    for (size_t f = 0; f < SMX_FAMILY_COUNT; f++)
        if (search->dataset->families & SMX_FAMILY(f))
            order[count++] = f;
    unsigned families = 0;
    for (size_t i = smx_keep_best(order, count, scores); i-- > 0;)
        families |= SMX_FAMILY(order[i]);
    return families;
}

/* Half of the budget is shared among these sizes, in proportion to their cost. */
static smx_status try_small_sizes(size_search *search, smx_error *error)
{
    const size_t class_count = search->dataset->class_count, last = search->exhaustive_size;
    const size_t first = class_count > 0 ? 0 : smx_max(search->range.least - 1, 1);
    const double allowance = get_remaining_work(search) / 2;
    const double total_components =
        (double)(last - first + 1) * ((double)class_count + (double)(first + last) / 2);
    for (size_t size = first; size <= last; size++) {
        const effort effort = {search->dataset->families, SMX_TUNABLES.random_starts,
                               SMX_TUNABLES.screening_rounds,
                               allowance * (double)(class_count + size) / total_components};
        SMX_TRY(try_size(search, size, effort, error));
    }
    return SMX_OK;
}

/* The criterion may worsen and then recover, as on a grid of clusters. So sizes grow by half while
 * they win, or until they have cost half as much as all earlier work. They use the best family, and
 * the simplest, which is the first to gain from many components. */
static smx_status probe_larger_sizes(size_search *search, smx_error *error)
{
    const double remaining = get_remaining_work(search);
    const double reserve = remaining - (SMX_TUNABLES.budget - remaining) / 2;
    const unsigned simplest = SMX_FAMILY(smx_get_first_family(search->dataset->families));
    for (size_t size = search->exhaustive_size;
         size < search->range.most && has_budget_fraction(search, 0.25) &&
         (get_remaining_work(search) > reserve || search->best_size == size);) {
        size = smx_min(size + (size + 1) / 2, search->range.most);
        const effort effort = {SMX_FAMILY(get_best_trial(search)->candidate.family) | simplest, 2,
                               SMX_TUNABLES.screening_rounds, get_remaining_work(search)};
        SMX_TRY(try_size(search, size, effort, error));
        SMX_TRY(remove_surplus_components(search, size, error));
    }
    return SMX_OK;
}

/* The best sizes get longer runs, as a short one may not have reached its optimum. */
static smx_status refine_best_sizes(size_search *search, smx_error *error)
{
    size_t count = 0, *sizes = SMX_ALLOCATE(&search->pool, size_t, search->range.most + 1);
    double *scores = SMX_ALLOCATE(&search->pool, double, search->range.most + 1);
    SMX_TRY(SMX_POOL_STATUS(&search->pool, error));
    for (size_t size = search->range.least; size <= search->range.most; size++)
        if (get_trial(search, size)->model) {
            scores[size] = get_trial(search, size)->score;
            sizes[count++] = size;
        }
    count = smx_keep_best(sizes, count, scores);
    for (size_t i = 0; i < count && (i == 0 || has_budget_fraction(search, 0.25)); i++) {
        const effort effort = {list_surviving_families(search, sizes[i]), 0,
                               SMX_TUNABLES.final_rounds - (i > 0), get_remaining_work(search) / 3};
        SMX_TRY(try_size(search, sizes[i], effort, error));
    }
    return SMX_OK;
}

/* Adds a component, removes one, and removes another, until none of those helps. */
static smx_status hill_climb(size_search *search, smx_error *error)
{
    double last_score = INFINITY;
    for (size_t origin = SIZE_MAX;
         search->best_size != origin || get_best_trial(search)->score < last_score - 1;) {
        origin = search->best_size;
        last_score = get_best_trial(search)->score;
        search->is_out_of_budget = !has_budget_fraction(search, 0.125);
        if (search->is_out_of_budget)
            break;
        for (size_t size = origin + 2;
             size-- > smx_max(origin, 1) - 1 && search->best_size == origin;) {
            const effort effort = {SMX_FAMILY(get_best_trial(search)->candidate.family), 0,
                                   SMX_TUNABLES.screening_rounds + 1, get_remaining_work(search)};
            if (size >= search->range.least && size <= search->range.most)
                SMX_TRY(try_size(search, size, effort, error));
        }
        if (search->best_size == origin)
            SMX_TRY(remove_surplus_components(search, origin - 1, error));
    }
    return SMX_OK;
}

/* Half of a criterion is a penalised sum of the rows' −ln p. */
static smx_status score_rows(const size_search *search, size_t size, smx_score *score,
                             smx_error *error)
{
    const smx_rows *rows = &search->dataset->sample.rows;
    score->total = get_trial(search, size)->score / 2;
    SMX_TRY(smx_predict_rows(get_trial(search, size)->model, rows, 0,
                             &(smx_predictions){.log_densities = score->losses}, error));
    smx_scale(score->losses, score->losses, -1, rows->local.count);
    return SMX_OK;
}

/* Sets `*z` to the best size's advantage over `size`, in paired standard errors (Vuong 1989). */
static smx_status compare_with_best(size_search *search, size_t size, double *z, smx_error *error)
{
    *z = INFINITY;
    if (!get_trial(search, size)->model)
        return SMX_OK;
    const smx_batch *rows = &search->dataset->sample.rows.local;
    double *weights = SMX_ALLOCATE(&search->pool, double, rows->count);
    smx_score best = {.losses = SMX_ALLOCATE(&search->pool, double, rows->count)};
    smx_score other = {.losses = SMX_ALLOCATE(&search->pool, double, rows->count)};
    SMX_TRY(SMX_POOL_STATUS(&search->pool, error));
    for (size_t i = 0; i < rows->count; i++)
        weights[i] = smx_get_weight(rows, i) / search->dataset->row_weight;
    SMX_TRY(score_rows(search, search->best_size, &best, error));
    SMX_TRY(score_rows(search, size, &other, error));
    *z = smx_compare_scores(&(smx_cases){rows->count, weights, weights}, &best, &other);
    return SMX_OK;
}

/* Sampling error decides a close contest, so the fewest clusters win that are within one standard
 * error of the best. */
static smx_status apply_one_se_rule(size_search *search, smx_error *error)
{
    for (size_t size = search->range.least; size < search->best_size; size++) {
        double z;
        SMX_TRY(compare_with_best(search, size, &z, error));
        search->best_size = z < 1 ? size : search->best_size;
    }
    return SMX_OK;
}

/* If the requested clusters are not significantly better than one Gaussian, the likelihood would
 * split the rows by chance features of their distribution. Equal spheres split them by position. */
static smx_status apply_position_rule(size_search *search, smx_error *error)
{
    double z;
    SMX_TRY(try_size(search, 1, (effort){search->dataset->families, 1, 1, SMX_TUNABLES.budget / 8},
                     error));
    SMX_TRY(compare_with_best(search, 1, &z, error));
    if (z >= SMX_TUNABLES.significant_z || get_best_trial(search)->candidate.family == SMX_EII)
        return SMX_OK;
    const effort effort = {SMX_FAMILY(SMX_EII), 2 * SMX_TUNABLES.random_starts,
                           SMX_TUNABLES.final_rounds, SMX_TUNABLES.budget / 8};
    smx_trial_clear(&search->results[search->best_size]->best);
    return try_size(search, search->best_size, effort, error);
}

/* A single candidate needs only a start, which should not cost far more than the final run. */
static smx_status start_single_candidate(size_search *search, smx_error *error)
{
    const smx_dataset *dataset = search->dataset;
    const size_t size = search->range.most;
    const bool has_labels = dataset->class_count > 0;
    const double work =
        SMX_TUNABLES.initialisation_passes *
        smx_estimate_step_cost(&dataset->shape, smx_get_first_family(dataset->families),
                               dataset->row_count, dataset->class_count + size);
    const double allowance = fmin(fmax(work, SMX_TUNABLES.budget / 1000), SMX_TUNABLES.budget);
    effort effort = {dataset->families, 2 * SMX_TUNABLES.random_starts,
                     search->extra_start ? SMX_TUNABLES.screening_rounds : 0,
                     has_labels ? 2 * allowance : allowance};
    for (size_t next = has_labels ? 0 : size; next <= size; next++)
        SMX_TRY(try_size(search, next, effort, error));
    if (has_labels || size == 1 || !get_trial(search, size)->model)
        return SMX_OK;
    /* A split and then a merge move a component from where there are too many. */
    SMX_TRY(try_size(search, size + 1, (struct effort){effort.families, 0, 0, allowance}, error));
    effort.random_count = 0;
    return try_size(search, size, effort, error);
}

static smx_status run_search(size_search *search, smx_error *error)
{
    SMX_TRY(
        smx_start_generator_prepare(search->context, search->dataset, &search->generator, error));
    if (smx_has_single_candidate(search->context->config, search->dataset))
        return start_single_candidate(search, error);
    SMX_TRY(try_small_sizes(search, error));
    if (search->range.least == search->range.most) { /* all the effort goes to one size */
        const effort effort = {list_surviving_families(search, search->best_size),
                               2 * SMX_TUNABLES.random_starts, SMX_TUNABLES.screening_rounds + 1,
                               get_remaining_work(search) / 2};
        SMX_TRY(try_size(search, search->best_size, effort, error));
    }
    if (!get_best_trial(search)->model)
        return SMX_OK;
    SMX_TRY(probe_larger_sizes(search, error));
    SMX_TRY(hill_climb(search, error));
    const smx_candidate climbed = get_best_trial(search)->candidate;
    SMX_TRY(refine_best_sizes(search, error));
    const smx_candidate *refined = &get_best_trial(search)->candidate;
    if (refined->components != climbed.components || refined->family != climbed.family)
        SMX_TRY(hill_climb(search, error));
    if (search->uses_position_rule)
        return apply_position_rule(search, error);
    return search->uses_one_se_rule ? apply_one_se_rule(search, error) : SMX_OK;
}

static int compare_candidates(const void *left, const void *right, void *argument)
{
    const smx_candidate *a = left, *b = right;
    const smx_criterion criterion = *(const smx_criterion *)argument;
    const double gap = a->criteria[criterion] - b->criteria[criterion];
    if (!a->failure != !b->failure)
        return a->failure ? 1 : -1;
    if (!a->failure && fabs(gap) > SMX_TUNABLES.tie)
        return gap < 0 ? -1 : 1;
    if (a->components != b->components)
        return a->components < b->components ? -1 : 1;
    return (int)a->family - (int)b->family;
}

/* Lists the winner first, and then the rest by criterion. */
static void log_candidates(const size_search *search, smx_selection_log *log)
{
    smx_criterion criterion = search->context->config->options.criterion;
    size_t size_count = 0, count = 0;
    for (size_t size = search->range.least; size <= search->range.most; size++)
        size_count += search->results[size] != nullptr;
    smx_candidate *candidates =
        SMX_ALLOCATE(search->context->pool, smx_candidate, size_count * SMX_FAMILY_COUNT);
    if (!candidates)
        return;
    for (size_t size = search->range.least; size <= search->range.most; size++)
        for (size_t f = 0; search->results[size] && f < SMX_FAMILY_COUNT; f++)
            if (search->results[size]->candidates[f].components > 0)
                candidates[count++] = search->results[size]->candidates[f];
    qsort_r(candidates, count, sizeof *candidates, compare_candidates, &criterion);
    size_t rank = 0;
    const smx_candidate *best = &get_best_trial(search)->candidate;
    while (candidates[rank].components != best->components ||
           candidates[rank].family != best->family)
        rank++;
    const smx_candidate winner = candidates[rank];
    memmove(candidates + 1, candidates, rank * sizeof winner);
    candidates[0] = winner;
    log->candidates = candidates;
    log->candidate_count = count;
}

static void log_plausible_sizes(const smx_context *context, smx_selection_log *log)
{
    const smx_criterion criterion = context->config->options.criterion;
    const smx_candidate *winner = log->candidates, *end = winner + log->candidate_count;
    size_t *sizes = log->other_cluster_counts =
        SMX_ALLOCATE(context->pool, size_t, log->candidate_count);
    for (const smx_candidate *candidate = winner; sizes && candidate < end; candidate++) {
        if (candidate->failure || candidate->criteria[criterion] - winner->criteria[criterion] >
                                      SMX_TUNABLES.plausible_criterion_gap)
            break;
        bool is_listed = candidate->components == winner->components;
        for (size_t i = 0; i < log->other_cluster_count; i++)
            is_listed |= sizes[i] == candidate->components;
        if (!is_listed)
            sizes[log->other_cluster_count++] = candidate->components;
    }
}

static smx_status export_winner(const size_search *search, bool is_open, smx_solution *solution,
                                smx_error *error)
{
    const smx_context *context = search->context;
    const smx_model *winner = get_best_trial(search)->model;
    solution->model = smx_mixture_clone(context->pool, winner, winner->family);
    solution->em = smx_make_final_config(context, search->dataset, winner);
    solution->reached_limit =
        is_open && (search->is_out_of_budget ? search->best_size > search->exhaustive_size
                                             : search->best_size == SMX_MOST_CLUSTERS);
    log_candidates(search, &solution->log);
    if (search->dataset->class_count == 0 && solution->log.candidates)
        log_plausible_sizes(context, &solution->log);
    return SMX_POOL_STATUS(context->pool, error);
}

static smx_range get_size_range(const smx_config *config, const smx_dataset *dataset, bool is_open)
{
    const smx_subset *sample = &dataset->sample;
    smx_range range = dataset->class_count > 0 ? config->options.new_classes : dataset->components;
    if (is_open) { /* starts need a few rows for each cluster */
        const size_t supported =
            smx_min(sample->rows.local.count, SMX_TUNABLES.min_sample_rows) / 8;
        range = (smx_range){1, smx_min(smx_max(supported, SMX_TUNABLES.exhaustive_cluster_count),
                                       SMX_MOST_CLUSTERS)};
    }
    const size_t unlabelled_count = config->options.unlabelled_weight == 0
                                        ? 0
                                        : sample->rows.local.count - sample->labelled_row_count;
    range.most = smx_max(smx_min(range.most, unlabelled_count), range.least);
    return range;
}

smx_status smx_select_by_criterion(const smx_context *context, const smx_dataset *dataset,
                                   smx_solution *solution, smx_error *error)
{
    const smx_options *options = &context->config->options;
    const bool is_open = dataset->class_count == 0 && dataset->components.most == 0;
    const smx_range range = get_size_range(context->config, dataset, is_open);
    const bool is_default =
        !options->plain && options->families == 0 && options->criterion == SMX_BIC;
    size_search search = {
        .context = context,
        .dataset = dataset,
        .extra_start = solution->model,
        .range = range,
        .exhaustive_size =
            is_open ? smx_min(SMX_TUNABLES.exhaustive_cluster_count, range.most) : range.most,
        .work_limit = smx_get_spent_work(context) + SMX_TUNABLES.budget,
        .uses_one_se_rule = is_open && is_default,
        .uses_position_rule = is_default && options->lrt_replicates == 0 &&
                              options->components.most == 0 && dataset->class_count == 0 &&
                              range.least == range.most && range.least > 1,
        .best_size = range.least};
    search.results = SMX_ALLOCATE(&search.pool, smx_size_result *, range.most + 2);
    SMX_TRY(SMX_POOL_STATUS(&search.pool, error));

    smx_status status = run_search(&search, error);
    const smx_trial *best = get_best_trial(&search);
    if (best->model && (status == SMX_OK || status == SMX_CANCELLED)) {
        const smx_status export_status = export_winner(&search, is_open, solution, error);
        status = export_status == SMX_OK ? status : export_status;
    } else if (status == SMX_OK && best->status != SMX_OK) {
        status = smx_forward_error(error, SMX_DEGENERATE, &best->error);
    } else if (status == SMX_OK) {
        status = SMX_FAIL(error, SMX_DEGENERATE,
                          "there are too few rows (%zu) for any candidate of %zu components; use "
                          "fewer components or a simpler covariance",
                          dataset->row_count,
                          smx_count_components(context->config, dataset, range.least));
    }
    for (size_t size = 0; size <= range.most + 1; size++)
        if (search.results[size])
            smx_trial_clear(&search.results[size]->best);
    smx_pool_free(&search.generator.pool);
    smx_pool_free(&search.pool);
    return status;
}
