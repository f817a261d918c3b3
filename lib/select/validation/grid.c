#include "select/validation/grid.h"

#include "base/random.h"

/* In pseudo-rows per feature. Any leading part of the list covers the range evenly. */
static const smx_grid_shrinkage shrinkages[SMX_MAX_SHRINKAGES] = {
    {{2, 0.5}, 1},    {{INFINITY, 0.02}, 1}, {{0.3, 0.1}, 1}, {{INFINITY, 0.5}, 1},
    {{0.3, 0.02}, 1}, {{INFINITY, 3}, 0.3},  {{2, 0.02}, 1},  {{0.3, 0.5}, 1},
};

static void list_shrinkages(smx_grid *grid, double feature_count)
{
    for (size_t i = 0; i < SMX_MAX_SHRINKAGES; i++) {
        smx_prior_strengths strengths = shrinkages[i].strengths;
        strengths.pooling *= feature_count;
        strengths.decorrelation =
            strengths.decorrelation * feature_count + (strengths.decorrelation > 0.1);
        if (grid->family == SMX_TIED)
            strengths.pooling = INFINITY;
        else if (grid->family != SMX_FULL && isinf(strengths.pooling))
            strengths.pooling = 1000; /* this family cannot share its covariance exactly */
        bool is_listed = false;
        for (size_t s = 0; s < grid->shrinkage_count; s++)
            is_listed |= grid->shrinkages[s].strengths.pooling == strengths.pooling &&
                         grid->shrinkages[s].strengths.decorrelation == strengths.decorrelation;
        if (!is_listed)
            grid->shrinkages[grid->shrinkage_count++] =
                (smx_grid_shrinkage){strengths, shrinkages[i].prior_weight};
    }
}

/* The middle weight makes all the unlabelled rows count as much as all the labelled ones. */
static void list_weights(smx_grid *grid, const smx_dataset *dataset, double requested)
{
    const double max_weight = requested == SMX_CHOOSE_WEIGHT ? 1 : requested;
    grid->weight_count = 1;
    if (dataset->unlabelled_row_count == 0 || max_weight == 0)
        return;
    const double balanced = dataset->labelled_weight / dataset->unlabelled_weight;
    if (2 * balanced < max_weight)
        grid->weights[grid->weight_count++] = balanced;
    grid->first_eligible_weight = requested == SMX_CHOOSE_WEIGHT ? 0 : grid->weight_count;
    grid->weights[grid->weight_count++] = max_weight;
}

smx_grid smx_make_grid(const smx_validation *validation, smx_family family, size_t per_class)
{
    const smx_dataset *dataset = validation->dataset;
    smx_grid grid = {.family = family, .per_class = per_class};
    list_shrinkages(&grid, (double)dataset->rows.feature_count);
    list_weights(&grid, dataset, validation->unlabelled_weight);
    return grid;
}

smx_grid smx_make_local_grid(const smx_dataset *dataset, size_t per_class)
{
    return (smx_grid){
        .family = SMX_EEI,
        .per_class = per_class,
        .shrinkage_count = 1,
        .shrinkages = {{{INFINITY, 2 * (double)dataset->sample.labelled_row_count}, 1}},
        .weight_count = 1};
}

/* A component with no more rows than features fits them so closely that EM moves none. */
static size_t count_steps(const smx_dataset *dataset, const smx_grid *grid, size_t weight)
{
    const bool has_missing = dataset->sample.rows.has_missing;
    if (weight > 0)
        return SMX_TUNABLES.validation_steps;
    if (grid->per_class == 1 && !has_missing && dataset->soft_row_count == 0)
        return 1;
    const size_t rows_per_feature = dataset->sample.labelled_row_count /
                                    (grid->per_class * dataset->class_count) /
                                    dataset->rows.feature_count;
    return smx_min(smx_max(rows_per_feature, has_missing ? SMX_TUNABLES.first_round_steps : 1),
                   SMX_TUNABLES.validation_steps);
}

/* Complete rows of a class with one component are summed once, and all others at every step. */
double smx_estimate_grid_cost(const smx_dataset *dataset, const smx_grid *grid)
{
    const smx_row_shape *shape = &dataset->shape;
    const size_t component_count = grid->per_class * dataset->class_count;
    const size_t labelled_count = dataset->sample.labelled_row_count;
    const size_t held_out_count = labelled_count / SMX_TUNABLES.fold_count;
    const size_t unlabelled_count =
        dataset->sample.rows.local.count - labelled_count + held_out_count;
    const bool are_fixed = grid->per_class == 1 && !dataset->sample.rows.has_missing;
    const double labelled =
        are_fixed
            ? 0
            : (double)labelled_count * smx_estimate_row_cost(shape, grid->family, grid->per_class);
    const double supervised =
        labelled + smx_estimate_mstep_cost(shape, grid->family, component_count);
    const double mixed =
        labelled + smx_estimate_step_cost(shape, grid->family, unlabelled_count, component_count);
    const double scoring =
        (double)held_out_count * smx_estimate_row_cost(shape, grid->family, component_count) / 2;
    return (double)count_steps(dataset, grid, 0) * supervised +
           (double)((grid->weight_count - 1) * SMX_TUNABLES.validation_steps) * mixed +
           (double)grid->weight_count * scoring;
}

