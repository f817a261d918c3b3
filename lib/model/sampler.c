/* Samples a component by its weight, then x = μ + Uᵀz for standard normal z, and then decodes x
 * into inputs. */
#include "base/random.h"
#include "encode/decode.h"
#include "model/censoring.h"
#include "model/mixture.h"
#include "model/terms.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <string.h>

struct smx_sampler {
    smx_pool pool;
    const smx_model *model;
    smx_storage storage;
    gsl_rng *random;
    double *weights; /* of each component, then of the noise class */
    double total_weight;
    double *roots;        /* each component's U */
    smx_affine_map *maps; /* components × inputs; NULL if the model has no input ranges */

    /* Allocated only if the model has an encoding. */
    const smx_input **categories; /* per feature: the category whose indicators start there */
    double *encoded;
    double *scratch;
};

static void prepare_decoding(smx_sampler *sampler, const smx_encoding *encoding)
{
    smx_pool *pool = &sampler->pool;
    sampler->encoded = SMX_ALLOCATE(pool, double, smx_encoded_width(encoding));
    sampler->scratch =
        SMX_ALLOCATE(pool, double, encoding->columns + encoding->projection.components);
    sampler->categories = SMX_ALLOCATE(pool, const smx_input *, smx_encoded_width(encoding));
    for (size_t j = 0; j < encoding->input_count && !pool->failed_bytes; j++) {
        const smx_input *input = &encoding->inputs[j];
        if (!smx_is_numeric(input) && input->width > 0 &&
            input->column >= encoding->projection.columns)
            sampler->categories[smx_get_coordinate(encoding, input->column)] = input;
    }
}

static void prepare_censoring(smx_sampler *sampler)
{
    const smx_model *model = sampler->model;
    sampler->maps = SMX_ALLOCATE(&sampler->pool, smx_affine_map,
                                 smx_multiply_sizes(model->components, model->inputs));
    for (size_t k = 0; sampler->maps && k < model->components; k++)
        for (size_t j = 0; j < model->inputs; j++) {
            double mean = NAN, deviation = NAN; /* only untransformed inputs are Gaussian */
            if (smx_input_kind_of(model, j) == SMX_INPUT_NUMBER)
                smx_input_moments(model, k, j, &mean, &deviation);
            sampler->maps[k * model->inputs + j] =
                smx_match_censored_moments(&model->input_ranges[j], mean, deviation);
        }
}

static smx_status prepare_sampler(smx_sampler *sampler, int only_class, uint64_t seed,
                                  smx_error *error)
{
    const smx_model *model = sampler->model;
    const size_t d = model->features, count = model->components;
    const smx_storage storage = sampler->storage = smx_model_storage(model);
    const size_t size = storage.padded_size;
    sampler->random = smx_random_create(&sampler->pool, seed);
    sampler->weights = SMX_ALLOCATE(&sampler->pool, double, count + 1);
    sampler->roots = SMX_ALLOCATE(&sampler->pool, double, smx_multiply_sizes(count + 1, size));
    if (model->encoding)
        prepare_decoding(sampler, model->encoding);
    if (model->input_ranges)
        prepare_censoring(sampler);
    SMX_TRY(SMX_POOL_STATUS(&sampler->pool, error));

    for (size_t k = 0; k <= count; k++) {
        const size_t class_index = k < count ? model->component_class[k] : model->classes - 1;
        if (only_class == SMX_ANY_CLASS || (size_t)only_class == class_index)
            sampler->weights[k] = k < count ? model->weights[k] : model->noise_weight;
        sampler->total_weight += sampler->weights[k];
    }
    if (sampler->total_weight == 0)
        return SMX_FAIL(
            error, SMX_BAD_ARGUMENT,
            "class index %d has weight 0 among the model's %zu classes, so it cannot be sampled",
            only_class, model->classes);
    for (size_t k = 0; k < count; k++)
        storage.ops->factor(smx_choose_kernels(), d, model->covariances + k * storage.size,
                            sampler->roots + k * size, sampler->roots + count * size);
    return SMX_OK;
}

