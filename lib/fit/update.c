#include "fit/update.h"

#include "ensemble/ensemble.h"
#include "fit/new_levels.h"
#include "fit/warm_start.h"
#include "model/terms.h"
#include "preprocess/preprocess.h"

#include <string.h>

/* Fewer rows cannot show that a column's values lie on a lattice. */
constexpr size_t MIN_LATTICE_ROWS = 20;

/* Per feature, for an average of tied and untied covariances: strong, but not complete. */
constexpr double AVERAGE_POOLING = 10;

/* Decay stops at this fraction of the total weight, so that an absent class stays in the model. */
constexpr double MIN_WEIGHT_FRACTION = 1e-9;

static smx_status resolve_update(smx_options options, size_t class_count, smx_config *config,
                                 smx_update_state *update, smx_error *error)
{
    const smx_model *past = options.init;
    const smx_fit_record *fit = &past->fit;
    SMX_TRY(smx_model_check(past, error));
    SMX_TRY(smx_reject_documents(past, "an update", error));
    if (past->logit.term_count > 0)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "a model with covariates cannot be updated, as their regression needs "
                        "every row; fit it again");
    if (past->classifier.contamination > 0)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "a model of one labelled class cannot be updated, as its second class "
                        "holds unlabelled rows; fit it again");
    if (!(options.decay >= 0 && options.decay < 1))
        return SMX_FAIL(error, SMX_BAD_ARGUMENT, "`decay` is %g; expected from 0 to less than 1",
                        options.decay);
    const double weight = past->total_weight > 0 ? past->total_weight
                                                 : (double)fit->labelled_rows +
                                                       fit->unlabelled_weight *
                                                           (double)(fit->rows - fit->labelled_rows);
    if (!(weight > 0) || fit->labelled_rows > fit->rows)
        return SMX_FAIL(error, SMX_BAD_DATA,
                        "the model has no valid row count (fit.rows is %zu), so new rows cannot be "
                        "weighted against it; fit it again",
                        fit->rows);
    *update = (smx_update_state){past, 1 - options.decay, (1 - options.decay) * weight, 0};
    options.init = nullptr;
    options.plain |= !(fit->pooling > 0 && fit->decorrelation > 0);
    options.families = SMX_FAMILY(past->family);
    options.clusters = options.components = options.new_classes = (smx_range){};
    options.noise = false;
    SMX_TRY(smx_resolve_config(&options, class_count, config, error));
    config->keeps_all_columns = true;
    return SMX_OK;
}

/* A small batch says little about scales, so the model supplies them. A column that is constant in
 * the batch keeps its smallest variance as a floor. */
static void adopt_units(const smx_model *past, const smx_dataset *dataset)
{
    for (size_t j = 0; j < past->features; j++) {
        double minimum = INFINITY, mean = 0;
        for (size_t k = 0; k < past->components; k++) {
            minimum = fmin(minimum, smx_model_covariance(past, k, j, j));
            mean += past->weights[k] * smx_model_covariance(past, k, j, j);
        }
        dataset->units->robust_scales[j] = sqrt(mean);
        if (!(dataset->screen.minima[j] < dataset->screen.maxima[j]))
            dataset->units->rounding[j] = minimum;
        else if (dataset->row_count < MIN_LATTICE_ROWS)
            dataset->units->rounding[j] = 0;
    }
}

/* Unlabelled rows harm a classifier about as often as they help, and no earlier labels are at hand
 * to tell which. They therefore get only the weight that its fit validated. */
static double choose_unlabelled_weight(const smx_options *options, const smx_fit_record *fit)
{
    if (options->unlabelled_weight != SMX_CHOOSE_WEIGHT)
        return options->unlabelled_weight;
    if (options->plain || fit->labelled_rows == 0)
        return 1;
    return fit->labelled_rows < fit->rows ? fit->unlabelled_weight : 0;
}

static smx_em_config make_config(const smx_config *config, const smx_dataset *dataset,
                                 const smx_update_state *update, smx_family family)
{
    const smx_fit_record *fit = &update->past->fit;
    smx_em_config em = smx_make_default_config(config, dataset, family);
    if (!config->options.plain && fit->labelled_rows > 0) {
        const bool is_tied = family == SMX_EII || family == SMX_EEI || family == SMX_EEE;
        const double pooling = is_tied ? INFINITY
                               : isinf(fit->pooling)
                                   ? AVERAGE_POOLING * (double)update->past->features
                                   : fit->pooling;
        em = smx_make_classifier_config(config, dataset, family,
                                        (smx_prior_strengths){pooling, fit->decorrelation}, 0,
                                        nullptr);
    }
    em.unlabelled_weight = choose_unlabelled_weight(&config->options, fit);
    em.thread_count = dataset->thread_count;
    em.single = false;
    return em;
}

