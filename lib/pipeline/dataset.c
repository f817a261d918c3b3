#include "pipeline/dataset.h"

#include "base/random.h"
#include "predict/predictor.h"

#include <stdio.h>

bool smx_has_single_candidate(const smx_config *config, const smx_dataset *dataset)
{
    const bool has_labels = dataset->class_count > 0;
    const smx_range range = has_labels ? config->options.new_classes : dataset->components;
    return config->uses_criterion && __builtin_popcount(dataset->families) == 1 &&
           range.least == range.most && (has_labels || range.most > 0);
}

bool smx_is_closed_form(const smx_config *config, const smx_dataset *dataset)
{
    return smx_has_single_candidate(config, dataset) && config->options.plain &&
           config->options.per_class <= 1 &&
           dataset->unlabelled_row_count + dataset->soft_row_count == 0 &&
           !dataset->rows.has_missing;
}

smx_model *smx_dataset_create_model(smx_pool *pool, const smx_dataset *dataset, size_t class_count,
                                    size_t component_count, smx_family family)
{
    const smx_model shape = {.features = smx_count_gaussian_features(dataset),
                             .multinomials = dataset->multinomials};
    return smx_mixture_create_like(pool, &shape, class_count, component_count, family);
}

size_t smx_count_parameters(const smx_dataset *dataset, smx_family family, size_t component_count,
                            bool has_noise)
{
    const smx_multinomials *multinomials = &dataset->multinomials;
    const size_t d = smx_count_gaussian_features(dataset);
    const size_t total = smx_model_parameters(&(smx_model){.features = d,
                                                           .components = component_count,
                                                           .family = family,
                                                           .noise_weight = has_noise,
                                                           .multinomials = *multinomials});
    const size_t weight_count = component_count - !has_noise;
    const size_t mean_count =
        component_count * (d + multinomials->levels - multinomials->categories);
    if (dataset->rows.covariates) /* as a category, they counted as terms − 1 per component */
        return total + component_count - (dataset->rows.covariates->stride - 1);
    return total - (dataset->fixed & SMX_FIX_WEIGHTS ? weight_count : 0) -
           (dataset->fixed & SMX_FIX_MEANS ? mean_count : 0) -
           (dataset->fixed & SMX_FIX_COVARIANCES ? total - weight_count - mean_count : 0);
}

double smx_compute_criterion(const smx_dataset *dataset, smx_criterion criterion,
                             double log_likelihood, size_t parameter_count, double weight)
{
    const double penalty = criterion == SMX_AIC ? 2 : log(fmax(weight / dataset->row_weight, 1));
    return -2 * log_likelihood / dataset->row_weight + (double)parameter_count * penalty;
}

smx_status smx_draw_subsample(smx_pool *pool, const smx_config *config, const smx_dataset *dataset,
                              size_t labelled_count, size_t unlabelled_count, uint64_t stream,
                              smx_subset *subsample, smx_error *error)
{
    /* The sample is already in an order that follows from its cells. */
    const smx_sampling sampling = {.stratum_row_counts = dataset->sample.stratum_row_counts,
                                   .screen = &dataset->screen,
                                   .labelled_count = labelled_count,
                                   .unlabelled_count = unlabelled_count,
                                   .seed = smx_mix_seed(config->options.seed, stream),
                                   .ignores_row_order = true};
    return smx_subset_draw(pool, &dataset->sample.rows, &sampling, subsample, error);
}

smx_status smx_predict_rows(const smx_model *model, const smx_rows *rows, size_t first,
                            const smx_predictions *predictions, smx_error *error)
{
    const smx_batch *batch = &rows->local;
    const gsl_matrix x = {.size1 = batch->count - first,
                          .size2 = rows->feature_count,
                          .tda = batch->stride,
                          .data = (double *)batch->x + first * batch->stride};
    smx_predictor *predictor;
    SMX_TRY(smx_predictor_create(model, nullptr, rows->has_missing, 1, &predictor, error));
    const smx_status status = smx_predict(predictor, &x, predictions, error);
    smx_predictor_free(predictor);
    return status;
}

smx_status smx_measure_occupancy(const smx_rows *rows, const smx_model *model, double *fractions,
                                 smx_error *error)
{
    smx_pool pool = {};
    int *classes = SMX_ALLOCATE(&pool, int, rows->local.count);
    smx_status status = SMX_POOL_STATUS(&pool, error);
    if (status == SMX_OK)
        status = smx_predict_rows(model, rows, 0, &(smx_predictions){.classes = classes}, error);
    for (size_t c = 0; c < model->classes; c++)
        fractions[c] = 0;
    for (size_t i = 0; status == SMX_OK && i < rows->local.count; i++)
        fractions[classes[i]] += smx_get_weight(&rows->local, i);
    smx_scale(fractions, fractions, 1 / smx_sum(fractions, model->classes), model->classes);
    smx_pool_free(&pool);
    return status;
}

smx_name smx_get_class_name(const smx_dataset *dataset, size_t class_index)
{
    smx_name name;
    if (dataset->unscreened.class_names)
        snprintf(name.text, sizeof name.text, "%s", dataset->unscreened.class_names[class_index]);
    else
        snprintf(name.text, sizeof name.text, "%zu", class_index);
    return name;
}
