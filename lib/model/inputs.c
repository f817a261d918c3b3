#include "encode/decode.h"
#include "model/mixture.h"

#include <math.h>
#include <string.h>

static const smx_input *get_input(const smx_model *model, size_t input, smx_input *identity)
{
    *identity = (smx_input){.kind = SMX_INPUT_NUMBER, .column = input, .width = 1};
    return model->encoding ? &model->encoding->inputs[input] : identity;
}

#define INPUT(model, input) get_input(model, input, &(smx_input){})

static bool is_projected(const smx_model *model, size_t column)
{
    return model->encoding && column < model->encoding->projection.columns;
}

static size_t get_coordinate(const smx_model *model, size_t column)
{
    return model->encoding ? smx_get_coordinate(model->encoding, column) : column;
}

static const double *get_axis_row(const smx_projection *projection, size_t column)
{
    return projection->axes + column * smx_padded(projection->components);
}

/* The variance of a projected column that the components do not explain. */
static double compute_residual_variance(const smx_projection *projection, size_t column)
{
    const double *axes = get_axis_row(projection, column), scale = projection->scales[column];
    const double unexplained_fraction = fmax(1 - smx_dot(axes, axes, projection->components), 0);
    return scale * scale * projection->residual * unexplained_fraction;
}

static double compute_column_mean(const smx_model *model, size_t component, size_t column)
{
    const double *mean = model->means + component * model->features;
    if (is_projected(model, column)) {
        const smx_projection *projection = &model->encoding->projection;
        return projection->centres[column] +
               projection->scales[column] *
                   smx_dot(get_axis_row(projection, column), mean, projection->components);
    }
    const size_t j = get_coordinate(model, column);
    return j < model->features ? mean[j]
                               : smx_get_level_probabilities(model, component)[j - model->features];
}

static double compute_column_variance(const smx_model *model, size_t component, size_t column)
{
    if (!is_projected(model, column)) {
        const size_t j = get_coordinate(model, column);
        return smx_model_covariance(model, component, j, j);
    }
    const smx_projection *projection = &model->encoding->projection;
    const double *axes = get_axis_row(projection, column), scale = projection->scales[column];
    const double *covariance = model->covariances + component * smx_covariance_size(model);
    const size_t r = projection->components;
    double sum = 0;
    for (size_t c = 0; c < r; c++)
        sum += axes[c] * (smx_family_is_diagonal(model->family)
                              ? covariance[c] * axes[c]
                              : smx_dot(covariance + c * model->features, axes, r));
    return scale * scale * sum + compute_residual_variance(projection, column);
}

smx_input_kind smx_input_kind_of(const smx_model *model, size_t input)
{
    return INPUT(model, input)->kind;
}

bool smx_input_is_missing(const smx_model *model, size_t input, double value)
{
    return isnan(value) ||
           (model->input_ranges && (smx_is_missing_code(&model->input_ranges[input], value) ||
                                    smx_is_outlier_cell(&model->input_ranges[input], value)));
}

void smx_input_get_bounds(const smx_model *model, size_t input, double *lower, double *upper)
{
    const smx_input *spec = INPUT(model, input);
    const smx_input_range *range =
        model->input_ranges ? &model->input_ranges[input] : &SMX_UNBOUNDED_RANGE;
    *lower = spec->kind == SMX_INPUT_FLAG ? spec->off : range->lower_bound;
    *upper = spec->kind == SMX_INPUT_FLAG ? spec->on : range->upper_bound;
}

bool smx_model_is_projected(const smx_model *model)
{
    return is_projected(model, 0);
}

size_t smx_model_count_principal_components(const smx_model *model)
{
    return model->encoding ? model->encoding->projection.components : 0;
}

