/* Selects a classifier's family and its components per class. Each choice goes to
 * the simpler structure unless the other wins by a paired standard error. */
#include "select/select.h"
#include "select/validation/grid.h"

typedef struct structure_search {
    smx_validation *validation;
    double work_limit;
} structure_search;

static double get_remaining_work(const structure_search *search)
{
    return search->work_limit - smx_get_spent_work(search->validation->context);
}

static const smx_score *get_best_score(const smx_grid *grid)
{
    return &smx_get_predictions(smx_find_best_point(grid))->brier;
}

static bool is_clearly_better(const smx_validation *validation, const smx_grid *grid,
                              const smx_grid *baseline)
{
    return smx_compare_scores(&validation->folds.cases, get_best_score(grid),
                              get_best_score(baseline)) > 1;
}

static bool is_affordable(const smx_validation *validation, const smx_grid *grid, double allowance)
{
    return (double)validation->folds.count * smx_estimate_grid_cost(validation->dataset, grid) <=
           allowance;
}

/* Makes a copy of `grid`, with its leading shrinkages scored. */
static smx_status score_new_grid(smx_validation *validation, const smx_grid *grid,
                                 size_t shrinkage_count, double allowance, smx_grid **scored,
                                 smx_error *error)
{
    *scored = smx_pool_copy(validation->context->pool, grid, 1, sizeof *grid);
    SMX_TRY(SMX_POOL_STATUS(validation->context->pool, error));
    (*scored)->previous = validation->last;
    validation->last = *scored;
    return smx_score_grid(validation, *scored, shrinkage_count, allowance, error);
}

/* The families are tried from the fewest parameters to the most, on half of the budget. */
static smx_status select_family(const structure_search *search, smx_grid **best, smx_error *error)
{
    smx_validation *validation = search->validation;
    const smx_config *config = validation->context->config;
    const smx_dataset *dataset = validation->dataset;
    const size_t per_class = smx_max(config->options.per_class, 1);
    size_t order[SMX_FAMILY_COUNT], count = 0;
    double parameter_counts[SMX_FAMILY_COUNT];
    for (smx_family family = 0; family < SMX_FAMILY_COUNT; family++) {
        parameter_counts[family] =
            (double)smx_count_parameters(dataset, family, per_class * dataset->class_count, false);
        if (dataset->families & SMX_FAMILY(family))
            order[count++] = family;
    }
    smx_sort_by_score(order, count, parameter_counts);
    const size_t shrinkage_count =
        count > 1 ? SMX_TUNABLES.screening_shrinkages : SMX_MAX_SHRINKAGES;
    *best = nullptr;
    for (size_t i = 0; i < count; i++) {
        const smx_grid grid = smx_make_grid(validation, (smx_family)order[i], per_class);
        const double allowance =
            (get_remaining_work(search) - validation->budget / 2) / (double)(count - i);
        if (*best && !is_affordable(validation, &grid, 2 * allowance))
            continue;
        smx_grid *scored;
        SMX_TRY(score_new_grid(validation, &grid, shrinkage_count, allowance, &scored, error));
        if (!*best || is_clearly_better(validation, scored, *best))
            *best = scored;
    }
    if (count > 1)
        SMX_TRY(smx_score_grid(validation, *best, SMX_MAX_SHRINKAGES,
                               get_remaining_work(search) / 3, error));
    if (!*best || !isfinite(get_best_score(*best)->total))
        return SMX_FAIL(error, SMX_DEGENERATE,
                        "every candidate is degenerate on the %zu labelled rows",
                        dataset->labelled_row_count);
    return SMX_OK;
}

/* Whether a grid does little better than the priors alone, as too few components do on a
 * chequerboard. A round without improvement then says nothing about more components. */
static bool is_near_chance(const smx_folds *folds, const smx_grid *grid)
{
    const double chance = 1 - smx_dot(folds->priors, folds->priors, folds->class_count);
    return get_best_score(grid)->total > 0.9 * chance * folds->effective_size;
}

static size_t count_largest_class(const smx_dataset *dataset)
{
    size_t count = 0;
    for (size_t c = 0; c < dataset->class_count; c++)
        count = smx_max(count, dataset->sample.stratum_row_counts[c]);
    return count;
}

/* Doubles the components until that does harm, or has twice brought no clear improvement. */
static smx_status select_components(const structure_search *search, smx_grid **best,
                                    smx_error *error)
{
    smx_validation *validation = search->validation;
    const smx_dataset *dataset = validation->dataset;
    const size_t max_size =
        smx_min(SMX_TUNABLES.max_class_components,
                count_largest_class(dataset) / (SMX_TUNABLES.labels_per_component + 1));
    for (size_t size = 2, failure_count = 0; size <= max_size; size *= 2) {
        smx_grid grid = smx_make_grid(validation, (*best)->family, size);
        const double allowance = get_remaining_work(search) * (failure_count > 0 ? 0.1 : 0.7);
        if ((failure_count >= 2 && !is_near_chance(&validation->folds, *best)) ||
            smx_count_parameters(dataset, grid.family, size * dataset->class_count, false) >
                SMX_TUNABLES.max_parameters ||
            !is_affordable(validation, &grid, allowance) ||
            get_best_score(*best)->total <= SMX_TUNABLES.min_standard_error)
            break;
        smx_grid *scored;
        SMX_TRY(score_new_grid(validation, &grid, SMX_TUNABLES.screening_shrinkages, allowance,
                               &scored, error));
        const bool does_harm = get_best_score(scored)->total > get_best_score(*best)->total;
        *best = is_clearly_better(validation, scored, *best) ? scored : *best;
        failure_count = scored == *best ? 0 : failure_count + 1 + does_harm;
    }
    if (*best == validation->simple)
        return SMX_OK;
    return smx_score_grid(validation, *best, SMX_MAX_SHRINKAGES, get_remaining_work(search), error);
}

