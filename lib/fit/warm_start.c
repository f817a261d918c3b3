#include "fit/warm_start.h"

#include "model/classifier.h"
#include "select/init/kmeans.h"

#include <gsl/gsl_statistics_double.h>
#include <semimix/classes.h>
#include <string.h>

/* The initial model's marginal over the fitted columns. NULL if the pool is out of memory. */
static smx_model *create_marginal(const smx_context *context, const smx_dataset *dataset)
{
    const smx_model *initial = context->config->options.init;
    const smx_family family = smx_get_initial_family(context->config);
    const size_t d = smx_count_gaussian_features(dataset), *columns = dataset->rows.columns;
    smx_model *model = smx_dataset_create_model(context->pool, dataset, initial->classes,
                                                initial->components, family);
    if (!model)
        return nullptr;
    const smx_storage storage = smx_model_storage(model), source = smx_model_storage(initial);
    model->noise_weight = initial->noise_weight;
    for (size_t j = 0; j < d; j++) {
        const size_t column = columns ? columns[j] : j;
        model->scales[j] = family == initial->family ? initial->scales[column] : 1;
        model->noise_lower[j] = initial->noise_lower[column];
        model->noise_upper[j] = initial->noise_upper[column];
        for (size_t k = 0; k < model->components; k++)
            model->means[k * d + j] = initial->means[k * initial->features + column];
    }
    for (size_t k = 0; k < model->components; k++) {
        model->component_class[k] = initial->component_class[k];
        model->weights[k] = initial->weights[k];
        smx_covariance_select(&storage, model->covariances + k * storage.size, &source,
                              initial->covariances + k * source.size, columns);
    }
    for (size_t i = 0; i < initial->components * initial->multinomials.levels; i++)
        model->multinomials.shares[i] = initial->multinomials.shares[i];
    return model;
}

/* Sets `*classes` to the class that `model` gives each of the sample's unlabelled rows. */
static smx_status classify_unlabelled(smx_pool *pool, const smx_subset *sample,
                                      const smx_model *model, int **classes, smx_error *error)
{
    *classes = SMX_ALLOCATE(pool, int, sample->rows.local.count - sample->labelled_row_count);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    return smx_predict_rows(model, &sample->rows, sample->labelled_row_count,
                            &(smx_predictions){.classes = *classes}, error);
}

static smx_status map_labelled_classes(const smx_model *initial, const smx_dataset *dataset,
                                       bool needs_all, smx_class_mapping *mapping, smx_error *error)
{
    const smx_data labels = {.classes = dataset->class_count,
                             .class_names = dataset->unscreened.class_names};
    smx_class_map *map;
    SMX_TRY(smx_match_classes(initial, &labels, false, &map, error));
    smx_status status = SMX_OK;
    for (size_t c = 0; c < initial->classes; c++)
        mapping->indices[c] = SIZE_MAX;
    for (size_t label = 0; label < dataset->class_count && status == SMX_OK; label++) {
        if ((size_t)map->of_label[label] < smx_count_gaussian_classes(initial))
            mapping->indices[map->of_label[label]] = label;
        else if (needs_all || dataset->profile.stratum_row_counts[label] == 0)
            status = SMX_FAIL(error, SMX_BAD_DATA, "the starting model has no class '%s'",
                              smx_get_class_name(dataset, label).text);
    }
    mapping->count = dataset->class_count;
    smx_class_map_free(map);
    return status;
}

