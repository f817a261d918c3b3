#include "encode/decode.h"

#include "base/arrays.h"
#include "base/random.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <string.h>

double smx_invert_transform(const smx_input *input, double value)
{
    return input->kind == SMX_INPUT_SKEWED ? input->origin + input->scale * sinh(value) : value;
}

/* For normal z, E sinh z = e^(v/2) sinh μ and Var sinh z = ½ (eᵛ − 1)(eᵛ cosh 2μ + 1). */
void smx_invert_moments(const smx_input *input, double *mean, double *variance)
{
    if (input->kind != SMX_INPUT_SKEWED)
        return;
    const double mu = *mean, v = *variance;
    *mean = input->origin + input->scale * exp(v / 2) * sinh(mu);
    *variance = input->scale * input->scale * expm1(v) / 2 * (exp(v) * cosh(2 * mu) + 1);
}

void smx_compute_group_probabilities(const smx_input *input, const double *indicators,
                                     double probabilities[static SMX_MAX_GROUPS])
{
    const size_t group_count = input->group_count;
    const double remainder = 1 - smx_sum(indicators, input->width);
    for (size_t g = 0; g < group_count; g++)
        probabilities[g] = fmax(g < input->width ? indicators[g] : remainder, 0);
    const double total = smx_sum(probabilities, group_count);
    for (size_t g = 0; g < group_count; g++)
        probabilities[g] = total > 0 ? probabilities[g] / total : 1 / (double)group_count;
}

size_t smx_draw_group(const smx_input *input, const double *indicators, gsl_rng *random)
{
    double probabilities[SMX_MAX_GROUPS];
    smx_compute_group_probabilities(input, indicators, probabilities);
    return smx_random_sample_index(random, probabilities, input->group_count, 1);
}

static double draw_level(const smx_input *input, const double *indicators, gsl_rng *random)
{
    if (input->group_count == 0)
        return NAN;
    const size_t group = smx_draw_group(input, indicators, random);
    double remaining = gsl_rng_uniform(random), level = NAN;
    for (size_t l = 0; l < input->levels && remaining >= 0; l++)
        if (input->groups[l] == group) {
            remaining -= input->level_fractions[l];
            level = (double)l;
        }
    return level;
}

/* Draws one level of a set of exclusive flags, and stores it one-hot in `indicators`. */
static void draw_flags(const smx_input *first_flag, double *indicators, gsl_rng *random)
{
    const size_t group = smx_draw_group(first_flag, indicators, random);
    for (size_t g = 0; g < first_flag->width; g++)
        indicators[g] = g == group;
}

/* With noise ε, the standardised columns are Vz + (I − VVᵀ)ε = ε + V(z − Vᵀε). */
static void draw_columns(const smx_projection *projection, const double *z, gsl_rng *random,
                         double *coefficients, double *columns)
{
    const size_t r = projection->components, padded = smx_padded(r);
    memcpy(coefficients, z, r * sizeof *z);
    for (size_t j = 0; j < projection->columns; j++) {
        columns[j] = gsl_ran_gaussian_ziggurat(random, sqrt(projection->residual));
        smx_add_scaled(coefficients, projection->axes + j * padded, -columns[j], r);
    }
    for (size_t j = 0; j < projection->columns; j++)
        columns[j] = projection->centres[j] +
                     projection->scales[j] *
                         (columns[j] + smx_dot(projection->axes + j * padded, coefficients, r));
}

void smx_decode(const smx_encoding *encoding, const double *z, gsl_rng *random, double *scratch,
                double *x)
{
    const smx_projection *projection = &encoding->projection;
    double *columns = scratch;
    draw_columns(projection, z, random, scratch + encoding->columns, columns);
    memcpy(columns + projection->columns, z + projection->components,
           (encoding->columns - projection->columns) * sizeof *z);
    for (size_t j = 0; j < encoding->input_count; j++) {
        const smx_input *input = &encoding->inputs[j];
        double *values = columns + input->column;
        if (input->kind == SMX_INPUT_FLAG && input->first_flag == j)
            draw_flags(input, values, random);
        if (input->kind == SMX_INPUT_FLAG)
            x[j] = *values == 1 ? input->on : input->off;
        else if (input->kind == SMX_INPUT_CATEGORY)
            x[j] = draw_level(input, values, random);
        else
            x[j] = smx_invert_transform(input, *values);
    }
}

static void impute_category(const smx_input *input, const double *indicators, double *x, double *sd)
{
    double probabilities[SMX_MAX_GROUPS], max_probability = 0;
    smx_compute_group_probabilities(input, indicators, probabilities);
    for (size_t l = 0; l < input->levels; l++) {
        const size_t group = input->groups[l];
        if (group != SMX_NO_GROUP &&
            probabilities[group] * input->level_fractions[l] > max_probability) {
            max_probability = probabilities[group] * input->level_fractions[l];
            *x = (double)l;
        }
    }
    *sd = 1 - max_probability;
}

/* Reads the values that the encoder imputed for a projected input. Their variance is the residual
 * variance, or the marginal variance if the row has no observed projected cell. */
static void get_projected_moments(const smx_encoder *encoder, size_t row, const smx_input *input,
                                  double *means, double *variance)
{
    const smx_projection *projection = &encoder->encoding->projection;
    const double *imputed = encoder->columns + row * smx_padded(encoder->encoding->columns);
    const size_t j = input->column;
    for (size_t g = 0; g < input->width; g++)
        means[g] = projection->centres[j + g] + projection->scales[j + g] * imputed[j + g];
    *variance = projection->residual;
    for (size_t c = 0; encoder->is_unobserved[row] && c < projection->components; c++) {
        const double loading = projection->axes[j * smx_padded(projection->components) + c];
        *variance += loading * loading * fmax(projection->variances[c] - projection->residual, 0);
    }
    *variance *= projection->scales[j] * projection->scales[j];
    smx_invert_moments(input, means, variance);
}

void smx_fill_inputs(const smx_encoder *encoder, size_t row, const double *means,
                     const double *variances, double *x, double *sd)
{
    const smx_encoding *encoding = encoder->encoding;
    for (size_t j = 0; j < encoding->input_count; j++) {
        const smx_input *input = &encoding->inputs[j];
        if (!isnan(x[j]))
            continue;
        double projected[SMX_MAX_GROUPS] = {}, variance = 0, deviation = 0;
        const double *input_means = projected;
        if (input->column < encoding->projection.columns) {
            get_projected_moments(encoder, row, input, projected, &variance);
        } else {
            input_means = means + smx_get_coordinate(encoding, input->column);
            variance = smx_is_numeric(input) ? variances[input_means - means] : 0;
        }
        if (input->kind == SMX_INPUT_CATEGORY) {
            impute_category(input, input_means, &x[j], &deviation);
        } else if (input->kind == SMX_INPUT_FLAG) {
            x[j] = *input_means > 0.5 ? input->on : input->off;
            deviation =
                fabs(input->on - input->off) * sqrt(fmax(*input_means * (1 - *input_means), 0));
        } else {
            x[j] = *input_means;
            deviation = sqrt(variance);
        }
        if (sd)
            sd[j] = deviation;
    }
}
