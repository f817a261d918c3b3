#include "preprocess/encoding.h"

#include "encode/bypass.h"
#include "encode/encoder.h"
#include "encode/levels.h"

/* Lists up to `max_count` evenly spaced indices from `first` to before `end`, and counts them. */
static size_t list_spaced_rows(size_t first, size_t end, size_t max_count, size_t *indices)
{
    const size_t count = smx_min(end - first, max_count);
    for (size_t i = 0; i < count; i++)
        indices[i] = first + i * (end - first) / count;
    return count;
}

smx_batch smx_thin_rows(smx_pool *pool, const smx_batch *rows, size_t max_count, size_t width,
                        const size_t *columns)
{
    size_t labelled_count = 0;
    while (labelled_count < rows->count && smx_get_label(rows, labelled_count) != SMX_UNLABELLED)
        labelled_count++;
    const size_t capacity = smx_min(rows->count, max_count);
    size_t *indices = SMX_ALLOCATE(pool, size_t, capacity);
    double *x = SMX_ALLOCATE(pool, double, smx_multiply_sizes(capacity, width));
    double *weights = SMX_ALLOCATE(pool, double, capacity);
    int *labels = SMX_ALLOCATE(pool, int, capacity);
    if (pool->failed_bytes)
        return (smx_batch){};
    const size_t reserved_count = smx_min(rows->count - labelled_count, max_count / 2);
    size_t count = list_spaced_rows(0, labelled_count, max_count - reserved_count, indices);
    count += list_spaced_rows(labelled_count, rows->count, max_count - count, indices + count);
    for (size_t i = 0; i < count; i++) {
        const double *row = rows->x + indices[i] * rows->stride;
        for (size_t j = 0; j < width; j++) {
            const size_t column = columns ? columns[j] : j;
            x[i * width + j] = column == SIZE_MAX ? 0 : row[column];
        }
        labels[i] = smx_get_label(rows, indices[i]);
        weights[i] = smx_get_weight(rows, indices[i]);
    }
    return (smx_batch){count, x, width, labels, rows->weights ? weights : nullptr, nullptr};
}

smx_status smx_encode_batch(smx_pool *pool, smx_encoding *encoding, smx_batch rows,
                            smx_batch *encoded, double *log_jacobian, smx_error *error)
{
    smx_encoding_lay_out(encoding);
    const size_t width = encoding->features;
    double *z = SMX_ALLOCATE(pool, double, smx_multiply_sizes(rows.count, width));
    double *terms = log_jacobian ? SMX_ALLOCATE(pool, double, rows.count) : nullptr;
    smx_encoder encoder;
    smx_encoder_create(pool, encoding, &encoder);
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    smx_encoder_run(&encoder, rows.x, rows.stride, rows.count, z, width, terms);
    if (terms)
        *log_jacobian =
            rows.weights ? smx_dot(terms, rows.weights, rows.count) : smx_sum(terms, rows.count);
    *encoded = (smx_batch){rows.count, z, width, rows.labels, rows.weights, nullptr};
    return SMX_OK;
}

smx_tested_rows smx_get_tested_rows(const smx_encoding_sample *sample)
{
    const smx_dataset *dataset = sample->dataset;
    const double effective_size = smx_get_total_weight(dataset) / dataset->row_weight;
    const double distinct_count = (double)dataset->row_count *
                                  (double)dataset->sample.rows.local.count /
                                  (double)dataset->sampled_row_count;
    return (smx_tested_rows){sample->rows, dataset->class_count,
                             fmin(effective_size / distinct_count, 1), dataset->thread_count};
}