/* Appends the other classes: all of them, or only those that the unlabelled rows still hold. */
static smx_status map_other_classes(const smx_context *context, const smx_dataset *dataset,
                                    const smx_model *marginal, bool keeps_all,
                                    smx_class_mapping *mapping, smx_error *error)
{
    const smx_options *options = &context->config->options;
    const size_t class_count = dataset->class_count;
    const size_t row_count =
        options->unlabelled_weight == 0 ? 0 : dataset->sample.stratum_row_counts[class_count + 1];
    double *counts = SMX_ALLOCATE(context->pool, double, marginal->classes);
    int *predicted;
    SMX_TRY(classify_unlabelled(context->pool, &dataset->sample, marginal, &predicted, error));
    for (size_t i = 0; i < row_count; i++)
        counts[predicted[i]]++;
    for (size_t c = 0; c < marginal->classes; c++) {
        const size_t index = mapping->indices[c];
        const bool has_labels =
            index < class_count &&
            dataset->profile.stratum_row_counts[index] + dataset->soft_row_count > 0;
        if (row_count == 0 && !has_labels && (keeps_all || index < class_count))
            return SMX_FAIL(error, SMX_BAD_DATA, "no row can be of the starting model's class '%s'",
                            options->init->class_names[c]);
        const double expected = smx_class_share(marginal, c) * (double)row_count;
        if (index == SIZE_MAX &&
            (keeps_all || counts[c] > SMX_TUNABLES.min_retained_prior * expected))
            mapping->indices[c] = mapping->count++;
    }
    return SMX_OK;
}

smx_model *smx_remap_classes(smx_pool *pool, const smx_dataset *dataset, const smx_model *source,
                             const smx_class_mapping *mapping, const size_t *added_counts)
{
    size_t capacity = source->components;
    for (size_t c = 0; c < dataset->class_count; c++)
        capacity += added_counts[c];
    smx_model *model =
        smx_mixture_create_like(pool, source, mapping->count, capacity, source->family);
    if (!model)
        return nullptr;
    smx_mixture_copy_scales_and_noise(model, source);
    if (mapping->indices[source->classes - 1] == SIZE_MAX)
        model->noise_weight = 0;
    model->components = 0;
    for (size_t k = 0; k < source->components; k++) {
        const size_t c = mapping->indices[source->component_class[k]];
        if (c == SIZE_MAX)
            continue;
        smx_component_copy(model, model->components, source, k);
        model->component_class[model->components++] = c;
    }
    const smx_subset *sample = &dataset->sample;
    const size_t heaviest = gsl_stats_max_index(source->weights, 1, source->components);
    for (size_t c = 0; c < dataset->class_count; c++)
        for (size_t i = 0; i < added_counts[c]; i++) {
            const size_t k = model->components++;
            const size_t row = sample->stratum_starts[c] +
                               (2 * i + 1) * sample->stratum_row_counts[c] / (2 * added_counts[c]);
            smx_component_copy(model, k, source, heaviest);
            model->component_class[k] = c;
            smx_component_move(model, k, sample->rows.local.x + row * sample->rows.feature_count);
        }
    smx_add_noise(dataset, model);
    return model;
}

/* Gives `solution` the initial model's class names at their new indices. */
static smx_status name_classes(const smx_context *context, const smx_class_mapping *mapping,
                               smx_solution *solution, smx_error *error)
{
    const smx_model *initial = context->config->options.init;
    const char **names = SMX_ALLOCATE(context->pool, const char *, mapping->count + 1);
    for (size_t c = 0; names && c < initial->classes; c++)
        if (mapping->indices[c] != SIZE_MAX)
            names[mapping->indices[c]] = smx_pool_copy_text(context->pool, initial->class_names[c]);
    solution->class_names = names;
    return SMX_POOL_STATUS(context->pool, error);
}

smx_status smx_keep_all_classes(const smx_context *context, const smx_dataset *dataset,
                                smx_class_mapping *mapping, smx_solution *solution,
                                smx_error *error)
{
    const smx_model *initial = context->config->options.init;
    mapping->indices = SMX_ALLOCATE(context->pool, size_t, initial->classes);
    SMX_TRY(SMX_POOL_STATUS(context->pool, error));
    SMX_TRY(map_labelled_classes(initial, dataset, false, mapping, error));
    for (size_t c = 0; c < initial->classes; c++)
        if (mapping->indices[c] == SIZE_MAX)
            mapping->indices[c] = mapping->count++;
    return name_classes(context, mapping, solution, error);
}

