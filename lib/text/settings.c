#include "text/settings.h"

#include "base/random.h"
#include "model/terms.h"

/* The labels' proportions outweigh the unlabelled rows in the class priors by this factor. Free
 * priors let a large class absorb its neighbours. */
constexpr double PRIOR_CONCENTRATION = 10;

smx_em_config smx_make_text_config(const smx_config *config, const smx_dataset *dataset,
                                   smx_text_setting setting)
{
    const smx_terms *terms = dataset->inputs.terms;
    smx_em_config em = {.family = SMX_EII,
                        .unlabelled_weight = setting.unlabelled_weight,
                        .shrinkage = {.units = dataset->units},
                        .thread_count = dataset->thread_count};
    smx_shrinkage *shrinkage = &em.shrinkage;
    if (config->options.plain) { /* one pseudo-document that has every term once */
        shrinkage->row_weight = (double)terms->count;
        return em;
    }
    em.step_count = setting.step_count;
    shrinkage->row_weight = dataset->row_weight;
    shrinkage->term_smoothing = setting.smoothing * terms->norm * dataset->row_weight;
    if (dataset->class_count > 0) {
        shrinkage->prior_class_count = dataset->class_count;
        shrinkage->class_prior_weights = dataset->profile.stratum_weights;
        shrinkage->class_concentration = PRIOR_CONCENTRATION * setting.unlabelled_weight *
                                         dataset->unlabelled_weight / dataset->labelled_weight;
    }
    return em;
}

smx_model *smx_create_text_model(smx_pool *pool, const smx_config *config,
                                 const smx_dataset *dataset, size_t class_count,
                                 size_t component_count, uint64_t stream)
{
    const size_t term_count = dataset->inputs.terms->count;
    const bool is_random = component_count > dataset->class_count;
    smx_model *model = smx_mixture_create(pool, 0, class_count, component_count, SMX_EII);
    gsl_rng *random = smx_random_create(pool, smx_mix_seed(config->options.seed, stream));
    if (!model)
        return nullptr;
    smx_mixture_add_terms(pool, model, dataset->inputs.terms);
    for (size_t k = 0; k < component_count && !pool->failed_bytes; k++) {
        double *probabilities = smx_get_level_probabilities(model, k);
        model->component_class[k] = k % class_count;
        model->weights[k] = 1 / (double)component_count;
        for (size_t t = 0; is_random && t < term_count; t++)
            probabilities[t] = 1 + gsl_rng_uniform(random);
        smx_scale(probabilities, probabilities, 1 / smx_sum(probabilities, term_count), term_count);
    }
    return pool->failed_bytes ? nullptr : model;
}
