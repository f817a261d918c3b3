#include "graph/merge.h"
#include "graph/overcomplete.h"
#include "graph/shapes.h"
#include "graph/spectral.h"
#include "graph/stages.h"
#include "graph/tails.h"

#include <gsl/gsl_statistics_double.h>

/* Groups replace single Gaussians only if they cut this much less, which is more than chance. */
constexpr double MAX_CUT_RATIO = 0.8;

/* A smaller group than this fraction of the mean is an island of outliers, whose cut is always low.
 */
constexpr double MIN_RELATIVE_SIZE = 0.1;

/* Other numbers of clusters are plausible if a threshold this many times off would give them. */
constexpr double THRESHOLD_FACTOR = 2;

typedef struct grouping {
    const smx_context *context;
    const smx_dataset *dataset;
    smx_pool pool;
    const smx_model *baseline;
    smx_rows rows;
    smx_component_graph graph;
    smx_hierarchy valleys;
    const smx_model *merged;
} grouping;

/* Of the `count` groups by valleys and those by spectral clustering, takes whichever cut less. If
 * the valleys alone give that many, they are preferred unless the others are clearly cleaner. */
static smx_status group_by_lower_cut(grouping *state, size_t count, bool prefers_valleys,
                                     double *cut, smx_error *error)
{
    const smx_model *by_valleys = smx_cut_hierarchy(&state->pool, &state->valleys, count);
    const smx_model *spectral = smx_is_enabled(state->context->config, SMX_SPECTRAL_GROUPING)
                                    ? smx_group_spectrally(&state->pool, &state->graph, count)
                                    : nullptr;
    SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
    double spectral_cut = INFINITY;
    SMX_TRY(smx_compute_normalised_cut(&state->graph, by_valleys, cut, error));
    if (spectral)
        SMX_TRY(smx_compute_normalised_cut(&state->graph, spectral, &spectral_cut, error));
    state->merged =
        spectral_cut < (prefers_valleys ? MAX_CUT_RATIO : 1) * *cut ? spectral : by_valleys;
    *cut = fmin(*cut, spectral_cut);
    return SMX_OK;
}

/* For a number of clusters that the valleys do not suggest by themselves. */
static smx_status try_cluster_count(grouping *state, size_t count, smx_error *error)
{
    bool is_better = false;
    if (state->graph.node_count > count)
        SMX_TRY(smx_fits_better(state->dataset, &state->graph, state->baseline, &is_better, error));
    if (!is_better)
        return SMX_OK;
    double cut, baseline_cut;
    SMX_TRY(group_by_lower_cut(state, count, false, &cut, error));
    SMX_TRY(smx_compute_normalised_cut(&state->graph, state->baseline, &baseline_cut, error));
    double *fractions = SMX_ALLOCATE(&state->pool, double, state->merged->classes);
    SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
    SMX_TRY(smx_measure_occupancy(&state->rows, state->merged, fractions, error));
    if (cut > MAX_CUT_RATIO * baseline_cut ||
        gsl_stats_min(fractions, 1, count) < MIN_RELATIVE_SIZE / (double)count)
        state->merged = nullptr;
    return SMX_OK;
}

/* Joins heavy tails to their parents, if that leaves at least `min_count` clusters. */
static smx_status join_tails(grouping *state, size_t min_count, smx_error *error)
{
    const smx_model *baseline = state->baseline;
    if (!smx_is_enabled(state->context->config, SMX_HEAVY_TAILS))
        return SMX_OK;
    const size_t *parents = smx_attach_tails(&state->pool, baseline);
    const smx_model *grouped =
        parents ? smx_group_components(&state->pool, baseline, parents) : nullptr;
    SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
    if (grouped && grouped->classes < baseline->classes &&
        smx_count_gaussian_classes(grouped) >= min_count)
        state->merged = grouped;
    return SMX_OK;
}