/* A classifier that replaces selection keeps the choices of its cross-validation. */
static void restore_choices(const smx_config *config, const smx_dataset *dataset,
                            smx_solution *solution)
{
    const smx_options *options = &config->options;
    const smx_fit_record *fit = &options->init->fit;
    if (options->plain || !(fit->decorrelation > 0 && fit->pooling > 0) ||
        fit->labelled_rows == 0 || dataset->labelled_row_count == 0)
        return;
    if (options->init->classifier.members > 0 && !options->uncalibrated) {
        solution->ensemble.classifier = smx_reduce_to_primary_member(&options->init->classifier);
        solution->ensemble.classifier.shares = nullptr; /* the new rows decide them */
    }
    const bool reuses_weight = fit->labelled_rows < fit->rows && !options->labelled_only &&
                               options->unlabelled_weight == SMX_CHOOSE_WEIGHT;
    solution->em = smx_make_classifier_config(
        config, dataset, solution->em.family,
        (smx_prior_strengths){fit->pooling, fit->decorrelation},
        reuses_weight ? fit->unlabelled_weight : solution->em.unlabelled_weight, nullptr);
}

static bool is_continuation(const smx_options *options, const smx_dataset *dataset)
{
    const smx_fit_record *fit = &options->init->fit;
    return options->plain || options->tolerance == 0 ||
           (!fit->converged && fit->labelled_rows == dataset->labelled_row_count &&
            fit->rows == dataset->row_count);
}

static smx_status prepare_reclustering(const smx_context *context, const smx_dataset *dataset,
                                       smx_model *marginal, smx_solution *solution,
                                       smx_warm_start *warm, smx_error *error)
{
    const size_t count = smx_count_gaussian_classes(marginal);
    if (count > dataset->unlabelled_row_count)
        return SMX_FAIL(error, SMX_BAD_DATA, "%zu unlabelled rows cannot make %zu clusters",
                        dataset->unlabelled_row_count, count);
    marginal->classes = count;
    marginal->noise_weight = 0;
    *warm = (smx_warm_start){.mode = SMX_RECLUSTER, .reference = marginal};
    if (marginal->components > count) /* a search by criterion has one component per cluster */
        return SMX_OK;
    smx_model *start = smx_mixture_clone(context->pool, marginal, marginal->family);
    SMX_TRY(SMX_POOL_STATUS(context->pool, error));
    for (size_t k = 0; k < count; k++)
        start->component_class[k] = k;
    smx_add_noise(dataset, start);
    solution->model = start;
    return SMX_OK;
}

smx_status smx_prepare_warm_start(const smx_context *context, const smx_dataset *dataset,
                                  smx_solution *solution, smx_warm_start *warm, smx_error *error)
{
    const smx_model *initial = context->config->options.init;
    const bool continues = is_continuation(&context->config->options, dataset);
    const bool has_classes = dataset->class_count > 0;
    const smx_rows *rows = &dataset->rows;
    double labelled_rank_count = rows->source ? rows->source->has_labels : !!rows->local.labels;
    smx_group_sum(rows->group, &labelled_rank_count, 1);
    smx_pool *pool = context->pool;
    smx_class_mapping mapping = {.indices = SMX_ALLOCATE(pool, size_t, initial->classes)};
    size_t *added_counts = SMX_ALLOCATE(pool, size_t, dataset->class_count);
    smx_model *marginal = create_marginal(context, dataset);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    SMX_TRY(map_labelled_classes(initial, dataset, continues, &mapping, error));
    SMX_TRY(
        map_other_classes(context, dataset, marginal, continues || !has_classes, &mapping, error));
    bool are_all_labelled = mapping.count == dataset->class_count;
    for (size_t c = 0; c < dataset->class_count; c++)
        are_all_labelled &= dataset->profile.stratum_row_counts[c] + dataset->soft_row_count > 0;
    /* Cross-validation is repeated for an unfinished classifier, as it also planned the ensemble.
     */
    warm->is_checkpoint =
        continues && !context->config->uses_criterion && context->config->options.tolerance != 0;
    if (are_all_labelled && (!continues || warm->is_checkpoint))
        return SMX_OK;
    if (!continues && initial->fit.labelled_rows > 0 && labelled_rank_count > 0 &&
        !context->config->options.fixed) {
        warm->mode = SMX_UPDATE;
        return SMX_OK;
    }

    SMX_TRY(name_classes(context, &mapping, solution, error));
    if (!continues && !has_classes && initial->fit.labelled_rows == 0)
        return prepare_reclustering(context, dataset, marginal, solution, warm, error);
    *warm = (smx_warm_start){.mode = SMX_RESUME};
    for (size_t c = 0; c < dataset->class_count; c++)
        added_counts[c] = 1;
    for (size_t c = 0; c < initial->classes; c++)
        if (mapping.indices[c] < dataset->class_count)
            added_counts[mapping.indices[c]] = 0;
    solution->model = smx_remap_classes(pool, dataset, marginal, &mapping, added_counts);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    solution->em = smx_make_final_config(context, dataset, solution->model);
    if (continues)
        restore_choices(context->config, dataset, solution);
    return SMX_POOL_STATUS(pool, error);
}

