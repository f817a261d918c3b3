#include "encode/encoder.h"

#include "base/arrays.h"

#include <math.h>
#include <string.h>

/* Missing projected cells are imputed by conjugate gradients. */
constexpr size_t MAX_IMPUTATION_ITERATIONS = 25;
/* on the squared residual, relative to its initial value */
constexpr double IMPUTATION_TOLERANCE = 1e-12;

void smx_encoder_create(smx_pool *pool, const smx_encoding *encoding, smx_encoder *encoder)
{
    const smx_projection *projection = &encoding->projection;
    const size_t padded = smx_padded(projection->components);
    *encoder = (smx_encoder){.encoding = encoding,
                             .kernels = smx_choose_kernels(),
                             .values = SMX_ALLOCATE(pool, double, SMX_ENCODER_ROWS),
                             .log_slopes = SMX_ALLOCATE(pool, double, SMX_ENCODER_ROWS)};
    if (projection->columns == 0)
        return;
    encoder->columns = SMX_ALLOCATE(pool, double, SMX_ENCODER_ROWS *smx_padded(encoding->columns));
    encoder->is_unobserved = SMX_ALLOCATE(pool, bool, SMX_ENCODER_ROWS);
    encoder->components = SMX_ALLOCATE(pool, double, SMX_ENCODER_ROWS *padded);
    encoder->inverse_scales = SMX_ALLOCATE(pool, double, projection->columns);
    encoder->log_scales = SMX_ALLOCATE(pool, double, projection->columns);
    encoder->missing_columns = SMX_ALLOCATE(pool, uint32_t, projection->columns);
    encoder->scratch = SMX_ALLOCATE(pool, double, 4 * padded);
    for (size_t j = 0; j < projection->columns && !pool->failed_bytes; j++) {
        encoder->inverse_scales[j] = 1 / projection->scales[j];
        encoder->log_scales[j] = log(projection->scales[j]);
    }
}

/* One input's cells in a tile of rows, and the output columns that they expand into. */
typedef struct column_slice {
    size_t row_count;
    const double *x;
    size_t x_stride;
    double *output;
    size_t output_stride;
    double *log_factors;
} column_slice;

static void expand_skewed(const smx_encoder *encoder, const smx_input *input, column_slice slice)
{
    const double inverse_scale = 1 / input->scale;
    for (size_t i = 0; i < slice.row_count; i++)
        encoder->values[i] = (slice.x[i * slice.x_stride] - input->origin) * inverse_scale;
    encoder->kernels->inverse_sinh(
        encoder->values, slice.log_factors ? encoder->log_slopes : nullptr, slice.row_count);
    for (size_t i = 0; i < slice.row_count; i++)
        slice.output[i * slice.output_stride] = encoder->values[i];
    const double log_inverse_scale = slice.log_factors ? log(inverse_scale) : 0;
    for (size_t i = 0; slice.log_factors && i < slice.row_count; i++)
        slice.log_factors[i] +=
            isnan(encoder->values[i]) ? 0 : encoder->log_slopes[i] + log_inverse_scale;
}

/* A missing multinomial cell sets all indicators to 0, so it adds nothing to any score or count. */
static void expand_category(const smx_input *input, bool multinomial, column_slice slice)
{
    for (size_t i = 0; i < slice.row_count; i++) {
        const double cell = slice.x[i * slice.x_stride];
        const size_t group = smx_get_level_group(input, cell);
        const double inactive_value = group == SMX_NO_GROUP && !multinomial ? NAN : 0;
        for (size_t g = 0; g < input->width; g++)
            slice.output[i * slice.output_stride + g] = g == group ? 1 : inactive_value;
        if (slice.log_factors && group != SMX_NO_GROUP && input->level_fractions[(size_t)cell] < 1)
            slice.log_factors[i] += log(input->level_fractions[(size_t)cell]);
    }
}

/* A value other than `off` or `on` is rounded to the nearer of the two. */
static void expand_flag(const smx_input *input, column_slice slice)
{
    for (size_t i = 0; i < slice.row_count; i++) {
        const double cell = slice.x[i * slice.x_stride];
        slice.output[i * slice.output_stride] =
            isnan(cell) ? cell : cell - input->off > input->on - cell;
        if (slice.log_factors && isinf(cell))
            slice.log_factors[i] = -INFINITY;
    }
}

/* The level of a set of exclusive flags is known if exactly one is on, or all are off. */
static void resolve_flag_set(double *indicators, size_t flag_count)
{
    size_t on_count = 0, off_count = 0;
    for (size_t g = 0; g < flag_count; g++) {
        on_count += indicators[g] == 1;
        off_count += indicators[g] == 0;
    }
    for (size_t g = 0; g < flag_count; g++)
        indicators[g] = on_count == 1 && indicators[g] == 1;
    indicators[flag_count] = off_count == flag_count;
}