/* A new class gets as many components as the others have, if its rows allow. */
static size_t *count_added_components(smx_pool *pool, const smx_dataset *dataset,
                                      const smx_model *source, const smx_class_mapping *mapping)
{
    size_t *counts = SMX_ALLOCATE(pool, size_t, mapping->count);
    for (size_t c = 0; counts && c < dataset->class_count; c++)
        counts[c] = smx_max(
            1, smx_min(source->components / source->classes,
                       dataset->sample.stratum_row_counts[c] / SMX_TUNABLES.labels_per_component));
    for (size_t c = 0; counts && c < source->classes; c++)
        counts[mapping->indices[c]] = 0;
    return counts;
}

/* Sets `solution` to the EM run that adds the dataset's rows to the mixture `source`. */
static smx_status plan_run(const smx_context *context, const smx_dataset *dataset,
                           const smx_update_state *update, const smx_model *source,
                           const smx_class_mapping *mapping, smx_solution *solution,
                           smx_error *error)
{
    smx_pool *pool = context->pool;
    const size_t *added_counts = count_added_components(pool, dataset, source, mapping);
    double *scratch = SMX_ALLOCATE(pool, double, source->features);
    double *class_weights = SMX_ALLOCATE(pool, double, mapping->count);
    SMX_TRY(SMX_GROUP_POOL_STATUS(dataset->rows.group, pool, error));
    smx_model *model = smx_remap_classes(pool, dataset, source, mapping, added_counts);
    SMX_TRY(SMX_GROUP_POOL_STATUS(dataset->rows.group, pool, error));
    smx_statistics *moments = smx_statistics_create(pool, model);
    smx_statistics parameters = smx_statistics_view(model);
    parameters.counts = SMX_ALLOCATE(pool, double, model->components);
    SMX_TRY(SMX_GROUP_POOL_STATUS(dataset->rows.group, pool, error));
    for (size_t k = 0; k < source->components; k++)
        parameters.counts[k] = fmax(source->weights[k], MIN_WEIGHT_FRACTION) * update->past_weight;
    parameters.noise_count *= update->past_weight;
    smx_statistics_add(moments, &parameters, scratch);
    solution->model = model;
    solution->em = make_config(context->config, dataset, update, source->family);
    solution->em.past_moments = moments;

    /* As in a fit, unlabelled rows must not move a classifier's priors far. */
    smx_shrinkage *shrinkage = &solution->em.shrinkage;
    if (shrinkage->class_concentration > 0 && dataset->unlabelled_row_count > 0) {
        for (size_t c = 0; c < model->classes; c++)
            class_weights[c] = smx_statistics_class_count(moments, c) +
                               (c < dataset->class_count ? dataset->profile.stratum_weights[c] : 0);
        shrinkage->class_prior_weights = class_weights;
        shrinkage->prior_class_count = smx_count_gaussian_classes(model);
    }
    return SMX_OK;
}

static smx_status update_member(const smx_context *context, const smx_dataset *dataset,
                                const smx_update_state *update, const smx_class_mapping *mapping,
                                bool is_refined, const smx_model **mixture, smx_error *error)
{
    smx_solution plan = {};
    SMX_TRY(plan_run(context, dataset, update, *mixture, mapping, &plan, error));
    const smx_em_run run = {.rows = &dataset->rows,
                            .initial = plan.model,
                            .config = &plan.em,
                            .steps = is_refined ? SMX_TUNABLES.validation_steps : 1,
                            .tolerance = SMX_TUNABLES.search_tolerance};
    smx_engine *engine = nullptr;
    const smx_status status = smx_run_em(context, dataset, &run, &engine, error);
    if (status == SMX_OK)
        *mixture = smx_mixture_clone(context->pool, engine->model, engine->model->family);
    smx_engine_free(engine);
    SMX_TRY(status);
    SMX_TRY(SMX_GROUP_POOL_STATUS(dataset->rows.group, context->pool, error));
    if (!is_refined || dataset->labelled_row_count == 0 || dataset->soft_row_count > 0)
        return SMX_OK;

    /* EM diluted the refinement by the batch's fraction of the weight, which this restores. */
    const smx_classifier *classifier = &update->past->classifier;
    const smx_ensemble_plan refinement = {
        .refinement_steps = SMX_TUNABLES.refinement_steps,
        .refinement_power = fmin(smx_sum(classifier->exponents, classifier->members), 1),
        .past_counts = plan.em.past_moments->counts};
    const smx_model *refined;
    SMX_TRY(
        smx_refine_model(context->pool, context, dataset, &refinement, *mixture, &refined, error));
    *mixture = refined ? refined : *mixture;
    return SMX_OK;
}

static smx_status compute_past_q(smx_pool *pool, const smx_solution *solution, double *q,
                                 smx_error *error)
{
    const smx_model *model = solution->model;
    smx_density density;
    smx_density_create(pool, model, false, &density);
    double *scratch = SMX_ALLOCATE(pool, double, 2 * model->features);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    *q = smx_density_set(&density, model, nullptr, 1)
             ? smx_statistics_likelihood(solution->em.past_moments, model, &density, scratch)
             : NAN;
    return SMX_OK;
}