smx_em_config smx_make_grid_config(const smx_validation *validation, smx_grid_point point)
{
    const smx_grid *grid = point.grid;
    return smx_make_classifier_config(validation->context->config, validation->dataset,
                                      grid->family, grid->shrinkages[point.shrinkage].strengths,
                                      grid->weights[point.weight], validation->class_priors);
}

/* The sample may hold labelled and unlabelled rows in other proportions than the table does. */
smx_em_config smx_make_path_config(const smx_path *path, size_t shrinkage, size_t weight)
{
    const smx_dataset *dataset = path->validation->dataset;
    const smx_subset *sample = &dataset->sample;
    const smx_grid_point point = {path->grid, shrinkage, weight};
    smx_em_config em = smx_make_grid_config(path->validation, point);
    if (sample->unlabelled_weight > 0)
        em.unlabelled_weight *= (dataset->unlabelled_weight / sample->unlabelled_weight) /
                                (dataset->labelled_weight / sample->labelled_weight);
    em.thread_count = path->thread_count;
    em.accelerate = false;
    return em;
}

/* Of several k-means runs, the one with the lowest variance wins. */
static smx_status initialise_path(smx_path *path, smx_error *error)
{
    const smx_context *context = path->validation->context;
    const smx_dataset *dataset = path->validation->dataset;
    const smx_options *options = &context->config->options;
    const size_t per_class = path->grid->per_class;
    size_t *sizes = SMX_ALLOCATE(&path->pool, size_t, dataset->class_count);
    double *scales =
        smx_create_family_scales(&path->pool, context->config, dataset, path->grid->family);
    SMX_TRY(SMX_POOL_STATUS(&path->pool, error));
    for (size_t c = 0; c < dataset->class_count; c++) {
        const size_t supported =
            dataset->sample.stratum_row_counts[c] / SMX_TUNABLES.labels_per_component;
        sizes[c] = options->per_class ? per_class : smx_min(per_class, smx_max(supported, 1));
    }
    for (size_t i = 0; i < (per_class == 1 ? 1 : smx_max(options->starts, 1)); i++) {
        const smx_kmeans_request request = {&path->validation->points, path->rows, sizes,
                                            smx_mix_seed(options->seed, i),
                                            SMX_TUNABLES.kmeans_steps};
        smx_model *model;
        SMX_TRY(smx_run_kmeans(&path->pool, context, dataset, &request, &model, error));
        model->scales = scales;
        if (i == 0 || model->covariances[0] < path->initial->covariances[0] * (1 - 1e-6))
            path->initial = model;
    }
    return SMX_OK;
}

/* The last step is an M-step alone, as nothing needs the moments that would follow it. */
static smx_status fit_point(smx_path *path, size_t shrinkage, size_t weight, smx_error *error)
{
    const smx_validation *validation = path->validation;
    const smx_em_config em = smx_make_path_config(path, shrinkage, weight);
    if (!path->engine) { /* the default shrinkage is not tied, so its moments serve every other */
        const smx_em_config first = smx_make_path_config(path, 0, 0);
        const smx_em_run start = {.rows = path->rows, .initial = path->initial, .config = &first};
        SMX_TRY(smx_run_em(validation->context, validation->dataset, &start, &path->engine, error));
    }
    const smx_em_run run = {.rows = path->rows,
                            .initial = weight == 0 ? path->initial : nullptr,
                            .config = &em,
                            .steps = count_steps(validation->dataset, path->grid, weight) - 1,
                            .tolerance = SMX_TUNABLES.coarse_tolerance};
    /* If only missing cells are latent, the last shrinkage's moments serve this one too. */
    const bool reuses_moments = weight == 0 && path->position.grid == path->grid &&
                                path->position.weight == 0 && path->grid->per_class == 1 &&
                                validation->dataset->soft_row_count == 0;
    path->position = (smx_grid_point){};
    if (reuses_moments)
        smx_engine_reconfigure(path->engine, &em);
    else
        SMX_TRY(smx_run_em(validation->context, validation->dataset, &run, &path->engine, error));
    SMX_TRY(smx_poll_cancellation(validation->context, error));
    SMX_TRY(smx_engine_maximise(path->engine, error));
    path->position = (smx_grid_point){path->grid, shrinkage, weight};
    return SMX_OK;
}