static void expand_inputs(const smx_encoder *encoder, column_slice tile)
{
    const smx_encoding *encoding = encoder->encoding;
    for (size_t j = 0; j < encoding->input_count; j++) {
        const smx_input *input = &encoding->inputs[j];
        column_slice slice = tile;
        slice.x += j;
        slice.output += input->column;
        if (input->kind == SMX_INPUT_NUMBER)
            for (size_t i = 0; i < slice.row_count; i++)
                slice.output[i * slice.output_stride] = slice.x[i * slice.x_stride];
        else if (input->kind == SMX_INPUT_SKEWED)
            expand_skewed(encoder, input, slice);
        else if (input->kind == SMX_INPUT_CATEGORY)
            expand_category(input, encoding->multinomial, slice);
        else
            expand_flag(input, slice);
        for (size_t i = 0; input->has_missing_indicator && i < tile.row_count; i++)
            tile.output[i * tile.output_stride + input->missing_column] =
                isnan(slice.x[i * slice.x_stride]) != 0;
    }
    for (size_t j = 0; encoding->multinomial && j < encoding->input_count; j++) {
        const smx_input *input = &encoding->inputs[j];
        for (size_t i = 0; input->kind == SMX_INPUT_FLAG && input->width > 0 && i < tile.row_count;
             i++)
            resolve_flag_set(tile.output + i * tile.output_stride + input->column,
                             input->width - 1);
    }
}

/* product = (I + σ²(Λ − σ²)⁻¹ − VₘᵀVₘ) vector, where Vₘ has the axes' rows for the missing
 * columns. */
static void apply_precision(const smx_encoder *encoder, size_t missing_count, const double *vector,
                            double *product)
{
    const smx_projection *projection = &encoder->encoding->projection;
    const size_t r = projection->components;
    for (size_t c = 0; c < r; c++) {
        const double variance = projection->variances[c];
        product[c] = vector[c] * variance / fmax(variance - projection->residual, 1e-3 * variance);
    }
    for (size_t m = 0; m < missing_count; m++) {
        const double *axes = projection->axes + encoder->missing_columns[m] * smx_padded(r);
        smx_add_scaled(product, axes, -smx_dot(axes, vector, r), r);
    }
}

/* Sets the missing columns to their conditional mean under probabilistic PCA, Vₘu, where precision
 * × u = z. On entry `z` is the projection of the observed columns, and on return that of the
 * completed row. */
static void impute_row(const smx_encoder *encoder, size_t missing_count, double *row, double *z)
{
    const smx_projection *projection = &encoder->encoding->projection;
    const size_t r = projection->components, padded = smx_padded(r);
    double *u = encoder->scratch, *residual = u + padded, *direction = residual + padded,
           *product = direction + padded;
    memset(u, 0, r * sizeof *u);
    memcpy(residual, z, r * sizeof *z);
    memcpy(direction, z, r * sizeof *z);
    double squared_norm = smx_dot(residual, residual, r);
    const double threshold = IMPUTATION_TOLERANCE * squared_norm;
    for (size_t iteration = 0; iteration < MAX_IMPUTATION_ITERATIONS && squared_norm > threshold;
         iteration++) {
        apply_precision(encoder, missing_count, direction, product);
        const double step_size = squared_norm / smx_dot(direction, product, r),
                     previous_norm = squared_norm;
        smx_add_scaled(u, direction, step_size, r);
        smx_add_scaled(residual, product, -step_size, r);
        squared_norm = smx_dot(residual, residual, r);
        smx_scale(direction, direction, squared_norm / previous_norm, r);
        smx_add_scaled(direction, residual, 1, r);
    }
    for (size_t m = 0; m < missing_count; m++) {
        const double *axes = projection->axes + encoder->missing_columns[m] * padded;
        row[encoder->missing_columns[m]] = smx_dot(axes, u, r);
        smx_add_scaled(z, axes, row[encoder->missing_columns[m]], r);
    }
}

/* Records the indices of a row's missing columns, sets those cells to 0 and returns their count. */
static size_t extract_missing_columns(const smx_encoder *encoder, double *row)
{
    size_t missing_count = 0;
    for (size_t j = 0; j < encoder->encoding->projection.columns; j++)
        if (isnan(row[j])) {
            encoder->missing_columns[missing_count++] = (uint32_t)j;
            row[j] = 0;
        }
    return missing_count;
}

