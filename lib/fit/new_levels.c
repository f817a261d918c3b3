#include "fit/new_levels.h"

#include "encode/levels.h"

#include <float.h>
#include <string.h>

/* The rounding variance of a 0/1 column, which is the floor that a fit would give it. */
constexpr double INDICATOR_VARIANCE = 1.0 / 12;

/* In the earlier rows, each new coordinate equals offset + sign × an old one (SIZE_MAX for none).
 */
typedef struct coordinate_map {
    size_t *sources;
    double *signs;
    double *offsets;
    bool *is_added;
} coordinate_map;

/* Appends the frequent levels of the table that `input` lacks, each as a group of its own. */
static void append_levels(smx_pool *pool, const smx_input *counted, const smx_input *known,
                          const smx_levels *table_levels, smx_input *input, smx_levels *levels)
{
    const size_t capacity = input->levels + counted->levels;
    const char **names = SMX_ALLOCATE(pool, const char *, capacity);
    size_t *groups = SMX_ALLOCATE(pool, size_t, capacity);
    double *fractions = SMX_ALLOCATE(pool, double, capacity);
    if (pool->failed_bytes)
        return;
    memcpy((void *)names, (const void *)levels->names, input->levels * sizeof *names);
    input->groups = memcpy(groups, input->groups, input->levels * sizeof *groups);
    input->level_fractions =
        memcpy(fractions, input->level_fractions, input->levels * sizeof *fractions);
    for (size_t l = 0; l < counted->levels && input->group_count < SMX_MAX_GROUPS; l++) {
        if (known->groups[l] != SMX_NO_GROUP || counted->groups[l] == SMX_NO_GROUP ||
            counted->level_fractions[l] < 1)
            continue;
        size_t index = 0; /* the model may list a level that its rows lacked */
        while (index < input->levels && strcmp(names[index], table_levels->names[l]) != 0)
            index++;
        input->levels += index == input->levels;
        names[index] = table_levels->names[l];
        groups[index] = input->group_count++;
        fractions[index] = 1;
    }
    *levels = (smx_levels){input->levels, names};
}

/* A group that had no indicator was the complement of those that did. Other coordinates keep their
 * order. */
static void map_coordinates(const smx_encoding *from, const smx_encoding *to,
                            const coordinate_map *map)
{
    for (size_t j = 0; j < from->input_count; j++) {
        const smx_input *input = &from->inputs[j];
        for (size_t group = input->width; group < to->inputs[j].width; group++) {
            const size_t c = smx_get_coordinate(to, to->inputs[j].column + group);
            const bool is_complement = group < input->group_count;
            map->is_added[c] = true;
            map->offsets[c] = is_complement;
            map->signs[c] = -1;
            map->sources[c] = is_complement && input->width > 0
                                  ? smx_get_coordinate(from, input->column)
                                  : SIZE_MAX;
        }
    }
    for (size_t c = 0, next = 0; c < smx_encoded_width(to); c++)
        if (!map->is_added[c]) {
            map->sources[c] = next++;
            map->signs[c] = 1;
        }
}

static smx_model *widen_mixture(smx_pool *pool, const smx_model *source, const smx_model *shape,
                                const coordinate_map *map)
{
    smx_model *model =
        smx_mixture_create_like(pool, shape, source->classes, source->components, source->family);
    if (!model)
        return nullptr;
    const smx_storage storage = smx_model_storage(model), from = smx_model_storage(source);
    const size_t d = model->features;
    model->noise_weight = source->noise_weight;
    for (size_t j = 0; j < d; j++) {
        model->scales[j] = map->is_added[j] ? 1 : source->scales[map->sources[j]];
        model->noise_lower[j] = map->is_added[j] ? 0 : source->noise_lower[map->sources[j]];
        model->noise_upper[j] = map->is_added[j] ? 1 : source->noise_upper[map->sources[j]];
    }
    for (size_t k = 0; k < model->components; k++) {
        double *covariance = model->covariances + k * storage.size;
        model->component_class[k] = source->component_class[k];
        model->weights[k] = source->weights[k];
        smx_covariance_select(&storage, covariance, &from, source->covariances + k * from.size,
                              map->sources);
        storage.ops->rescale(d, covariance, covariance, map->signs);
        for (size_t j = 0; j < d; j++) {
            const double mean = map->sources[j] == SIZE_MAX
                                    ? 0
                                    : source->means[k * source->features + map->sources[j]];
            model->means[k * d + j] = map->offsets[j] + map->signs[j] * mean;
            covariance[j * storage.step] += map->is_added[j] ? INDICATOR_VARIANCE : 0;
        }
        for (size_t j = d; j < smx_mixture_width(model); j++)
            smx_get_level_probabilities(model, k)[j - d] =
                map->is_added[j]
                    ? fmax(map->offsets[j], DBL_EPSILON)
                    : smx_get_level_probabilities(source, k)[map->sources[j] - source->features];
    }
    return model;
}

