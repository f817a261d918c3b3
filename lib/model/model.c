/* Heap-allocated models: a named mixture and the pool that owns its memory. */
#include "encode/encoding.h"
#include "model/classifier.h"
#include "model/logit.h"
#include "model/terms.h"

#include <stdio.h>
#include <string.h>

typedef struct owned_model {
    smx_model model;
    smx_pool pool;
} owned_model;

/* Copies `names` or, if it is NULL, generates `prefix` followed by 1, 2, ... */
static char **create_names(smx_pool *pool, size_t count, const char *const *names,
                           const char *prefix)
{
    char **list = SMX_ALLOCATE(pool, char *, count);
    for (size_t i = 0; i < count && !pool->failed_bytes; i++) {
        char default_name[32];
        snprintf(default_name, sizeof default_name, "%s%zu", prefix, i + 1);
        list[i] = smx_pool_copy_text(pool, names ? names[i] : default_name);
    }
    return list;
}

static smx_status allocate_model(size_t feature_count, size_t class_count, size_t component_count,
                                 smx_family family, smx_model **model, smx_error *error)
{
    *model = nullptr;
    smx_pool pool = {};
    owned_model *owned = SMX_ALLOCATE(&pool, owned_model, 1);
    smx_model *mixture =
        smx_mixture_create(&pool, feature_count, class_count, component_count, family);
    char **feature_names = create_names(&pool, feature_count, nullptr, "x");
    char **class_names = create_names(&pool, class_count, nullptr, "");
    const smx_levels *levels = SMX_ALLOCATE(&pool, smx_levels, feature_count);
    const smx_status status = SMX_POOL_STATUS(&pool, error);
    if (status != SMX_OK) {
        smx_pool_free(&pool);
        return status;
    }
    mixture->input_names = mixture->feature_names = feature_names;
    mixture->input_levels = levels;
    mixture->class_names = class_names;
    const size_t size = smx_covariance_size(mixture), step = smx_variance_step(mixture);
    for (size_t k = 0; k < component_count; k++) {
        mixture->component_class[k] = k % class_count;
        mixture->weights[k] = 1 / (double)component_count;
        for (size_t j = 0; j < feature_count; j++)
            mixture->covariances[k * size + j * step] = 1;
    }
    *owned = (owned_model){*mixture, pool};
    *model = &owned->model;
    return SMX_OK;
}

smx_status smx_model_alloc(size_t features, size_t classes, size_t components, smx_family family,
                           smx_model **model, smx_error *error)
{
    SMX_REQUIRE_RESULT(error, model);
    if (features == 0 || classes == 0 || components == 0 || (size_t)family >= SMX_FAMILY_COUNT)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "`features` is %zu, `classes` %zu, `components` %zu and `family` %d; "
                        "expected positive counts and a family from 0 to %d",
                        features, classes, components, (int)family, SMX_FAMILY_COUNT - 1);
    return allocate_model(features, classes, components, family, model, error);
}

static smx_status free_on_pool_failure(smx_model **model, smx_error *error)
{
    const smx_status status = SMX_POOL_STATUS(&((owned_model *)*model)->pool, error);
    if (status != SMX_OK) {
        smx_model_free(*model);
        *model = nullptr;
    }
    return status;
}

smx_status smx_model_alloc_with_levels(size_t feature_count, const smx_multinomials *shape,
                                       size_t class_count, size_t component_count,
                                       smx_family family, smx_model **model, smx_error *error)
{
    SMX_TRY(allocate_model(feature_count, class_count, component_count, family, model, error));
    smx_mixture_add_levels(&((owned_model *)*model)->pool, *model, shape);
    return free_on_pool_failure(model, error);
}

static void copy_inputs(smx_pool *pool, const smx_encoding *encoding, const char *const *names,
                        const smx_levels *levels, smx_model *model)
{
    smx_levels *copies = SMX_ALLOCATE(pool, smx_levels, encoding->input_count);
    for (size_t j = 0; levels && j < encoding->input_count && !pool->failed_bytes; j++)
        if (levels[j].count > 0)
            copies[j] = (smx_levels){
                levels[j].count,
                (const char *const *)create_names(pool, levels[j].count, levels[j].names, "")};
    model->inputs = encoding->input_count;
    model->input_names = create_names(pool, model->inputs, names, "x");
    model->input_levels = copies;
    model->encoding = encoding = smx_encoding_clone(pool, encoding);
    if (encoding)
        smx_mixture_add_levels(pool, model,
                               &(smx_multinomials){encoding->categories, encoding->levels,
                                                   encoding->category_starts, nullptr});
}

