#include "pipeline/objectives.h"

smx_em_config smx_make_weak_prior_config(const smx_config *config, const smx_dataset *dataset,
                                         smx_family family)
{
    const double requested = config->options.unlabelled_weight;
    const double d = (double)smx_count_gaussian_features(dataset);
    return (smx_em_config){.family = family,
                           .unlabelled_weight = config->options.labelled_only    ? 0
                                                : requested == SMX_CHOOSE_WEIGHT ? 1
                                                                                 : requested,
                           .shrinkage = {.pooling = 1 + 0.25 * d,
                                         .decorrelation = 1 + 0.1 * d,
                                         .scale_pooling = SMX_TUNABLES.scale_pooling,
                                         .row_weight = dataset->row_weight,
                                         .weight_concentration = SMX_TUNABLES.weight_concentration,
                                         .has_variance_floor = true,
                                         .units = dataset->units},
                           .robust_scales = dataset->units->robust_scales,
                           .accelerate = true,
                           .single = config->searches_in_single,
                           .thread_count = 1};
}

smx_em_config smx_make_default_config(const smx_config *config, const smx_dataset *dataset,
                                      smx_family family)
{
    smx_em_config em = smx_make_weak_prior_config(config, dataset, family);
    if (config->options.plain)
        em.shrinkage = (smx_shrinkage){};
    return em;
}

smx_em_config smx_make_search_config(const smx_config *config, const smx_dataset *dataset,
                                     smx_family family)
{
    smx_em_config em = smx_make_default_config(config, dataset, family);
    em.rounding = config->options.plain ? nullptr : dataset->units->dequantisation;
    em.shrinkage.has_variance_floor = false;
    return em;
}

/* Dequantisation inflates variances, so the final run omits it. A column keeps it if it is most of
 * some component's variance, as that component would otherwise collapse onto one value. */
smx_em_config smx_make_final_config(const smx_context *context, const smx_dataset *dataset,
                                    const smx_model *initial)
{
    smx_em_config em = smx_make_default_config(context->config, dataset, initial->family);
    double *rounding = SMX_ALLOCATE(context->pool, double, initial->features);
    for (size_t j = 0; rounding && !context->config->options.plain && j < initial->features; j++)
        for (size_t k = 0; k < initial->components; k++)
            if (smx_model_covariance(initial, k, j, j) < 1.25 * dataset->units->dequantisation[j]) {
                rounding[j] = dataset->units->dequantisation[j];
                em.rounding = rounding;
                em.shrinkage.has_variance_floor = false;
            }
    return em;
}

smx_em_config smx_make_classifier_config(const smx_config *config, const smx_dataset *dataset,
                                         smx_family family, smx_prior_strengths strengths,
                                         double unlabelled_weight, const double *class_priors)
{
    const bool is_tied = isinf(strengths.pooling) && family == SMX_FULL;
    smx_em_config em = smx_make_weak_prior_config(config, dataset, is_tied ? SMX_TIED : family);
    smx_shrinkage *shrinkage = &em.shrinkage;
    em.unlabelled_weight = unlabelled_weight;
    shrinkage->pooling = strengths.pooling;
    shrinkage->decorrelation = strengths.decorrelation;
    shrinkage->scale_pooling *= strengths.pooling + 1;
    shrinkage->weight_concentration = 0;
    shrinkage->class_concentration =
        SMX_TUNABLES.class_concentration * (class_priors ? dataset->labelled_weight : 1);
    shrinkage->class_prior_weights = class_priors ? class_priors : dataset->profile.stratum_weights;
    if (class_priors || (unlabelled_weight > 0 && dataset->unlabelled_row_count > 0))
        shrinkage->prior_class_count = dataset->class_count;
    return em;
}

double *smx_create_family_scales(smx_pool *pool, const smx_config *config,
                                 const smx_dataset *dataset, smx_family family)
{
    const bool is_standardised = config->is_automatic && smx_family_needs_units(family);
    double *scales = SMX_ALLOCATE(pool, double, dataset->rows.feature_count);
    for (size_t j = 0; scales && j < dataset->rows.feature_count; j++)
        scales[j] = is_standardised ? dataset->units->deviations[j] : 1;
    return scales;
}