smx_status smx_prepare_update(const smx_context *context, const smx_data *data, smx_options options,
                              smx_config *config, smx_dataset *dataset, smx_solution *solution,
                              smx_update_state *update, smx_error *error)
{
    SMX_TRY(resolve_update(options, data->classes, config, update, error));
    SMX_TRY(smx_add_new_levels(context, data, &update->past, error));
    const smx_model *past = config->options.init = update->past;
    smx_pool_free(&dataset->pool);
    smx_data named = *data;
    named.feature_names = (const char *const *)past->input_names;
    SMX_TRY(smx_preprocess(context, &named, past, dataset, error));
    adopt_units(past, dataset);
    smx_class_mapping mapping;
    SMX_TRY(smx_allreduce_status(
        data->group, smx_keep_all_classes(context, dataset, &mapping, solution, error), error));

    smx_classifier *classifier = &solution->ensemble.classifier;
    *classifier = past->classifier;
    classifier->shares = nullptr;      /* the mixture's weights decide them */
    if (mapping.count > past->classes) /* the held-out scores knew nothing of a new class */
        classifier->set_risk.count = classifier->selective_risk.count = 0;
    classifier->has_support &=
        past->features == options.init->features; /* densities have changed */
    for (size_t m = 0; m < classifier->members; m++)
        if (classifier->mixtures[m])
            SMX_TRY(update_member(context, dataset, update, &mapping, m == 0,
                                  &classifier->mixtures[m], error));
    SMX_TRY(plan_run(context, dataset, update, past, &mapping, solution, error));
    return smx_allreduce_status(
        data->group, compute_past_q(context->pool, solution, &update->past_q, error), error);
}

/* The earlier rows' log-likelihood changes by at least as much as their Q function does, and by
 * exactly as much if their components are known. */
void smx_add_past_record(const smx_update_state *update, const smx_final_run *run, smx_model *model)
{
    const smx_fit_record *past = &update->past->fit;
    const smx_engine *engine = run->engine;
    smx_fit_record *fit = &model->fit;
    fit->log_likelihood += update->retention * past->log_likelihood - update->past_q +
                           smx_statistics_likelihood(engine->config.past_moments, engine->model,
                                                     &engine->density, engine->scratch);
    fit->evidence += update->retention * (past->evidence > 0 ? past->evidence : (double)past->rows);
    fit->bic = smx_compute_criterion(run->dataset, SMX_BIC, fit->log_likelihood, fit->parameters,
                                     fit->evidence * run->dataset->row_weight);
    fit->rows += past->rows;
    fit->labelled_rows += past->labelled_rows;
    if (fit->pooling > 0) { /* these stay as they were validated */
        fit->pooling = past->pooling;
        fit->decorrelation = past->decorrelation;
        fit->unlabelled_weight = past->labelled_rows < past->rows ? past->unlabelled_weight
                                                                  : fit->labelled_rows == fit->rows;
    }
}

void smx_add_past_quantiles(const smx_update_state *update, smx_model *model)
{
    const smx_model *past = update->past;
    if (!past->has_density_quantiles)
        return;
    const double fraction =
        model->has_density_quantiles ? update->past_weight / model->total_weight : 1;
    for (size_t q = 0; q < SMX_DENSITY_QUANTILE_COUNT; q++)
        model->density_quantiles[q] =
            fraction * past->density_quantiles[q] +
            (fraction < 1 ? (1 - fraction) * model->density_quantiles[q] : 0);
    model->has_density_quantiles = true;
}

static void renumber_components(const size_t *indices, const smx_model *mixture)
{
    for (size_t k = 0; mixture && k < mixture->components; k++)
        mixture->component_class[k] = indices[mixture->component_class[k]];
}

smx_status smx_restore_class_order(const smx_model *past, smx_model *model, smx_error *error)
{
    const size_t count = smx_count_gaussian_classes(model);
    const size_t past_count = smx_count_gaussian_classes(past);
    smx_classifier *classifier = &model->classifier;
    smx_pool pool = {};
    size_t *indices = SMX_ALLOCATE(&pool, size_t, count);
    char **names = smx_pool_copy(&pool, (const void *)model->class_names, count, sizeof *names);
    const double *priors =
        smx_pool_copy(&pool, classifier->shares, classifier->members ? count : 0, sizeof *priors);
    const smx_status status = SMX_POOL_STATUS(&pool, error);
    for (size_t c = 0, next = past_count; status == SMX_OK && c < count; c++) {
        while (indices[c] < past_count && strcmp(names[c], past->class_names[indices[c]]) != 0)
            indices[c]++;
        indices[c] = indices[c] < past_count ? indices[c] : next++;
        model->class_names[indices[c]] = names[c];
        if (classifier->members > 0)
            classifier->shares[indices[c]] = priors[c];
    }
    for (size_t m = 0; status == SMX_OK && m <= classifier->members; m++)
        renumber_components(indices, m < classifier->members ? classifier->mixtures[m] : model);
    smx_pool_free(&pool);
    return status;
}
