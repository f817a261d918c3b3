/* Levels only need counting, and give the base encoding. Transforms and a projection are chosen on
 * a survey of the rows in that encoding, which becomes the dataset if neither is needed. */
#include "preprocess/preprocess.h"

#include "encode/levels.h"
#include "encode/source.h"
#include "preprocess/encoding.h"

#include <stdio.h>

/* Surveys the `raw` rows as `encoding` reads them, or as they are if it is NULL. */
static smx_status survey_encoded(const smx_config *config, smx_data data, const smx_rows *raw,
                                 const smx_encoding *encoding, const smx_model *initial,
                                 smx_dataset *dataset, smx_error *error)
{
    dataset->inputs.rows = raw;
    dataset->inputs.table_encoding = encoding;
    if (!encoding && !raw->lower)
        return smx_survey_rows(config, &data, initial, dataset, error);
    if (!encoding) { /* an identity encoding applies the limits of `raw` */
        smx_encoding *identity = smx_encoding_create(&dataset->pool, raw->feature_count, nullptr);
        SMX_TRY(SMX_GROUP_POOL_STATUS(data.group, &dataset->pool, error));
        smx_encoding_lay_out(identity);
        encoding = identity;
    }
    if (smx_encoded_width(encoding) == 0)
        return SMX_FAIL(
            error, SMX_BAD_DATA,
            "all %zu columns are constant or missing; expected at least one that varies",
            raw->feature_count);
    const smx_input_columns *inputs = &dataset->inputs;
    smx_encoded_rows *encoded = SMX_ALLOCATE(&dataset->pool, smx_encoded_rows, 1);
    data.feature_names =
        initial ? (const char *const *)initial->feature_names
                : smx_encoding_names(&dataset->pool, encoding, inputs->names, inputs->levels);
    SMX_TRY(SMX_GROUP_POOL_STATUS(data.group, &dataset->pool, error));
    SMX_TRY(smx_encode_rows(&dataset->pool, raw, encoding, config->options.threads, encoded, &data,
                            error));
    dataset->multinomials = (smx_multinomials){encoding->categories, encoding->levels,
                                               encoding->category_starts, nullptr};
    dataset->labelled_log_jacobian = encoded->labelled_log_factor;
    dataset->unlabelled_log_jacobian = encoded->unlabelled_log_factor;
    return smx_survey_rows(config, &data, initial, dataset, error);
}

/* Adds what the screen found to `inputs`. An input is used unless it dropped all of its columns. */
static void record_screening(const smx_dataset *dataset, smx_input_columns *inputs)
{
    const smx_encoding *encoding = inputs->encoding;
    inputs->outlier_cell_count += dataset->screen.outlier_cell_count;
    if (!encoding)
        inputs->missing_cell_count = dataset->profile.missing_cell_count;
    for (size_t j = 0; j < inputs->count; j++) {
        const smx_input *input = encoding ? &encoding->inputs[j] : nullptr;
        if (!input) {
            inputs->uses[j] = dataset->screen.uses[j];
        } else if (input->column >= encoding->projection.columns && input->kind != SMX_INPUT_FLAG) {
            const smx_column_use *uses =
                dataset->screen.uses + smx_get_coordinate(encoding, input->column);
            inputs->uses[j] = input->width > 0 ? uses[0] : SMX_COLUMN_CONSTANT;
            for (size_t g = 1; g < input->width; g++)
                inputs->uses[j] = uses[g] == SMX_COLUMN_USED ? uses[g] : inputs->uses[j];
        }
    }
}

static smx_status check_inputs(const smx_model *initial, size_t column_count,
                               const smx_levels *levels, smx_error *error)
{
    if (initial->inputs != column_count)
        return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                        "the data has %zu columns; expected %zu, the inputs of the initial model",
                        column_count, initial->inputs);
    for (size_t j = 0; j < initial->inputs; j++)
        if ((initial->input_levels[j].count > 0) != (levels && levels[j].count > 0))
            return SMX_FAIL(error, SMX_BAD_ARGUMENT,
                            "column '%s' is categorical in the %s but numeric in the %s",
                            initial->input_names[j],
                            initial->input_levels[j].count ? "initial model" : "data",
                            initial->input_levels[j].count ? "data" : "initial model");
    return SMX_OK;
}