static smx_status log_other_counts(const grouping *state, smx_selection_log *log, smx_error *error)
{
    size_t *others = log->other_cluster_counts = SMX_ALLOCATE(state->context->pool, size_t, 3);
    SMX_TRY(SMX_POOL_STATUS(state->context->pool, error));
    const double threshold_factors[] = {1, THRESHOLD_FACTOR, 1 / THRESHOLD_FACTOR};
    log->other_cluster_count = 0;
    for (size_t i = 0; i < 3; i++) {
        const size_t count = smx_count_prominent_groups(&state->valleys, threshold_factors[i]);
        if (count != smx_count_gaussian_classes(state->merged) &&
            (i == 0 || count != smx_count_prominent_groups(&state->valleys, 1)))
            others[log->other_cluster_count++] = count;
    }
    return SMX_OK;
}

static smx_status choose_grouping(grouping *state, smx_range requested, bool has_fixed_components,
                                  smx_error *error)
{
    const smx_dataset *dataset = state->dataset;
    const smx_model *mixture = state->baseline;
    SMX_TRY(
        smx_draw_graph_rows(&state->pool, state->context->config, dataset, &state->rows, error));
    if (!has_fixed_components)
        SMX_TRY(smx_fit_overcomplete_mixture(&state->pool, state->context, dataset, &state->rows,
                                             &mixture, error));
    if (!mixture)
        return SMX_OK;
    SMX_TRY(smx_build_component_graph(&state->pool, dataset, &state->rows, mixture, &state->graph,
                                      error));
    smx_merge_by_valleys(&state->pool, &state->graph, &state->valleys);
    SMX_TRY(SMX_POOL_STATUS(&state->pool, error));

    const size_t prominent_count = smx_count_prominent_groups(&state->valleys, 1);
    const size_t count = requested.most
                             ? smx_min(smx_max(prominent_count, requested.least), requested.most)
                             : prominent_count;
    const smx_model *grouped =
        smx_cut_hierarchy(&state->pool, &state->valleys, smx_min(count, mixture->components));
    SMX_TRY(SMX_POOL_STATUS(&state->pool, error));
    bool are_shapes = false;
    if (count >= smx_count_prominent_groups(&state->valleys, THRESHOLD_FACTOR) &&
        count <= smx_count_prominent_groups(&state->valleys, 1 / THRESHOLD_FACTOR))
        SMX_TRY(
            smx_are_shapes(dataset, &state->graph, grouped->component_class, &are_shapes, error));
    double cut;
    if (are_shapes && requested.most == 0)
        state->merged = grouped;
    else if (are_shapes ||
             (has_fixed_components && requested.most > 0 && requested.most < mixture->components))
        SMX_TRY(group_by_lower_cut(state, count, are_shapes, &cut, error));
    else if (!has_fixed_components &&
             (requested.least == requested.most || count != prominent_count) && requested.most > 0)
        SMX_TRY(try_cluster_count(state, count, error));
    return SMX_OK;
}

/* A long final run would let the components drift from where they were grouped. */
smx_status smx_adopt_grouped_model(const smx_context *context, const smx_dataset *dataset,
                                   const smx_model *grouped, smx_solution *solution,
                                   smx_error *error)
{
    solution->model = smx_mixture_clone(context->pool, grouped, grouped->family);
    solution->em = smx_make_final_config(context, dataset, grouped);
    solution->tolerance = SMX_TUNABLES.coarse_tolerance;
    solution->is_grouped = true;
    return SMX_POOL_STATUS(context->pool, error);
}

static smx_status replace_solution(grouping *state, smx_solution *solution, smx_error *error)
{
    const smx_options *options = &state->context->config->options;
    SMX_TRY(choose_grouping(state, options->clusters, options->components.most > 0, error));
    if (state->merged) {
        solution->reached_limit = false; /* more Gaussians would only have been subcomponents */
        SMX_TRY(log_other_counts(state, &solution->log, error));
    } else {
        SMX_TRY(join_tails(state, options->clusters.least, error));
        solution->log.other_cluster_count *= !state->merged;
    }
    return state->merged ? smx_adopt_grouped_model(state->context, state->dataset, state->merged,
                                                   solution, error)
                         : SMX_OK;
}

