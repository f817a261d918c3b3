#include "analyse/profile.h"
#include "analyse/blocks.h"
#include "model/terms.h"

#include <math.h>
#include <semimix/inputs.h>

/* A cell this many standard deviations from every component is an outlier, and is excluded. */
constexpr double OUTLIER_DEVIATIONS = 10;
constexpr double MIN_POSTERIOR = 1e-12;

/* Returns component k's moments of a numeric input, or of the indicator of `level`. */
static smx_class_moments get_component_moments(const smx_model *model, size_t k, size_t input,
                                               size_t level)
{
    double mean, deviation;
    if (model->input_levels[input].count) {
        mean = smx_input_share(model, k, input, level);
        return (smx_class_moments){model->weights[k], mean, mean * fmax(0, 1 - mean)};
    }
    smx_input_moments(model, k, input, &mean, &deviation);
    return (smx_class_moments){model->weights[k], mean, deviation * deviation};
}

double smx_class_mean(const smx_model *model, size_t class_index, size_t input, size_t level)
{
    smx_class_moments total = {};
    for (size_t k = 0; k < model->components; k++)
        if (model->component_class[k] == class_index)
            smx_mix_moments(&total,
                            get_component_moments(model, k, input,
                                                  model->input_levels[input].count ? level : 0));
    return total.weight > 0 ? total.mean : NAN;
}

static smx_status profile_model(const smx_model *model, smx_profile *profile, smx_error *error)
{
    smx_pool *pool = smx_result_pool(profile);
    *profile = (smx_profile){model->classes, model->inputs,
                             .starts = SMX_ALLOCATE(pool, size_t, model->inputs + 1)};
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t j = 0; j < model->inputs; j++)
        profile->starts[j + 1] = profile->starts[j] + smx_max(model->input_levels[j].count, 1);
    profile->moments =
        SMX_ALLOCATE(pool, smx_class_moments,
                     smx_multiply_sizes(model->classes, profile->starts[model->inputs]));
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t k = 0; k < model->components; k++)
        for (size_t j = 0; j < model->inputs; j++)
            for (size_t level = 0; level < profile->starts[j + 1] - profile->starts[j]; level++)
                smx_mix_moments(smx_profile_slot(profile, model->component_class[k], j, level),
                                get_component_moments(model, k, j, level));
    return SMX_OK;
}

/* Weighted sums for one slot. Numeric inputs are centred on the model's mean to avoid
 * cancellation. */
typedef struct sums {
    double weight, first, second;
} sums;

typedef struct profile_state {
    const smx_model *model;
    const smx_profile *profile;
    smx_interval *inlier_range; /* per input, the range of values that are included */
    sums *sums;                 /* classes × slots; a category's first slot has its `weight` */
} profile_state;

static smx_status find_inlier_range(const smx_model *model, size_t input,
                                    smx_interval *inlier_range, smx_error *error)
{
    const smx_input_kind kind = smx_input_kind_of(model, input);
    if (kind == SMX_INPUT_CATEGORY) {
        *inlier_range = (smx_interval){0, (double)model->input_levels[input].count - 1};
        return SMX_OK;
    }
    if (kind == SMX_INPUT_FLAG) {
        smx_input_get_bounds(model, input, &inlier_range->lower, &inlier_range->upper);
        return SMX_OK;
    }
    smx_plane *axis;
    SMX_TRY(smx_plane_alloc(model, &input, 1, &axis, error));
    *inlier_range = (smx_interval){INFINITY, -INFINITY};
    for (size_t k = 0; k < model->components; k++) {
        const double mean = smx_plane_position(axis, 0, model->means + k * model->features);
        const double half_width =
            OUTLIER_DEVIATIONS * sqrt(smx_plane_covariance(axis, model, k, 0, 0));
        inlier_range->lower =
            fmin(inlier_range->lower, smx_input_restore(model, input, mean - half_width));
        inlier_range->upper =
            fmax(inlier_range->upper, smx_input_restore(model, input, mean + half_width));
    }
    smx_plane_free(axis);
    return SMX_OK;
}

static void add_row(const profile_state *state, size_t c, const double *row, double weight)
{
    const smx_profile *profile = state->profile;
    for (size_t j = 0; j < profile->inputs; j++) {
        if (!(row[j] >= state->inlier_range[j].lower && row[j] <= state->inlier_range[j].upper) ||
            smx_input_is_missing(state->model, j, row[j]))
            continue;
        const smx_class_moments *slot = smx_profile_slot(profile, c, j, 0);
        sums *slot_sums = state->sums + (slot - profile->moments);
        slot_sums->weight += weight;
        if (state->model->input_levels[j].count) {
            slot_sums[(size_t)row[j]].first += weight;
        } else {
            slot_sums->first += weight * (row[j] - slot->mean);
            slot_sums->second += weight * (row[j] - slot->mean) * (row[j] - slot->mean);
        }
    }
}

