#include "fit/export.h"

#include "base/interval.h"
#include "base/result.h"
#include "model/classifier.h"
#include "model/quantise.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Columns that were not fitted get the same distribution in every component, so they change no
 * posterior. It is narrow, yet wide enough that a row which departs from it loses no digits. */
constexpr double UNFITTED_DEVIATION = 0.01;

typedef struct sort_key {
    double key;
    size_t index;
} sort_key;

static int compare_keys(const void *left, const void *right)
{
    const sort_key *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->index > b->index) - (a->index < b->index);
}

/* The first `fixed_count` classes keep their indices, and the others follow by falling weight.
 * `order` lists the components by class. `keys` has an entry for each class and each component. */
static void order_components(const smx_model *fitted, size_t fixed_count, sort_key *keys,
                             size_t *class_indices, size_t *order)
{
    const size_t class_count = smx_count_gaussian_classes(fitted);
    for (size_t c = 0; c < class_count; c++)
        keys[c] = (sort_key){0, c};
    for (size_t k = 0; k < fitted->components; k++)
        keys[fitted->component_class[k]].key -= fitted->weights[k];
    for (size_t c = 0; c < class_count; c++) /* rounding must not break ties */
        keys[c].key = c < fixed_count ? -INFINITY : rint(1e7 * keys[c].key);
    qsort(keys, class_count, sizeof *keys, compare_keys);
    for (size_t c = 0; c < class_count; c++)
        class_indices[keys[c].index] = c;
    for (size_t k = 0; k < fitted->components; k++)
        keys[k] = (sort_key){(double)class_indices[fitted->component_class[k]], k};
    qsort(keys, fitted->components, sizeof *keys, compare_keys);
    for (size_t k = 0; k < fitted->components; k++)
        order[k] = keys[k].index;
}

/* The fitted feature that a column follows, or SIZE_MAX. A duplicate follows its original only
 * where a covariance can express that. */
static size_t get_source_feature(const smx_screen *screen, smx_family family, size_t column)
{
    const smx_column_use use = screen->uses[column];
    return use == SMX_COLUMN_USED || (use == SMX_COLUMN_COPY && !smx_family_is_diagonal(family))
               ? screen->feature_indices[column]
               : SIZE_MAX;
}

static void fill_column(const smx_dataset *dataset, const smx_model *fitted, const size_t *order,
                        size_t column, smx_model *model)
{
    const size_t d = model->features, size = smx_covariance_size(model);
    const size_t feature = dataset->screen.feature_indices[column];
    const smx_column_use use = dataset->screen.uses[column];
    const bool follows = get_source_feature(&dataset->screen, model->family, column) != SIZE_MAX;
    double mean = dataset->units->means[feature], deviation = 0;
    if (use == SMX_COLUMN_CONSTANT) {
        const double value = dataset->profile.columns[column].extremes[1][0].value;
        mean = isfinite(value) ? value : 0;
        deviation = UNFITTED_DEVIATION * fmax(fabs(mean), 1);
    } else if (use == SMX_COLUMN_COPY) {
        deviation = dataset->units->deviations[feature] * (follows ? UNFITTED_DEVIATION : 1);
    }
    for (size_t k = 0; k < model->components; k++) {
        model->means[k * d + column] =
            follows ? fitted->means[order[k] * fitted->features + feature] : mean;
        model->covariances[k * size + column * smx_variance_step(model)] += deviation * deviation;
    }
    const bool is_used = use == SMX_COLUMN_USED;
    const double half_width = deviation * sqrt(M_PI / 2); /* gives that Gaussian's peak density */
    model->scales[column] = is_used ? fitted->scales[feature] : 1;
    if (model->noise_weight > 0) {
        model->noise_lower[column] = is_used ? fitted->noise_lower[feature] : mean - half_width;
        model->noise_upper[column] = is_used ? fitted->noise_upper[feature] : mean + half_width;
    }
}