/* The ranges and codes of `options.init` carry over, even if the search runs again. */
static smx_status inherit_ranges(const smx_context *context, const smx_data *data, smx_rows *raw,
                                 smx_input_columns *inputs, smx_error *error)
{
    const smx_options *options = &context->config->options;
    SMX_TRY(check_inputs(options->init, raw->feature_count, data->levels, error));
    if (!options->init->input_ranges || options->plain)
        return SMX_OK;
    inputs->ranges = smx_pool_copy(context->pool, options->init->input_ranges, inputs->count,
                                   sizeof *inputs->ranges);
    SMX_TRY(SMX_GROUP_POOL_STATUS(data->group, context->pool, error));
    return smx_extend_ranges(context->pool, raw, options->threads, inputs->ranges,
                             &inputs->outlier_cell_count, error);
}

static smx_status reuse_encoding(const smx_context *context, const smx_data *data,
                                 const smx_rows *raw, const smx_model *initial,
                                 smx_dataset *dataset, smx_error *error)
{
    smx_input_columns *inputs = &dataset->inputs;

    if (!initial->encoding)
        return survey_encoded(context->config, *data, raw, nullptr, initial, dataset, error);
    inputs->encoding = initial->encoding;
    inputs->names = (const char *const *)initial->input_names;
    inputs->levels = initial->input_levels;
    const smx_encoding *recoded =
        smx_encoding_recode(context->pool, initial->encoding, initial->input_levels, data->levels);
    smx_encoding *counted = smx_encoding_create(context->pool, initial->inputs, data->levels);
    SMX_TRY(SMX_GROUP_POOL_STATUS(data->group, context->pool, error));
    SMX_TRY(smx_group_levels(raw, data->levels, context->config->options.labelled_only, counted,
                             &inputs->missing_cell_count, error));
    return survey_encoded(context->config, *data, raw, recoded, initial, dataset, error);
}

/* Records each input's range, outside which `raw` then reads cells as missing. */
static void record_ranges(smx_pool *pool, const smx_encoding *base, smx_dataset *surveyed,
                          smx_rows *raw)
{
    smx_input_range *ranges = SMX_ALLOCATE(pool, smx_input_range, base->input_count);
    for (size_t j = 0; j < base->input_count && ranges; j++) {
        const size_t column = base->inputs[j].column;
        const bool has_range =
            smx_is_numeric(&base->inputs[j]) &&
            surveyed->profile.columns[column].observed_count >= SMX_MIN_SCREENED_CELLS;
        ranges[j] = has_range ? surveyed->screen.ranges[column] : SMX_UNBOUNDED_RANGE;
    }
    surveyed->inputs.ranges = ranges;
    if (surveyed->screen.outlier_cell_count > 0)
        smx_restrict_rows(pool, ranges, raw);
}

/* A transform would hide each input's rounding variance from a second survey. */
static void record_rounding(const smx_encoding *base, const smx_dataset *surveyed, double *rounding)
{
    for (size_t j = 0; j < base->input_count; j++) {
        const size_t column = base->inputs[j].column;
        if (smx_is_numeric(&base->inputs[j]) &&
            surveyed->screen.uses[column] != SMX_COLUMN_CONSTANT)
            rounding[j] = surveyed->units->rounding[surveyed->screen.feature_indices[column]];
    }
}

/* Gives each transformed feature the mean rounding variance of its cells. */
static void transform_rounding(const smx_encoding *encoding, const double *rounding,
                               smx_dataset *dataset)
{
    const smx_batch *sample = &dataset->sample.rows.local;
    for (size_t j = 0; j < encoding->input_count; j++) {
        const smx_input *input = &encoding->inputs[j];
        const size_t coordinate = smx_get_coordinate(encoding, input->column);
        if (input->kind != SMX_INPUT_SKEWED || input->column < encoding->projection.columns ||
            dataset->screen.uses[coordinate] != SMX_COLUMN_USED)
            continue;
        const size_t feature = dataset->screen.feature_indices[coordinate];
        const double half_step = sqrt(3 * rounding[j]) / input->scale;
        double sum = 0, total_weight = 0;
        for (size_t i = 0; half_step > 0 && i < sample->count; i++) {
            const double u = sinh(sample->x[i * sample->stride + feature]);
            const double step = asinh(u + half_step) - asinh(u - half_step);
            sum += isnan(u) ? 0 : smx_get_weight(sample, i) * step * step / 12;
            total_weight += isnan(u) ? 0 : smx_get_weight(sample, i);
        }
        dataset->units->rounding[feature] = total_weight > 0 ? sum / total_weight : 0;
        dataset->units->dequantisation[feature] =
            fmax(dataset->units->dequantisation[feature], dataset->units->rounding[feature]);
    }
}