/* The likelihoods decide, since the checkpoint may come from other options or another encoding. */
smx_status smx_adopt_checkpoint(const smx_context *context, const smx_dataset *dataset,
                                smx_solution *solution, smx_error *error)
{
    const smx_model *initial = context->config->options.init, *start = solution->model;
    if (smx_mixture_width(initial) != dataset->unscreened.feature_count ||
        initial->multinomials.levels != dataset->multinomials.levels ||
        initial->components != start->components || initial->classes != start->classes ||
        memcmp(initial->component_class, start->component_class,
               start->components * sizeof(size_t)) != 0)
        return SMX_OK;
    const smx_model *models[] = {start, create_marginal(context, dataset)};
    SMX_TRY(SMX_GROUP_POOL_STATUS(dataset->rows.group, context->pool, error));
    double likelihoods[2];
    for (size_t i = 0; i < 2; i++) {
        const smx_status status = smx_compute_log_likelihood(
            solution->masked_rows ? solution->masked_rows : &dataset->rows, models[i],
            solution->em.unlabelled_weight, dataset->thread_count, &likelihoods[i], error);
        if (status != SMX_OK)
            return smx_ignore_degeneracy(status);
    }
    solution->model = models[likelihoods[1] > likelihoods[0]];
    return SMX_OK;
}

/* Pairs are matched greedily, by the rows that they have in common. */
smx_status smx_match_clusters(const smx_context *context, const smx_dataset *dataset,
                              const smx_model *reference, smx_solution *solution, smx_error *error)
{
    const size_t count = reference->classes;
    double *overlaps = SMX_ALLOCATE(context->pool, double, smx_multiply_sizes(count, count));
    smx_model *model = smx_mixture_clone(context->pool, solution->model, solution->model->family);
    int *clusters, *references;
    SMX_TRY(
        classify_unlabelled(context->pool, &dataset->sample, solution->model, &clusters, error));
    SMX_TRY(classify_unlabelled(context->pool, &dataset->sample, reference, &references, error));
    for (size_t i = 0; i < dataset->sample.rows.local.count; i++)
        if ((size_t)clusters[i] < count)
            overlaps[(size_t)clusters[i] * count + (size_t)references[i]]++;
    for (size_t matched_count = 0; matched_count < count; matched_count++) {
        const size_t pair = gsl_stats_max_index(overlaps, 1, count * count);
        const size_t cluster = pair / count, match = pair % count;
        for (size_t c = 0; c < count; c++)
            overlaps[cluster * count + c] = overlaps[c * count + match] = -1;
        for (size_t k = 0; k < model->components; k++)
            if (solution->model->component_class[k] == cluster)
                model->component_class[k] = match;
    }
    solution->model = model;
    return SMX_OK;
}