/* Copies `fitted` into a model that also has the columns that the screen dropped. */
static smx_status fill_parameters(smx_pool *pool, const smx_dataset *dataset,
                                  const smx_model *fitted, size_t fixed_count, bool quantises,
                                  smx_model *model, smx_error *error)
{
    size_t *order = SMX_ALLOCATE(pool, size_t, fitted->components);
    size_t *class_indices = SMX_ALLOCATE(pool, size_t, fitted->classes);
    sort_key *keys = SMX_ALLOCATE(pool, sort_key, fitted->classes + fitted->components);
    size_t *features = SMX_ALLOCATE(pool, size_t, model ? model->features : 0);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    order_components(fitted, fixed_count, keys, class_indices, order);
    model->noise_weight = fitted->noise_weight;
    const smx_storage storage = smx_model_storage(model), source = smx_model_storage(fitted);
    for (size_t column = 0; column < model->features; column++)
        features[column] = get_source_feature(&dataset->screen, model->family, column);
    for (size_t k = 0; k < fitted->components; k++) {
        model->component_class[k] = class_indices[fitted->component_class[order[k]]];
        model->weights[k] = fitted->weights[order[k]];
        smx_covariance_select(&storage, model->covariances + k * storage.size, &source,
                              fitted->covariances + order[k] * source.size, features);
        for (size_t level = 0; level < model->multinomials.levels; level++)
            smx_get_level_probabilities(model, k)[level] =
                smx_get_level_probabilities(fitted, order[k])[level];
    }
    for (size_t column = 0; column < model->features; column++)
        fill_column(dataset, fitted, order, column, model);
    return quantises && smx_needs_quantisation(model) ? smx_quantise_covariances(model, error)
                                                      : SMX_OK;
}

/* The prefix with the first number from `*number` on that gives a name not among `names`. The
 * number 0 is left out. */
static const char *create_unused_name(smx_pool *pool, const char *prefix, size_t *number,
                                      const char *const *names, size_t count)
{
    smx_name name;
    for (bool is_used = true; is_used;) {
        snprintf(name.text, sizeof name.text, "%s%.0zu", prefix, (*number)++);
        is_used = false;
        for (size_t c = 0; c < count; c++)
            is_used |= strcmp(names[c], name.text) == 0;
    }
    return smx_pool_copy_text(pool, name.text);
}

static smx_status name_model(smx_pool *pool, const smx_dataset *dataset,
                             const char *const *fixed_names, smx_model *model, smx_error *error)
{
    const size_t labelled_count = dataset->class_count;
    const char **names = SMX_ALLOCATE(pool, const char *, model->classes);
    for (size_t c = 0, number = 1; c < model->classes && !pool->failed_bytes; c++) {
        if (fixed_names && fixed_names[c])
            names[c] = fixed_names[c];
        else if (c < labelled_count && dataset->unscreened.class_names)
            names[c] = dataset->unscreened.class_names[c];
        else if (c < labelled_count)
            names[c] = smx_pool_copy_text(pool, smx_get_class_name(dataset, c).text);
        else if (c == smx_count_gaussian_classes(model))
            names[c] = create_unused_name(pool, "noise", &(size_t){0}, names, c);
        else
            names[c] = create_unused_name(pool, labelled_count ? "new" : "", &number, names,
                                          labelled_count);
    }
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    return smx_model_set_names(model, dataset->unscreened.feature_names, names, error);
}

/* The mixture's own priors come from the same rows as its likelihoods, and are tempered alike. */
static smx_status attach_classifier(smx_pool *pool, const smx_dataset *dataset,
                                    const smx_model *fitted, smx_classifier classifier,
                                    smx_model *model, smx_error *error)
{
    const double power = fmin(smx_sum(classifier.exponents, classifier.members), 1);
    double *priors = SMX_ALLOCATE(pool, double, model->classes);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    smx_add_class_weights(priors, fitted);
    for (size_t c = 0; classifier.shares && c < model->classes; c++)
        priors[c] = pow(priors[c], power) * pow(classifier.shares[c], 1 - power);
    smx_scale(priors, priors, 1 / smx_sum(priors, model->classes), model->classes);
    classifier.shares = priors;
    for (size_t m = 0; m < classifier.members; m++) {
        const smx_model *member = classifier.mixtures[m];
        if (!member)
            continue;
        smx_model *widened = smx_mixture_create_like(pool, model, member->classes,
                                                     member->components, member->family);
        SMX_TRY(fill_parameters(pool, dataset, member, member->classes, true, widened, error));
        classifier.mixtures[m] = widened;
    }
    return smx_model_set_classifier(model, &classifier, error);
}