static void add_block(smx_scored_block *block, void *context)
{
    const size_t classes = block->posteriors.size2;
    for (size_t i = 0; i < block->x.size1; i++)
        for (size_t c = 0; c < classes; c++)
            if (block->posteriors.data[i * classes + c] > MIN_POSTERIOR)
                add_row(context, c, block->x.data + i * block->x.tda,
                        block->weights[i] * block->posteriors.data[i * classes + c]);
}

/* Converts sums to moments. A slot with zero weight keeps the model's moments. */
static void convert_sums(const profile_state *state, size_t c, size_t input)
{
    smx_class_moments *slots = smx_profile_slot(state->profile, c, input, 0);
    const sums *slot_sums = state->sums + (slots - state->profile->moments);
    const size_t levels = state->model->input_levels[input].count;
    for (size_t level = 0; slot_sums->weight > 0 && level < smx_max(levels, 1); level++) {
        const double mean = slot_sums[level].first / slot_sums->weight;
        slots[level].mean = levels ? mean : slots->mean + mean;
        slots[level].variance =
            fmax(0, (levels ? mean : slot_sums->second / slot_sums->weight) - mean * mean);
    }
}

static smx_status sum_rows(profile_state *state, const smx_data *data, size_t threads,
                           smx_pool *scratch, smx_error *error)
{
    const smx_model *model = state->model;
    SMX_TRY(smx_check_inputs(model, data, error));
    state->inlier_range = SMX_ALLOCATE(scratch, smx_interval, model->inputs);
    state->sums =
        SMX_ALLOCATE(scratch, sums, model->classes * state->profile->starts[model->inputs]);
    SMX_TRY(SMX_POOL_STATUS(scratch, error));
    for (size_t j = 0; j < model->inputs; j++)
        SMX_TRY(find_inlier_range(model, j, &state->inlier_range[j], error));
    return smx_visit_predictions(model, data, threads, add_block, state, error);
}

static smx_status profile_rows(const smx_model *model, const smx_data *data, size_t threads,
                               const smx_profile *profile, smx_error *error)
{
    smx_pool scratch = {};
    profile_state state = {.model = model, .profile = profile};
    const smx_status local_status = sum_rows(&state, data, threads, &scratch, error);
    const smx_status status = smx_group_agree(data->group, local_status, error);
    if (local_status == SMX_OK && status == SMX_OK) {
        const size_t slots = model->classes * profile->starts[model->inputs];
        if (data->group)
            data->group->sum(data->group->context, (double *)state.sums,
                             slots * sizeof(sums) / sizeof(double));
        for (size_t index = 0; index < model->classes * model->inputs; index++)
            convert_sums(&state, index / model->inputs, index % model->inputs);
    }
    smx_pool_free(&scratch);
    return status;
}

smx_status smx_profile_alloc(const smx_model *model, const smx_data *data,
                             const smx_analysis_options *options, smx_profile **profile,
                             smx_error *error)
{
    SMX_REQUIRE_RESULT(error, profile);
    SMX_REQUIRE(error, model);
    SMX_TRY(smx_reject_documents(model, "a profile of the columns", error));
    smx_profile *result = smx_result_alloc(sizeof *result, error);
    const smx_status local_status = result ? profile_model(model, result, error) : SMX_NO_MEMORY;
    smx_status status = smx_group_agree(data ? data->group : nullptr, local_status, error);
    if (local_status == SMX_OK && status == SMX_OK && data)
        status = profile_rows(model, data, options ? options->threads : 0, result, error);
    if (status == SMX_OK)
        *profile = result;
    else
        smx_profile_free(result);
    return status;
}

void smx_profile_free(smx_profile *profile)
{
    smx_result_free(profile);
}

double smx_profile_mean(const smx_profile *profile, size_t class_index, size_t input, size_t level)
{
    const smx_class_moments *slot = smx_profile_slot(profile, class_index, input, level);
    return slot->weight > 0 ? slot->mean : NAN;
}

size_t smx_profile_mode(const smx_profile *profile, size_t class_index, size_t input)
{
    const smx_class_moments *slots = smx_profile_slot(profile, class_index, input, 0);
    size_t mode = 0;
    for (size_t level = 1; level < profile->starts[input + 1] - profile->starts[input]; level++)
        mode = slots[level].mean > slots[mode].mean ? level : mode;
    return mode;
}