static const char *const *name_inputs(smx_pool *pool, const smx_data *data, size_t count)
{
    if (data->feature_names)
        return data->feature_names;
    const char **names = SMX_ALLOCATE(pool, const char *, count);
    for (size_t j = 0; j < count && !pool->failed_bytes; j++) {
        char name[24];
        snprintf(name, sizeof name, "x%zu", j + 1);
        names[j] = smx_pool_copy_text(pool, name);
    }
    return names;
}

static smx_status learn_encoding(const smx_context *context, const smx_data *data, smx_rows *raw,
                                 smx_dataset *dataset, smx_error *error)
{
    const smx_config *config = context->config;
    smx_input_columns *inputs = &dataset->inputs;
    smx_encoding *base = smx_encoding_create(context->pool, inputs->count, data->levels);
    double *rounding = SMX_ALLOCATE(context->pool, double, inputs->count);
    inputs->names = name_inputs(context->pool, data, inputs->count);
    inputs->levels = data->levels;
    SMX_TRY(SMX_GROUP_POOL_STATUS(data->group, context->pool, error));
    /* Under a criterion, a Gaussian would gain more by collapsing onto one value of an indicator
     * than by fitting a real group. */
    base->multinomial = config->uses_criterion;
    if (!smx_encoding_is_identity(base)) {
        SMX_TRY(smx_group_levels(raw, data->levels, config->options.labelled_only, base,
                                 &inputs->missing_cell_count, error));
        inputs->encoding = base;
    }
    smx_encoding_lay_out(base);
    SMX_TRY(survey_encoded(config, *data, raw, inputs->encoding, nullptr, dataset, error));

    smx_encoding *chosen;
    smx_status status = smx_choose_encoding(context, dataset, base, &chosen, error);
    if (!inputs->ranges && !config->options.plain)
        record_ranges(context->pool, base, dataset, raw);
    if (status == SMX_OK)
        status = SMX_POOL_STATUS(context->pool, error);
    SMX_TRY(smx_allreduce_status(data->group, status, error));
    if (!chosen)
        return SMX_OK;
    record_screening(dataset, inputs);
    record_rounding(base, dataset, rounding);
    inputs->encoding = chosen;
    smx_pool_free(&dataset->pool);
    *dataset = (smx_dataset){.inputs = *inputs};
    SMX_TRY(survey_encoded(config, *data, raw, chosen, nullptr, dataset, error));
    transform_rounding(chosen, rounding, dataset);
    return SMX_OK;
}

smx_status smx_preprocess(const smx_context *context, const smx_data *data,
                          const smx_model *initial, smx_dataset *dataset, smx_error *error)
{
    *dataset = (smx_dataset){};
    smx_rows *raw = SMX_ALLOCATE(context->pool, smx_rows, 1);
    smx_status status = SMX_POOL_STATUS(context->pool, error);
    if (status == SMX_OK)
        status = smx_rows_view(context->pool, data, raw, error);
    if (status == SMX_OK) {
        dataset->inputs.count = raw->feature_count;
        dataset->inputs.uses = SMX_ALLOCATE(context->pool, smx_column_use, raw->feature_count);
        status = SMX_POOL_STATUS(context->pool, error);
    }
    SMX_TRY(smx_allreduce_status(data->group, status, error));
    if (context->config->options.init)
        SMX_TRY(inherit_ranges(context, data, raw, &dataset->inputs, error));
    SMX_TRY(initial ? reuse_encoding(context, data, raw, initial, dataset, error)
                    : learn_encoding(context, data, raw, dataset, error));
    record_screening(dataset, &dataset->inputs);
    SMX_TRY(smx_allreduce_status(
        data->group, smx_check_memory(context->config, dataset, initial, error), error));
    dataset->fixed = context->config->options.fixed;
    if (!context->config->options.noise)
        return SMX_OK;
    return smx_allreduce_status(data->group, smx_measure_noise_box(context->config, dataset, error),
                                error);
}