/* Whether the categories are independent of the Gaussian features, by BIC: their log-likelihood
 * given those features, under `model`, is compared with that under `frequencies`, which this sets.
 */
static smx_status test_categories(const smx_dataset *dataset, const smx_model *model,
                                  const smx_rows *gaussian_rows, const smx_model *gaussian_model,
                                  double *frequencies, bool *are_unrelated, smx_error *error)
{
    const smx_rows *rows = &dataset->sample.rows;
    const size_t level_count = model->multinomials.levels;
    double joint, marginal, independent = 0;
    SMX_TRY(smx_compute_log_likelihood(rows, model, 1, dataset->thread_count, &joint, error));
    SMX_TRY(smx_compute_log_likelihood(gaussian_rows, gaussian_model, 1, dataset->thread_count,
                                       &marginal, error));
    for (size_t k = 0; k < model->components; k++)
        smx_add_scaled(frequencies, smx_get_level_probabilities(model, k),
                       model->weights[k] / (1 - model->noise_weight), level_count);
    for (size_t i = 0; i < rows->local.count; i++)
        for (size_t l = 0; l < level_count; l++)
            independent += smx_get_weight(&rows->local, i) *
                           rows->local.x[i * rows->local.stride + model->features + l] *
                           log(frequencies[l]);
    const size_t parameter_count =
        (model->components - 1) * (level_count - model->multinomials.categories);
    *are_unrelated =
        smx_compute_criterion(dataset, SMX_BIC, joint - marginal - independent, parameter_count,
                              dataset->sample.unlabelled_weight) > -SMX_TUNABLES.tie;
    return SMX_OK;
}

/* The graph has only Gaussian features, so it applies if any categories are unrelated to those. */
static smx_status group_gaussian_features(const smx_context *context, const smx_dataset *dataset,
                                          smx_pool *pool, smx_solution *solution, smx_error *error)
{
    const smx_model *model = solution->model;
    const size_t level_count = model->multinomials.levels;
    smx_dataset view = *dataset;
    smx_model baseline = *model;
    view.multinomials = baseline.multinomials = (smx_multinomials){};
    view.rows.feature_count = view.sample.rows.feature_count = view.shape.feature_count =
        model->features;
    double *frequencies = SMX_ALLOCATE(pool, double, level_count);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    bool are_unrelated = level_count == 0;
    if (level_count > 0 && model->features > 0)
        SMX_TRY(test_categories(dataset, model, &view.sample.rows, &baseline, frequencies,
                                &are_unrelated, error));
    if (!are_unrelated)
        return SMX_OK;
    grouping state = {.context = context, .dataset = &view, .baseline = &baseline};
    const smx_status status = replace_solution(&state, solution, error);
    smx_pool_free(&state.pool);
    if (level_count == 0 || solution->model == model)
        return status;
    smx_model *grouped = (smx_model *)solution->model; /* cloned by this stage */
    if (!grouped)
        return status;
    smx_mixture_add_levels(context->pool, grouped, &model->multinomials);
    SMX_TRY(SMX_POOL_STATUS(context->pool, error));
    for (size_t k = 0; k < grouped->components; k++)
        smx_scale(smx_get_level_probabilities(grouped, k), frequencies, 1, level_count);
    return status;
}

smx_status smx_group_clusters(const smx_context *context, const smx_dataset *dataset,
                              smx_solution *solution, smx_error *error)
{
    if (!smx_is_enabled(context->config, SMX_SHAPES) || dataset->class_count > 0)
        return SMX_OK;
    smx_pool pool = {};
    const smx_status status = group_gaussian_features(context, dataset, &pool, solution, error);
    smx_pool_free(&pool);
    /* The selected model can stand in for a degenerate one, unless its components were requested.
     */
    return context->config->options.components.most > 0 ? status : smx_ignore_degeneracy(status);
}