smx_status smx_sampler_alloc(const smx_model *model, int only_class, uint64_t seed,
                             smx_sampler **sampler, smx_error *error)
{
    SMX_REQUIRE_RESULT(error, sampler);
    SMX_REQUIRE(error, model);
    SMX_TRY(smx_model_check(model, error));
    SMX_TRY(smx_reject_documents(model, "drawing random rows", error));
    smx_pool pool = {};
    smx_sampler *instance = SMX_ALLOCATE(&pool, smx_sampler, 1);
    SMX_TRY(SMX_POOL_STATUS(&pool, error));
    *instance = (smx_sampler){.pool = pool, .model = model};
    const smx_status status = prepare_sampler(instance, only_class, seed, error);
    if (status == SMX_OK)
        *sampler = instance;
    else
        smx_sampler_free(instance);
    return status;
}

/* Indicators are not Gaussian. Their conditional means given the earlier features are used as group
 * probabilities, and each z is then solved so that the indicator is 0 or 1. This preserves the
 * means and covariances. */
static void draw_indicators(const smx_sampler *sampler, size_t k, size_t first,
                            double *restrict row)
{
    const smx_storage *storage = &sampler->storage;
    const smx_input *input = sampler->categories[first];
    const double *root = sampler->roots + k * storage->padded_size;
    const double *mean = sampler->model->means + k * storage->features + first;
    double probabilities[SMX_MAX_GROUPS];
    for (size_t g = 0; g < input->width; g++) /* a level of probability 0 is never drawn */
        probabilities[g] = mean[g] < 1e-9 || mean[g] > 1 - 1e-9 ? mean[g] : row[first + g];
    const size_t group = smx_draw_group(input, probabilities, sampler->random);
    for (size_t i = first; i < first + input->width; i++) {
        const double indicator = i == first + group;
        storage->ops->add_root_row(storage->features, root, i,
                                   (indicator - row[i]) / root[i * storage->padded_step], row);
        row[i] = indicator;
    }
}

static void draw_gaussian(const smx_sampler *sampler, size_t k, double *restrict row)
{
    const smx_model *model = sampler->model;
    const smx_storage *storage = &sampler->storage;
    const size_t d = storage->features;
    memcpy(row, model->means + k * d, d * sizeof *row);
    for (size_t i = 0; i < d;)
        if (sampler->categories && sampler->categories[i]) {
            draw_indicators(sampler, k, i, row);
            i += sampler->categories[i]->width;
        } else {
            storage->ops->add_root_row(d, sampler->roots + k * storage->padded_size, i++,
                                       gsl_ran_gaussian_ziggurat(sampler->random, 1), row);
        }
    for (size_t l = 0; l < model->multinomials.levels; l++)
        row[d + l] = smx_get_level_probabilities(model, k)[l];
}

static void draw_noise(const smx_sampler *sampler, double *row)
{
    const smx_model *model = sampler->model;
    for (size_t j = 0; j < model->features; j++)
        row[j] = gsl_ran_flat(sampler->random, model->noise_lower[j], model->noise_upper[j]);
    for (size_t l = 0; l < model->multinomials.levels; l++)
        row[model->features + l] = 1;
}

smx_status smx_sample(smx_sampler *sampler, gsl_matrix *x, int *classes, smx_error *error)
{
    SMX_REQUIRE(error, sampler && x);
    const smx_model *model = sampler->model;
    SMX_TRY(smx_check_shape("x", x, x->size1, model->inputs, error));
    for (size_t i = 0; i < x->size1; i++) {
        double *row = x->data + i * x->tda, *encoded = model->encoding ? sampler->encoded : row;
        const size_t k = smx_random_sample_index(sampler->random, sampler->weights,
                                                 model->components + 1, sampler->total_weight);
        const bool is_noise = k == model->components;
        if (is_noise)
            draw_noise(sampler, encoded);
        else
            draw_gaussian(sampler, k, encoded);
        if (model->encoding)
            smx_decode(model->encoding, encoded, sampler->random, sampler->scratch, row);
        for (size_t j = 0; model->input_ranges && j < model->inputs; j++) {
            const smx_affine_map map =
                is_noise ? (smx_affine_map){0, 1} : sampler->maps[k * model->inputs + j];
            row[j] = smx_clamp_to_bounds(&model->input_ranges[j], map.offset + map.slope * row[j]);
        }
        if (classes)
            classes[i] = (int)(is_noise ? model->classes - 1 : model->component_class[k]);
    }
    return SMX_OK;
}

void smx_sampler_free(smx_sampler *sampler)
{
    if (sampler)
        smx_pool_free(&sampler->pool);
}