smx_status smx_export_model(const smx_dataset *dataset, const smx_solution *solution,
                            const smx_model *fitted, smx_classifier classifier, bool quantises,
                            smx_model **model, smx_error *error)
{
    const smx_input_columns *inputs = &dataset->inputs;
    SMX_TRY(inputs->terms ? smx_model_alloc_sparse(inputs->terms, inputs->names[0], fitted->classes,
                                                   fitted->components, model, error)
            : inputs->encoding
                ? smx_model_alloc_encoded(inputs->encoding, inputs->names, inputs->levels,
                                          fitted->classes, fitted->components, fitted->family,
                                          model, error)
                : smx_model_alloc(inputs->count, fitted->classes, fitted->components,
                                  fitted->family, model, error));
    smx_pool pool = {};
    const size_t fixed_count = solution->class_names ? fitted->classes : dataset->class_count;
    smx_status status =
        fill_parameters(&pool, dataset, fitted, fixed_count, quantises, *model, error);
    if (status == SMX_OK)
        status = name_model(&pool, dataset, solution->class_names, *model, error);
    if (status == SMX_OK)
        status = smx_model_set_ranges(*model, inputs->ranges, error);
    if (status == SMX_OK && classifier.members > 0)
        status = attach_classifier(&pool, dataset, fitted, classifier, *model, error);
    smx_pool_free(&pool);
    return status;
}

smx_fit_record smx_export_record(const smx_dataset *dataset, const smx_solution *solution,
                                 const smx_model *model, double log_likelihood)
{
    const size_t parameter_count =
        model->terms ? smx_model_parameters(model)
                     : smx_count_parameters(dataset, model->family, model->components,
                                            model->noise_weight > 0);
    const double weight = smx_get_total_weight(dataset),
                 size = SMX_TUNABLES.interval_size_factor * solution->error_sample_size;
    smx_fit_record record = {
        .rows = dataset->row_count,
        .labelled_rows = dataset->labelled_row_count,
        .log_likelihood = log_likelihood,
        .parameters = parameter_count,
        .bic = smx_compute_criterion(dataset, SMX_BIC, log_likelihood, parameter_count, weight),
        .unlabelled_weight = dataset->unlabelled_row_count > 0 ? solution->em.unlabelled_weight : 1,
        .pooling = solution->em.shrinkage.pooling,
        .decorrelation = solution->em.shrinkage.decorrelation,
        .evidence = weight / dataset->row_weight,
        .error = solution->error};
    if (size > 0) { /* with a continuity correction */
        const double error_count = solution->error * size;
        double unused;
        smx_compute_wilson_interval(fmax(error_count - 0.5, 0), size, &record.error_interval[0],
                                    &unused);
        smx_compute_wilson_interval(fmin(error_count + 0.5, size), size, &unused,
                                    &record.error_interval[1]);
    }
    return record;
}

smx_status smx_export_report(const smx_dataset *dataset, const smx_solution *solution,
                             smx_report **report, smx_error *error)
{
    smx_report *result = smx_result_alloc(sizeof *result, error);
    if (!result)
        return SMX_NO_MEMORY;
    smx_pool *pool = smx_result_pool(result);
    const smx_selection_log *log = &solution->log;
    *result =
        (smx_report){.rows = dataset->profile.row_count,
                     .unlabelled_rows = dataset->profile.unlabelled_row_count,
                     .soft_rows = dataset->soft_row_count,
                     .class_rows = smx_pool_copy(pool, dataset->profile.stratum_row_counts,
                                                 dataset->class_count, sizeof(size_t)),
                     .missing_cells = dataset->inputs.missing_cell_count,
                     .wild_cells = dataset->inputs.outlier_cell_count,
                     .columns = smx_pool_copy(pool, dataset->inputs.uses, dataset->inputs.count,
                                              sizeof(smx_column_use)),
                     .searched_rows = dataset->sampled_row_count,
                     .candidates = smx_pool_copy(pool, log->candidates, log->candidate_count,
                                                 sizeof(smx_candidate)),
                     .candidate_count = log->candidate_count,
                     .stopped_at_limit = solution->reached_limit,
                     .cross_validated = solution->error_sample_size > 0 && log->averaged_count > 0,
                     .averaged = log->averaged_count,
                     .error_without_unlabelled = log->error_without_unlabelled,
                     .error_with_unlabelled = log->error_with_unlabelled,
                     .merged = solution->is_grouped,
                     .other_clusters = smx_pool_copy(pool, log->other_cluster_counts,
                                                     log->other_cluster_count, sizeof(size_t)),
                     .other_cluster_count = log->other_cluster_count};
    *report = result;
    return SMX_POOL_STATUS(pool, error);
}

void smx_report_free(smx_report *report)
{
    smx_result_free(report);
}