smx_status smx_path_advance(smx_path *path, size_t shrinkage, size_t weight, smx_error *error)
{
    if (!path->initial)
        SMX_TRY(initialise_path(path, error));
    const smx_grid_point from = path->position;
    const bool continues =
        from.grid == path->grid && from.shrinkage == shrinkage && from.weight <= weight;
    for (size_t next = continues ? from.weight + 1 : 0; next <= weight; next++)
        SMX_TRY(fit_point(path, shrinkage, next, error));
    return SMX_OK;
}

void smx_path_close(smx_path *path)
{
    smx_engine_free(path->engine);
    smx_pool_free(&path->pool);
}

/* Successive halving of shrinkages, whose resource is the number of folds. */
typedef struct grid_scoring {
    const smx_validation *validation;
    smx_grid *grid;
    size_t first_shrinkage;
    size_t fold_count; /* completed so far */
    double remaining_fits;
    const smx_halving_round *round;
} grid_scoring;

static smx_status learn_grid(void *argument, size_t fold, size_t thread, smx_error *error)
{
    const grid_scoring *state = argument;
    const smx_folds *folds = &state->validation->folds;
    smx_path path = {.validation = state->validation,
                     .grid = state->grid,
                     .rows = &folds->folds[fold].training,
                     .thread_count = 1};
    smx_status status = SMX_OK;
    for (size_t i = 0; i < state->round->survivor_count && status == SMX_OK; i++) {
        const size_t s = state->first_shrinkage + state->round->survivors[i];
        for (size_t w = 0; w < state->grid->weight_count && status == SMX_OK; w++) {
            status = smx_path_advance(&path, s, w, error);
            if (status == SMX_OK)
                status = smx_predict_fold(folds, fold, path.engine->model, &path.engine->density,
                                          &state->grid->predictions[s][w], error);
        }
        status = smx_ignore_degeneracy(status);
        smx_report_progress(state->validation->context, thread);
    }
    smx_path_close(&path);
    return status;
}

/* A round that cannot afford all the remaining folds adds two, one for each of two threads. */
static smx_status run_round(void *argument, smx_halving_round *round, smx_error *error)
{
    grid_scoring *state = argument;
    const smx_validation *validation = state->validation;
    smx_grid *grid = state->grid;
    const size_t count = round->survivor_count, first = state->fold_count;
    const size_t remaining = validation->folds.count - first;
    round->is_last =
        count == 1 || remaining <= 2 || (double)(remaining * count) <= state->remaining_fits;
    const size_t added = round->is_last ? remaining : 2;
    state->fold_count += added;
    state->remaining_fits -= (double)(added * count);
    state->round = round;
    validation->context->monitor->planned_count += added * count;
    SMX_TRY(smx_cross_validate(validation->dataset, first, state->fold_count, learn_grid, state,
                               error));
    for (size_t s = state->first_shrinkage; s < grid->scored_count; s++) {
        double *score = &round->scores[s - state->first_shrinkage];
        *score = INFINITY;
        for (size_t w = 0; w < grid->weight_count; w++) {
            smx_score_folds(&validation->folds, state->fold_count, &grid->predictions[s][w]);
            if (w >= grid->first_eligible_weight)
                *score = fmin(*score, grid->predictions[s][w].brier.total);
        }
    }
    return SMX_OK;
}

smx_status smx_score_grid(const smx_validation *validation, smx_grid *grid, size_t count,
                          double allowance, smx_error *error)
{
    smx_pool *pool = validation->context->pool;
    grid_scoring state = {.validation = validation,
                          .grid = grid,
                          .first_shrinkage = grid->scored_count,
                          .remaining_fits =
                              allowance / smx_estimate_grid_cost(validation->dataset, grid)};
    /* One shrinkage must be able to finish, and each other to have one round. */
    size_t added = 0;
    for (; grid->scored_count < smx_min(count, grid->shrinkage_count) &&
           (grid->scored_count == 0 ||
            (double)(validation->folds.count + 2 * added) <= state.remaining_fits);
         added++, grid->scored_count++)
        for (size_t w = 0; w < grid->weight_count; w++)
            grid->predictions[grid->scored_count][w] =
                smx_create_out_of_fold(pool, &validation->folds);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    return smx_run_halving(added, run_round, &state, error);
}

smx_grid_point smx_find_best_among(const smx_grid *grid, size_t first, size_t end)
{
    smx_grid_point best = {grid, 0, first};
    for (smx_grid_point point = best; point.shrinkage < grid->scored_count; point.shrinkage++)
        for (point.weight = first; point.weight < end; point.weight++)
            if (smx_get_predictions(point)->brier.total <
                smx_get_predictions(best)->brier.total - SMX_TUNABLES.tie)
                best = point;
    return best;
}