static const smx_model *widen_model(smx_pool *pool, const smx_model *source,
                                    const smx_encoding *encoding, const smx_levels *levels)
{
    const size_t width = smx_encoded_width(encoding);
    const coordinate_map map = {SMX_ALLOCATE(pool, size_t, width),
                                SMX_ALLOCATE(pool, double, width),
                                SMX_ALLOCATE(pool, double, width), SMX_ALLOCATE(pool, bool, width)};
    smx_model *model = smx_pool_copy(pool, source, 1, sizeof *source);
    if (pool->failed_bytes)
        return nullptr;
    map_coordinates(source->encoding, encoding, &map);
    model->encoding = encoding;
    model->input_levels = levels;
    model->features = encoding->features;
    model->multinomials = (smx_multinomials){encoding->categories, encoding->levels,
                                             encoding->category_starts, nullptr};
    model->feature_names = (char **)smx_encoding_names(
        pool, encoding, (const char *const *)source->input_names, levels);
    for (size_t m = 0; m < source->classifier.members; m++)
        if (source->classifier.mixtures[m])
            model->classifier.mixtures[m] =
                widen_mixture(pool, source->classifier.mixtures[m], model, &map);
    const smx_model *primary = widen_mixture(pool, source, model, &map);
    if (!primary)
        return nullptr;
    model->means = primary->means;
    model->covariances = primary->covariances;
    model->scales = primary->scales;
    model->noise_lower = primary->noise_lower;
    model->noise_upper = primary->noise_upper;
    model->multinomials = primary->multinomials;
    return model;
}

smx_status smx_add_new_levels(const smx_context *context, const smx_data *data,
                              const smx_model **model, smx_error *error)
{
    const smx_model *source = *model;
    smx_pool *pool = context->pool;
    smx_rows rows;
    SMX_TRY(smx_allreduce_status(data->group, smx_rows_view(pool, data, &rows, error), error));
    if (!source->encoding || !data->levels || rows.feature_count != source->inputs)
        return SMX_OK;
    smx_encoding *counted = smx_encoding_create(pool, source->inputs, data->levels);
    smx_encoding *encoding = smx_encoding_clone(pool, source->encoding);
    const smx_encoding *known =
        smx_encoding_recode(pool, source->encoding, source->input_levels, data->levels);
    smx_levels *levels = smx_pool_copy(pool, source->input_levels, source->inputs, sizeof *levels);
    SMX_TRY(SMX_GROUP_POOL_STATUS(data->group, pool, error));
    SMX_TRY(smx_group_levels(&rows, data->levels, context->config->options.labelled_only, counted,
                             &(size_t){}, error));
    for (size_t j = 0; j < source->inputs; j++)
        if (levels[j].count > 0 && encoding->inputs[j].column >= encoding->projection.columns)
            append_levels(pool, &counted->inputs[j], &known->inputs[j], &data->levels[j],
                          &encoding->inputs[j], &levels[j]);
    smx_encoding_lay_out(encoding);
    if (smx_encoded_width(encoding) > smx_encoded_width(source->encoding))
        *model = widen_model(pool, source, encoding, levels);
    return SMX_GROUP_POOL_STATUS(data->group, pool, error);
}