smx_status smx_model_alloc_encoded(const smx_encoding *encoding, const char *const *input_names,
                                   const smx_levels *levels, size_t class_count,
                                   size_t component_count, smx_family family, smx_model **model,
                                   smx_error *error)
{
    SMX_TRY(allocate_model(encoding->features, class_count, component_count, family, model, error));
    copy_inputs(&((owned_model *)*model)->pool, encoding, input_names, levels, *model);
    return free_on_pool_failure(model, error);
}

smx_status smx_model_alloc_sparse(const smx_terms *terms, const char *input_name,
                                  size_t class_count, size_t component_count, smx_model **model,
                                  smx_error *error)
{
    SMX_TRY(allocate_model(0, class_count, component_count, SMX_EII, model, error));
    smx_pool *pool = &((owned_model *)*model)->pool;
    (*model)->inputs = 1;
    (*model)->input_names = create_names(pool, 1, &input_name, "");
    (*model)->input_levels = SMX_ALLOCATE(pool, smx_levels, 1);
    terms = smx_terms_clone(pool, terms);
    if (terms)
        smx_mixture_add_terms(pool, *model, terms);
    return free_on_pool_failure(model, error);
}

smx_status smx_model_set_names(smx_model *model, const char *const *feature_names,
                               const char *const *class_names, smx_error *error)
{
    SMX_REQUIRE(error, model);
    smx_pool *pool = &((owned_model *)model)->pool;
    char **features = feature_names ? create_names(pool, model->features, feature_names, "")
                                    : model->feature_names;
    char **classes =
        class_names ? create_names(pool, model->classes, class_names, "") : model->class_names;
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    model->feature_names = features;
    if (!model->encoding && !model->terms)
        model->input_names = features;
    model->class_names = classes;
    return SMX_OK;
}

smx_status smx_model_set_classifier(smx_model *model, const smx_classifier *classifier,
                                    smx_error *error)
{
    smx_pool *pool = &((owned_model *)model)->pool;
    smx_classifier copy = *classifier;
    if (copy.members > 0)
        copy.shares = smx_pool_copy(pool, copy.shares, model->classes, sizeof(double));
    for (size_t m = 0; m < copy.members; m++) {
        const smx_model *source = copy.mixtures[m];
        smx_model *mixture = source ? smx_mixture_create_like(pool, model, model->classes,
                                                              source->components, source->family)
                                    : nullptr;
        if (mixture)
            smx_mixture_copy(mixture, source);
        copy.mixtures[m] = mixture;
    }
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    model->classifier = copy;
    return SMX_OK;
}

smx_status smx_model_set_ranges(smx_model *model, const smx_input_range *ranges, smx_error *error)
{
    smx_pool *pool = &((owned_model *)model)->pool;
    model->input_ranges =
        ranges ? smx_pool_copy(pool, ranges, model->inputs, sizeof *ranges) : nullptr;
    return SMX_POOL_STATUS(pool, error);
}

smx_status smx_model_set_logit(smx_model *model, const smx_logit *logit, smx_error *error)
{
    smx_pool *pool = &((owned_model *)model)->pool;
    model->logit = smx_logit_clone(pool, logit, model->classes);
    return SMX_POOL_STATUS(pool, error);
}

smx_status smx_model_clone(const smx_model *model, smx_model **copy, smx_error *error)
{
    SMX_REQUIRE_RESULT(error, copy);
    SMX_REQUIRE(error, model);
    SMX_TRY(model->terms ? smx_model_alloc_sparse(model->terms, model->input_names[0],
                                                  model->classes, model->components, copy, error)
            : model->encoding
                ? smx_model_alloc_encoded(model->encoding, (const char *const *)model->input_names,
                                          model->input_levels, model->classes, model->components,
                                          model->family, copy, error)
                : smx_model_alloc(model->features, model->classes, model->components, model->family,
                                  copy, error));
    smx_mixture_copy(*copy, model);
    (*copy)->total_weight = model->total_weight;
    (*copy)->has_density_quantiles = model->has_density_quantiles;
    memcpy((*copy)->density_quantiles, model->density_quantiles, sizeof model->density_quantiles);
    smx_status status = smx_model_set_names(*copy, (const char *const *)model->feature_names,
                                            (const char *const *)model->class_names, error);
    if (status == SMX_OK)
        status = smx_model_set_classifier(*copy, &model->classifier, error);
    if (status == SMX_OK)
        status = smx_model_set_logit(*copy, &model->logit, error);
    if (status == SMX_OK)
        status = smx_model_set_ranges(*copy, model->input_ranges, error);
    if (status != SMX_OK) {
        smx_model_free(*copy);
        *copy = nullptr;
    }
    return status;
}

void smx_model_free(smx_model *model)
{
    if (model)
        smx_pool_free(&((owned_model *)model)->pool);
}