/* A local model is a poor density, so it is never the model. But it errs on other rows than the
 * model does, and so may join the ensemble. */
static smx_status score_local_model(smx_validation *validation, smx_error *error)
{
    const size_t supported =
        count_largest_class(validation->dataset) / SMX_TUNABLES.labels_per_component;
    smx_grid grid = smx_make_local_grid(validation->dataset,
                                        smx_min(supported, SMX_TUNABLES.max_class_components));
    const double allowance = validation->budget / 4;
    if (!smx_is_enabled(validation->context->config, SMX_LOCAL_MEMBER) || grid.per_class < 2 ||
        !is_affordable(validation, &grid, allowance))
        return SMX_OK;
    smx_grid *scored;
    SMX_TRY(score_new_grid(validation, &grid, grid.shrinkage_count, allowance, &scored, error));
    validation->local = scored;
    return SMX_OK;
}

static smx_status select_structure(smx_validation *validation, smx_error *error)
{
    const structure_search search = {validation,
                                     smx_get_spent_work(validation->context) + validation->budget};
    smx_grid *best;
    SMX_TRY(select_family(&search, &best, error));
    validation->simple = best;
    if (validation->context->config->options.per_class == 0) {
        SMX_TRY(select_components(&search, &best, error));
        SMX_TRY(score_local_model(validation, error));
    }
    validation->best = best;
    return SMX_OK;
}

/* As many folds as are useful and affordable, and at least two, as an unvalidated fit has no
 * calibration. With fewer than four rows to hold out, the default candidate is a better guide. */
static size_t count_folds(const smx_validation *validation)
{
    const smx_dataset *dataset = validation->dataset;
    const size_t row_count = smx_count_testable_rows(&dataset->sample);
    const size_t usual = SMX_TUNABLES.fold_count;
    const double affordable = validation->budget / 2 /
                              smx_estimate_grid_cost(dataset, validation->best) /
                              (double)SMX_TUNABLES.screening_shrinkages;
    if (row_count < 4 || dataset->class_count < 2)
        return 0;
    if (row_count > SMX_TUNABLES.min_two_fold_labels || affordable < (double)usual)
        return 2;
    if (row_count < usual)
        return row_count;
    const bool repeats =
        row_count <= SMX_TUNABLES.max_repeated_labels && affordable >= (double)(4 * usual);
    return repeats ? 2 * usual : usual;
}

smx_status smx_select_by_validation(const smx_context *context, const smx_dataset *dataset,
                                    smx_solution *solution, smx_error *error)
{
    smx_pool *pool = context->pool;
    const smx_family family = dataset->families & SMX_FAMILY(SMX_FULL)
                                  ? SMX_FULL
                                  : smx_get_first_family(dataset->families);
    const double weight = context->config->options.unlabelled_weight;
    const double budget_factor = (double)dataset->sample.labelled_row_count /
                                 (double)dataset->class_count / SMX_TUNABLES.labels_per_budget;
    const smx_validation initial = {
        .context = context,
        .dataset = dataset,
        .class_priors = solution->class_priors,
        .points = smx_standardise_rows(pool, &dataset->sample.rows, dataset->units->means,
                                       dataset->units->deviations),
        .budget =
            SMX_TUNABLES.budget * fmin(fmax(budget_factor, 1), SMX_TUNABLES.max_budget_factor),
        .unlabelled_weight = weight == SMX_CHOOSE_WEIGHT && solution->has_novel_rows ? 0 : weight};
    smx_validation *validation = smx_pool_copy(pool, &initial, 1, sizeof initial);
    smx_grid *default_grid = SMX_ALLOCATE(pool, smx_grid, 1);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    *default_grid =
        smx_make_grid(validation, family, smx_max(context->config->options.per_class, 1));
    validation->best = default_grid;
    solution->validation = validation;
    const size_t fold_count = count_folds(validation);
    if (fold_count == 0)
        return SMX_OK;
    SMX_TRY(smx_create_folds(pool, context->config, dataset, fold_count, nullptr,
                             &validation->folds, error));
    if (validation->folds.count == 0) /* the replicates of each class form one group */
        return SMX_OK;
    SMX_TRY(select_structure(validation, error));

    const smx_grid *best = validation->best;
    solution->log.error_without_unlabelled =
        smx_get_predictions(smx_find_best_among(best, 0, 1))->error;
    if (best->weight_count > 1)
        solution->log.error_with_unlabelled =
            smx_get_predictions(smx_find_best_among(best, 1, best->weight_count))->error;
    return SMX_OK;
}