/* The log density of a row's residual off the principal subspace, in the columns' units. */
static double compute_residual_log_density(const smx_encoder *encoder, size_t missing_count,
                                           const double *row, const double *z)
{
    const smx_projection *projection = &encoder->encoding->projection;
    const size_t d = projection->columns, r = projection->components;
    const double squared_residual = smx_dot(row, row, d) - smx_dot(z, z, r);
    double sum = -smx_sum(encoder->log_scales, d);
    for (size_t m = 0; m < missing_count; m++)
        sum += encoder->log_scales[encoder->missing_columns[m]];
    const double degrees_of_freedom = (double)(d - r) - (double)missing_count;
    return sum - 0.5 * (squared_residual / projection->residual +
                        degrees_of_freedom * (SMX_LOG_2PI + log(projection->residual)));
}

static void multiply_by_axes(const smx_encoder *encoder, size_t row_count)
{
    const smx_projection *projection = &encoder->encoding->projection;
    const size_t stride = smx_padded(encoder->encoding->columns);
    const size_t padded = smx_padded(projection->components);
    encoder->kernels->product(&(smx_product){.rows = row_count,
                                             .depth = projection->columns,
                                             .columns = projection->components,
                                             .a = encoder->columns,
                                             .a_row_step = stride,
                                             .a_depth_step = 1,
                                             .b = projection->axes,
                                             .b_stride = padded,
                                             .c = encoder->components,
                                             .c_stride = padded});
}

/* A missing cell propagates NaN to all its row's components, which is how it is detected. */
static void project_row(const smx_encoder *encoder, size_t i, double *z, double *log_factor)
{
    const smx_encoding *encoding = encoder->encoding;
    const smx_projection *projection = &encoding->projection;
    const size_t d = projection->columns, r = projection->components, padded = smx_padded(r);
    double *row = encoder->columns + i * smx_padded(encoding->columns);
    memcpy(z, encoder->components + i * padded, r * sizeof *z);
    memcpy(z + r, row + d, (encoding->columns - d) * sizeof *z);
    const size_t missing_count = isnan(z[0]) ? extract_missing_columns(encoder, row) : 0;
    encoder->is_unobserved[i] = missing_count == d;
    if (missing_count == d)
        return;
    if (missing_count > 0) {
        memset(z, 0, r * sizeof *z);
        for (size_t j = 0; j < d; j++)
            smx_add_scaled(z, projection->axes + j * padded, row[j], r);
        impute_row(encoder, missing_count, row, z);
    }
    if (log_factor)
        *log_factor += compute_residual_log_density(encoder, missing_count, row, z);
}

static void project_tile(const smx_encoder *encoder, size_t row_count, double *z, size_t z_stride,
                         double *log_factors)
{
    const smx_projection *projection = &encoder->encoding->projection;
    for (size_t i = 0; i < row_count; i++) {
        double *row = encoder->columns + i * smx_padded(encoder->encoding->columns);
#pragma omp simd
        for (size_t j = 0; j < projection->columns; j++)
            row[j] = (row[j] - projection->centres[j]) * encoder->inverse_scales[j];
    }
    multiply_by_axes(encoder, row_count);
    for (size_t i = 0; i < row_count; i++)
        project_row(encoder, i, z + i * z_stride, log_factors ? log_factors + i : nullptr);
}

void smx_encoder_run(const smx_encoder *encoder, const double *x, size_t x_stride, size_t row_count,
                     double *z, size_t z_stride, double *log_factors)
{
    if (log_factors)
        memset(log_factors, 0, row_count * sizeof *log_factors);
    for (size_t first = 0; first < row_count; first += SMX_ENCODER_ROWS) {
        const size_t tile_row_count = smx_min(row_count - first, SMX_ENCODER_ROWS);
        double *output = z + first * z_stride,
               *factors = log_factors ? log_factors + first : nullptr;
        const bool is_projected = encoder->columns != nullptr;
        expand_inputs(encoder, (column_slice){tile_row_count, x + first * x_stride, x_stride,
                                              is_projected ? encoder->columns : output,
                                              is_projected ? smx_padded(encoder->encoding->columns)
                                                           : z_stride,
                                              factors});
        if (is_projected)
            project_tile(encoder, tile_row_count, output, z_stride, factors);
    }
}

smx_status smx_report_extreme_cell(const double *row, size_t column_count, size_t row_index,
                                   smx_error *error)
{
    size_t largest = 0;
    for (size_t j = 1; j < column_count; j++)
        largest = fabs(row[j]) > fabs(row[largest]) || isnan(row[largest]) ? j : largest;
    return SMX_FAIL(error, SMX_BAD_DATA,
                    "row %zu, column %zu: %g is infinite or too large to have a density; correct "
                    "it or leave it missing",
                    row_index + 1, largest + 1, row[largest]);
}