void smx_input_moments(const smx_model *model, size_t component, size_t input, double *mean,
                       double *deviation)
{
    const smx_input *spec = INPUT(model, input);
    double variance = NAN;
    *mean = NAN;
    if (spec->kind == SMX_INPUT_FLAG) {
        const double probability = compute_column_mean(model, component, spec->column),
                     step = spec->on - spec->off;
        *mean = spec->off + probability * step;
        variance = probability * (1 - probability) * step * step;
    } else if (smx_is_numeric(spec)) {
        *mean = compute_column_mean(model, component, spec->column);
        variance = compute_column_variance(model, component, spec->column);
        smx_invert_moments(spec, mean, &variance);
    }
    *deviation = sqrt(variance);
    if (spec->kind == SMX_INPUT_SKEWED && model->input_ranges)
        smx_clamp_moments(&model->input_ranges[input], mean, deviation);
}

double smx_input_share(const smx_model *model, size_t component, size_t input, size_t level)
{
    const smx_input *spec = INPUT(model, input);
    if (level >= spec->levels || spec->groups[level] == SMX_NO_GROUP)
        return 0;
    double indicators[SMX_MAX_GROUPS] = {}, probabilities[SMX_MAX_GROUPS];
    for (size_t g = 0; g < spec->width; g++)
        indicators[g] = compute_column_mean(model, component, spec->column + g);
    smx_compute_group_probabilities(spec, indicators, probabilities);
    return probabilities[spec->groups[level]] * spec->level_fractions[level];
}

double smx_input_transform(const smx_model *model, size_t input, double value)
{
    const smx_input *spec = INPUT(model, input);
    return spec->kind == SMX_INPUT_SKEWED ? asinh((value - spec->origin) / spec->scale) : value;
}

double smx_input_restore(const smx_model *model, size_t input, double value)
{
    return smx_invert_transform(INPUT(model, input), value);
}

void smx_input_loadings(const smx_model *model, size_t input, double *loadings, double *offset,
                        double *residual)
{
    const smx_input *spec = INPUT(model, input);
    const size_t column = spec->column;
    const bool numeric = smx_is_numeric(spec), projected = is_projected(model, column);
    for (size_t j = 0; j < model->features; j++)
        loadings[j] = numeric && !projected && j == get_coordinate(model, column);
    *offset = *residual = numeric ? 0 : NAN;
    if (numeric && projected) {
        const smx_projection *projection = &model->encoding->projection;
        smx_scale(loadings, get_axis_row(projection, column), projection->scales[column],
                  projection->components);
        *offset = projection->centres[column];
        *residual = compute_residual_variance(projection, column);
    }
}

smx_status smx_encode(const smx_model *model, const gsl_matrix *x, gsl_matrix *coordinates,
                      smx_error *error)
{
    SMX_REQUIRE(error, model && x && coordinates);
    SMX_TRY(smx_check_shape("x", x, x->size1, model->inputs, error));
    SMX_TRY(smx_check_shape("coordinates", coordinates, x->size1, model->features, error));
    smx_pool pool = {};
    const size_t d = model->inputs,
                 width = model->encoding ? smx_encoded_width(model->encoding) : d;
    smx_encoder encoder;
    if (model->encoding)
        smx_encoder_create(&pool, model->encoding, &encoder);
    double *screened = SMX_ALLOCATE(&pool, double, smx_multiply_sizes(SMX_ENCODER_ROWS, d));
    double *tile = model->encoding
                       ? SMX_ALLOCATE(&pool, double, smx_multiply_sizes(SMX_ENCODER_ROWS, width))
                       : screened;
    const smx_status status = SMX_POOL_STATUS(&pool, error);
    for (size_t first = 0; status == SMX_OK && first < x->size1; first += SMX_ENCODER_ROWS) {
        const size_t count = smx_min(x->size1 - first, SMX_ENCODER_ROWS);
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; j < d; j++) {
                const double cell = x->data[(first + i) * x->tda + j];
                screened[i * d + j] = smx_input_is_missing(model, j, cell) ? NAN : cell;
            }
        if (model->encoding)
            smx_encoder_run(&encoder, screened, d, count, tile, width, nullptr);
        for (size_t i = 0; i < count; i++)
            memcpy(coordinates->data + (first + i) * coordinates->tda, tile + i * width,
                   model->features * sizeof *tile);
    }
    smx_pool_free(&pool);
    return status;
}