/* Takes the Gaussian columns of `layout` from the dataset's sample, which has those of `base`. */
static smx_status gather_sample(smx_pool *pool, const smx_encoding *base,
                                const smx_encoding *layout, smx_encoding_sample *sample,
                                smx_error *error)
{
    const smx_dataset *dataset = sample->dataset;
    const size_t width = layout->features;
    size_t *features = SMX_ALLOCATE(pool, size_t, width);
    double *constants = SMX_ALLOCATE(pool, double, width); /* which the screen dropped */
    sample->spacings = SMX_ALLOCATE(pool, double, width);
    sample->inputs = SMX_ALLOCATE(pool, size_t, width);
    sample->number_count = layout->numbers;
    SMX_TRY(SMX_POOL_STATUS(pool, error));
    for (size_t j = 0; j < layout->input_count; j++)
        for (size_t g = 0; g < layout->inputs[j].width && layout->inputs[j].column < width; g++) {
            const size_t from = base->inputs[j].column + g, to = layout->inputs[j].column + g;
            const bool is_constant = dataset->screen.uses[from] == SMX_COLUMN_CONSTANT;
            const double value = dataset->profile.columns[from].extremes[1][0].value;
            sample->inputs[to] = j;
            features[to] = is_constant ? SIZE_MAX : dataset->screen.feature_indices[from];
            constants[to] = is_constant && isfinite(value) ? value : 0;
            sample->spacings[to] =
                is_constant ? 0 : sqrt(12 * dataset->units->rounding[features[to]]);
        }
    /* Enough rows to estimate a hundred principal axes, or fewer of a very wide table. */
    const size_t max_count = smx_max(smx_min(SMX_TUNABLES.max_sample_cells / smx_max(width, 1),
                                             2 * SMX_TUNABLES.min_sample_rows),
                                     SMX_TUNABLES.min_sample_rows / 5);
    sample->rows = smx_thin_rows(pool, &dataset->sample.rows.local, max_count, width, features);
    for (size_t i = 0; i < sample->rows.count; i++)
        smx_add_scaled((double *)sample->rows.x + i * width, constants, 1, width);
    return SMX_POOL_STATUS(pool, error);
}

static smx_status choose_with_scratch(smx_pool *scratch, smx_encoding_sample *sample,
                                      const smx_encoding *base, smx_encoding **chosen,
                                      smx_error *error)
{
    const smx_config *config = sample->context->config;
    const smx_options *options = &config->options;
    const bool transforms = options->transform == SMX_TRANSFORM_ASINH ||
                            (options->transform == SMX_TRANSFORM_AUTO && config->is_automatic);
    const bool projects = options->dimensions != SMX_ALL_DIMENSIONS &&
                          (options->dimensions > 0 || config->is_automatic);
    const bool indicates_missing = !base->multinomial && sample->dataset->rows.has_missing &&
                                   smx_is_enabled(config, SMX_MISSING_INDICATORS);
    if (!transforms && !projects && !indicates_missing)
        return SMX_OK;
    smx_encoding *result = smx_encoding_clone(sample->context->pool, base);
    SMX_TRY(SMX_POOL_STATUS(sample->context->pool, error));
    SMX_TRY(gather_sample(scratch, base, result, sample, error));
    if (result->multinomial && config->is_automatic) {
        SMX_TRY(smx_find_flags(&sample->rows, result, error));
        smx_encoding_lay_out(result);
    }
    const bool has_flags = result->numbers < base->numbers;
    if (has_flags)
        SMX_TRY(gather_sample(scratch, base, result, sample, error));

    smx_encoding *candidate = smx_encoding_create(scratch, result->features, nullptr);
    SMX_TRY(SMX_POOL_STATUS(scratch, error));
    if (transforms && result->numbers > 0)
        SMX_TRY(smx_choose_transforms(sample, candidate, error));
    if (projects)
        SMX_TRY(smx_choose_projection(scratch, sample, candidate, error));
    for (size_t column = 0; column < candidate->input_count; column++) {
        smx_input *input = &result->inputs[sample->inputs[column]];
        if (smx_is_numeric(input))
            *input = candidate->inputs[column];
        input->bypasses_projection = candidate->inputs[column].bypasses_projection;
    }
    result->projection = candidate->projection;
    const smx_tested_rows tested = smx_get_tested_rows(sample);
    if (indicates_missing)
        SMX_TRY(smx_add_missing_indicators(scratch, &tested, sample->inputs, result, error));
    smx_encoding_lay_out(result);
    *chosen = has_flags || result->columns > base->columns || !smx_encoding_is_identity(candidate)
                  ? result
                  : nullptr;
    return SMX_OK;
}

smx_status smx_choose_encoding(const smx_context *context, const smx_dataset *dataset,
                               const smx_encoding *base, smx_encoding **chosen, smx_error *error)
{
    *chosen = nullptr;
    smx_pool scratch = {};
    smx_encoding_sample sample = {.context = context, .dataset = dataset};
    const smx_status status = choose_with_scratch(&scratch, &sample, base, chosen, error);
    smx_pool_free(&scratch);
    return status;
}
